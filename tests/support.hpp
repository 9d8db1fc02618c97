#pragma once

#include <spargo/spargo.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <complex>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace spargo::test {

using Complex = std::complex<double>;
using Values = std::vector<Complex>;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double inf = std::numeric_limits<double>::infinity();

inline constexpr Method methods[] = {Method::cg, Method::bicgstab, Method::gmres, Method::minres};

/// The same tests run on each back end, and are skipped where it has no device.
class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override;
  void TearDown() override;
  const Device& device() const { return *device_; }

 private:
  std::optional<Device> device_;
};

#define ON_EVERY_DEVICE(Suite)                                                  \
  using Suite = OnDevice; /* NOLINT(bugprone-macro-parentheses) */              \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("cpu", "opencl", "cuda"), \
                           [](const auto& info) { return std::string(info.param); })

/// Whether the running test is on OpenCL, under `make test QUICK=1`. PoCL takes a third of a second to
/// compile each kernel, so such a test may leave out cases that only repeat others in another type.
bool is_abridged();
void set_abridged_for(std::string_view device);

template <class Body>
void for_each_type(const Body& body) {
  const auto run = [&]<class T>(const char* name) {
    SCOPED_TRACE(name);
    body.template operator()<T>();
  };
  run.template operator()<double>("double");
  run.template operator()<std::complex<double>>("complex double");
  if (is_abridged()) return;
  run.template operator()<float>("float");
  run.template operator()<std::complex<float>>("complex float");
}

template <class Body>
void for_each_integer(const Body& body) {
  body.template operator()<std::int32_t>();
  body.template operator()<std::uint64_t>();
  if (is_abridged()) return;
  body.template operator()<std::uint32_t>();
  body.template operator()<std::int64_t>();
}

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

template <class T>
Values widened(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

template <class T>
Values widened(const Vector<T>& vector) {
  return widened(vector.to_host());
}

template <class T>
std::vector<T> narrowed(const Values& values) {
  std::vector<T> result;
  result.reserve(values.size());
  for (const Complex& value : values) {
    if constexpr (detail::is_complex_v<T>) {
      result.push_back(static_cast<T>(value));
    } else {
      result.push_back(static_cast<T>(value.real()));
    }
  }
  return result;
}

template <class T>
Values applied(const Operator<T>& op, const Values& x, Mode mode = Mode::plain) {
  Vector<T> y(op.device(), op.rows(), T(nan));
  op.apply(Vector<T>(op.device(), narrowed<T>(x)), y, mode);
  return widened(y);
}

/// In [-1, 1), with few enough bits that every type holds them exactly.
Values random_values(std::size_t count, bool complex, std::mt19937& random);

/// Whether the largest difference is within `tolerance` of the largest wanted value. NaN never is.
testing::AssertionResult near(const Values& found, const Values& wanted, double tolerance);

/// Whether the action throws an Error whose message has all of these parts.
testing::AssertionResult refuses(const std::function<void()>& action, const std::vector<std::string>& parts);

/// The plain serial reference: a list of entries, in any order, that add up.
struct Triplets {
  int rows = 0, cols = 0;
  std::vector<int> row = {}, column = {};
  Values value = {};

  static Triplets from_dense(const std::vector<Values>& dense);
  void add(int i, int j, Complex entry);
  Values times(const Values& x, Mode mode = Mode::plain) const;
  double relative_residual(const Values& b, const Values& x, Mode mode = Mode::plain) const;

  template <class T>
  SparseMatrix<T> on(const Device& device) const {
    return {Pattern::from_coo(device, rows, cols, row, column), narrowed<T>(value)};
  }
};

/// Diagonally dominant, with a few entries a row at random places. Positive definite where Hermitian.
Triplets random_system(int rows, bool complex, bool hermitian, std::mt19937& random);
/// From the gallery.
Triplets generated(const std::string& name);
Values seeded(std::size_t count, bool complex = false, int seed = 1);
/// Conjugates the first.
Complex inner(const Values& a, const Values& b);

/// Column by column.
template <class T>
Values dense_of(const SparseMatrix<T>& matrix) {
  const Coo<T> coo = matrix.to_coo();
  Values dense(matrix.rows() * matrix.cols());
  for (std::size_t k = 0; k < coo.values.size(); ++k)
    dense[coo.column_ids[k] * matrix.rows() + coo.row_ids[k]] = coo.values[k];
  return dense;
}

/// A new folder that is removed with this object.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  std::string path(const std::string& name = "") const { return path_ / name; }
  /// Gives the file's path.
  std::string write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  std::size_t file_count() const;

 private:
  std::filesystem::path path_;
};

struct Finished {
  int status;
  std::string out, err;
};

/// Runs a shell line in the folder, with the built programs first on the path.
Finished shell(const Folder& folder, const std::string& line);

}  // namespace spargo::test
