#include <spargo.h>
#include <spargo/interop.hpp>

#include "support.hpp"

#include <memory>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(CApi);

template <class Handle, class... Given, class... Args>
std::shared_ptr<Handle> made(spargo_status (*create)(Given...), void (*free)(Handle*), Args... args) {
  Handle* handle = nullptr;
  EXPECT_EQ(create(args..., &handle), SPARGO_OK) << spargo_message();
  return {handle, free};
}

testing::AssertionResult gives(spargo_status status, spargo_status wanted, const std::string& part) {
  const std::string message = spargo_message();
  if (status == wanted && message.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": " << message;
}

template <class T>
spargo_array array_of(const std::vector<T>& values, std::int64_t columns = 1) {
  const spargo_type type = std::is_same_v<T, double>    ? SPARGO_DOUBLE
                           : std::is_same_v<T, Complex> ? SPARGO_COMPLEX_DOUBLE
                           : std::is_same_v<T, float>   ? SPARGO_FLOAT
                           : std::is_same_v<T, int>     ? SPARGO_INT32
                                                        : SPARGO_INT64;
  return spargo_columns(type, values.data(), std::ssize(values) / columns, columns);
}

/// A matrix's arrays in that layout.
template <class Index, class T>
struct StoredArrays {
  StoredArrays(const Triplets& matrix, const spargo_layout& own) : layout(own) {
    const bool is_lower = layout.stored == SPARGO_SYMMETRIC_LOWER || layout.stored == SPARGO_HERMITIAN_LOWER;
    const std::vector<int>& line = layout.format == SPARGO_CSC ? matrix.column : matrix.row;
    const std::vector<int>& place = layout.format == SPARGO_CSC ? matrix.row : matrix.column;
    for (int i = 0; i < matrix.rows; ++i) {
      if (layout.format != SPARGO_COO) first.push_back(static_cast<Index>(second.size()) + layout.base);
      for (std::size_t k = 0; k < line.size(); ++k) {
        const bool is_mirror = is_lower ? matrix.row[k] < matrix.column[k] : matrix.row[k] > matrix.column[k];
        if (line[k] != i || (layout.stored != SPARGO_WHOLE && is_mirror)) continue;
        if (layout.format == SPARGO_COO) first.push_back(i + layout.base);
        second.push_back(place[k] + layout.base);
        values.push_back(narrowed<T>({matrix.value[k]})[0]);
      }
    }
    if (layout.format != SPARGO_COO) first.push_back(static_cast<Index>(second.size()) + layout.base);
  }

  std::shared_ptr<spargo_matrix> on(const std::string& device) const {
    const auto place = made(spargo_device_open, spargo_device_free, device.c_str());
    return made(spargo_matrix_create, spargo_matrix_free, place.get(), layout, array_of(first),
                array_of(second), array_of(values));
  }

  spargo_layout layout;
  std::vector<Index> first, second;
  std::vector<T> values;
};

std::shared_ptr<spargo_options> options_from(const char* json) {
  auto options = made(spargo_options_create, spargo_options_free);
  EXPECT_EQ(spargo_options_set_json(options.get(), json), SPARGO_OK) << spargo_message();
  return options;
}

const Triplets& small_grid() {
  static const Triplets grid = generated("poisson2d:6");
  return grid;
}

StoredArrays<int, double> grid_arrays(spargo_stored stored = SPARGO_WHOLE) {
  return {small_grid(), {36, 36, SPARGO_CSR, stored, 1}};
}

TEST_P(CApi, EveryLayoutGivesTheSameMatrix) {
  std::mt19937 random(3);
  const Triplets general = random_system(30, true, false, random),
                 hermitian = random_system(30, true, true, random);
  Triplets symmetric = hermitian;
  for (std::size_t k = 0; k < symmetric.value.size(); ++k)
    if (symmetric.row[k] < symmetric.column[k]) symmetric.value[k] = std::conj(symmetric.value[k]);
  const Values x = seeded(30, true);
  for (const spargo_format format : {SPARGO_CSR, SPARGO_CSC, SPARGO_COO}) {
    for (int stored = SPARGO_WHOLE; stored <= SPARGO_HERMITIAN_UPPER; ++stored) {
      const Triplets& matrix = stored == SPARGO_WHOLE            ? general
                               : stored < SPARGO_HERMITIAN_LOWER ? symmetric
                                                                 : hermitian;
      for (const int base : {0, 1}) {
        const spargo_layout layout{30, 30, format, static_cast<spargo_stored>(stored), base};
        for (const auto& A : {StoredArrays<int, Complex>(matrix, layout).on(device().name()),
                              StoredArrays<std::int64_t, Complex>(matrix, layout).on(device().name())}) {
          Values y(30);
          EXPECT_EQ(spargo_matrix_multiply(A.get(), SPARGO_TRANSPOSED, array_of(x), array_of(y)), SPARGO_OK);
          EXPECT_TRUE(near(y, matrix.times(x, Mode::transposed), 1e-14)) << format << stored << base;
        }
      }
    }
  }
}

TEST_P(CApi, SolvesInPlaceAndTakesNewValues) {
  auto arrays = grid_arrays(SPARGO_SYMMETRIC_UPPER);
  const auto A = arrays.on(device().name());
  const auto solver = made(spargo_solver_create, spargo_solver_free, A.get(),
                           options_from(R"({"method": "cg", "precond": "jacobi", "rtol": 1e-12})").get());
  const Values b = seeded(36);
  std::vector<double> x = narrowed<double>(b);
  spargo_report report;
  ASSERT_EQ(
      spargo_solver_solve(solver.get(), SPARGO_PLAIN, SPARGO_FROM_ZERO, array_of(x), array_of(x), &report),
      SPARGO_OK);
  EXPECT_LT(small_grid().relative_residual(b, widened(x)), 1.1e-12);
  EXPECT_TRUE(report.reason == SPARGO_REASON_CONVERGED && report.iterations > 5 &&
              report.method == std::string("cg"));

  for (double& value : arrays.values) value *= 2;
  for (double& value : x) value /= 2;
  ASSERT_EQ(spargo_matrix_set_values(A.get(), array_of(arrays.values)), SPARGO_OK);
  ASSERT_EQ(spargo_solver_update(solver.get(), A.get(), SPARGO_REUSE_STRUCTURE), SPARGO_OK);
  ASSERT_EQ(spargo_solver_solve(solver.get(), SPARGO_PLAIN, SPARGO_FROM_X, array_of(narrowed<double>(b)),
                                array_of(x), &report),
            SPARGO_OK);
  EXPECT_EQ(report.iterations, 0);
}

TEST_P(CApi, TakesDeviceMemoryOnCudaAlone) {
  const auto arrays = grid_arrays(SPARGO_SYMMETRIC_LOWER);
  if (!device().name().starts_with("cuda")) {
    EXPECT_TRUE(gives(
        spargo_matrix_set_values(arrays.on(device().name()).get(), spargo_on_device(array_of(arrays.values))),
        SPARGO_ERROR, "CUDA"));
    return;
  }
  const Vector<int> first(device(), arrays.first), second(device(), arrays.second);
  const Vector<double> values(device(), arrays.values), b(device(), 36, 1.0), x(device(), 36),
      y(device(), 36);
  const auto there = [](spargo_type type, const auto& vector) {
    return spargo_on_device(spargo_vector(type, native_pointer(vector).data, vector.size()));
  };
  const auto place = made(spargo_device_open_on_stream, spargo_device_free, "cuda",
                          static_cast<void*>(cuda_stream(device())));
  const auto A = made(spargo_matrix_create, spargo_matrix_free, place.get(), arrays.layout,
                      there(SPARGO_INT32, first), there(SPARGO_INT32, second), there(SPARGO_DOUBLE, values));
  const auto solver =
      made(spargo_solver_create, spargo_solver_free, A.get(), options_from(R"({"precond": "jacobi"})").get());
  ASSERT_EQ(spargo_solver_solve(solver.get(), SPARGO_PLAIN, SPARGO_FROM_ZERO, there(SPARGO_DOUBLE, b),
                                there(SPARGO_DOUBLE, x), nullptr),
            SPARGO_OK)
      << spargo_message();
  EXPECT_LT(small_grid().relative_residual(widened(b), widened(x)), 1.1e-8);
  const auto batch = made(spargo_batch_create, spargo_batch_free, A.get(), nullptr);
  const spargo_array own_values = there(SPARGO_DOUBLE, values);
  ASSERT_EQ(spargo_batch_solve(batch.get(), SPARGO_PLAIN, &own_values, there(SPARGO_DOUBLE, b),
                               there(SPARGO_DOUBLE, y), nullptr),
            SPARGO_OK)
      << spargo_message();
  EXPECT_LT(small_grid().relative_residual(widened(b), widened(y)), 1.1e-8);
}

TEST(CApiOnHost, FactorsGiveSolutionsADeterminantAndTheInertia) {
  StoredArrays<int, double> arrays(Triplets::from_dense({{1, 2}, {2, 1}}),
                                   {2, 2, SPARGO_COO, SPARGO_SYMMETRIC_LOWER, 0});
  const auto A = arrays.on("cpu");
  const auto factors = made(spargo_factors_create, spargo_factors_free, A.get(),
                            options_from(R"({"direct": {"kind": "ldl"}})").get());
  std::vector<double> x = {5, 4, 3, 3};
  ASSERT_EQ(spargo_factors_solve(factors.get(), SPARGO_PLAIN, array_of(x, 2), array_of(x, 2)), SPARGO_OK);
  EXPECT_TRUE(near(widened(x), {1, 2, 1, 1}, 1e-14));
  double sign[2], log_abs = 0;
  std::int64_t counts[3];
  ASSERT_EQ(spargo_factors_slogdet(factors.get(), sign, &log_abs), SPARGO_OK);
  ASSERT_EQ(spargo_factors_inertia(factors.get(), counts), SPARGO_OK);
  EXPECT_NEAR(sign[0] * std::exp(log_abs), -3, 1e-14);
  EXPECT_TRUE(counts[0] == 1 && counts[1] == 1 && counts[2] == 0);

  ASSERT_EQ(spargo_matrix_set_values(A.get(), array_of(std::vector{1.0, 1.0, 1.0})), SPARGO_OK);
  ASSERT_EQ(spargo_factors_update(factors.get(), A.get()), SPARGO_OK);
  EXPECT_TRUE(gives(spargo_factors_solve(factors.get(), SPARGO_PLAIN, array_of(x, 2), array_of(x, 2)),
                    SPARGO_SINGULAR, "singular"));
}

TEST(CApiOnHost, ASystemOfABatchFailsAlone) {
  const auto arrays = grid_arrays(SPARGO_SYMMETRIC_LOWER);
  const auto batch = made(spargo_batch_create, spargo_batch_free, arrays.on("cpu").get(), nullptr);
  std::vector<double> values, b(108, 1), x(108);
  for (const double factor : {1.0, nan, 4.0})
    for (const double value : arrays.values) values.push_back(factor * value);
  const spargo_array own_values = array_of(values, 3);
  ASSERT_EQ(spargo_batch_update(batch.get(), own_values), SPARGO_OK);
  for (const spargo_array* given : {&own_values, static_cast<const spargo_array*>(nullptr)}) {
    spargo_reason reasons[3];
    const spargo_batch_reports reports{reasons, nullptr, nullptr};
    EXPECT_TRUE(
        gives(spargo_batch_solve(batch.get(), SPARGO_PLAIN, given, array_of(b, 3), array_of(x, 3), &reports),
              SPARGO_NOT_CONVERGED, "number 1"));
    EXPECT_TRUE(reasons[1] == SPARGO_REASON_NOT_FINITE && reasons[2] == SPARGO_REASON_CONVERGED);
    EXPECT_LT(small_grid().relative_residual(Values(36, 0.25), Values(x.begin() + 72, x.end())), 1.1e-8);
  }
}

TEST(CApiOnHost, OptionsOfEveryKindReachTheSolver) {
  const auto A = grid_arrays().on("cpu");
  const auto options = options_from("{}");
  EXPECT_EQ(spargo_options_set_string(options.get(), "precond", "schwarz"), SPARGO_OK);
  EXPECT_EQ(spargo_options_set_string(options.get(), "schwarz.inner.method", "direct"), SPARGO_OK);
  EXPECT_EQ(spargo_options_set_array(options.get(), "schwarz.offsets", array_of(std::vector{0, 36})),
            SPARGO_OK);
  EXPECT_EQ(spargo_options_set_number(options.get(), "max_iters", 1), SPARGO_OK);
  EXPECT_EQ(spargo_options_set_number(options.get(), "history", 1), SPARGO_OK);
  EXPECT_TRUE(gives(spargo_options_set_json(options.get(), R"({"max_iters": 0, "precond": "magic"})"),
                    SPARGO_ERROR, "magic"));
  EXPECT_TRUE(
      gives(spargo_options_set_number(options.get(), "max_iters", 1.5), SPARGO_ERROR, "whole number"));
  EXPECT_TRUE(gives(spargo_options_set_number(options.get(), "tol", 1), SPARGO_ERROR, "no option 'tol'"));
  EXPECT_TRUE(gives(spargo_options_set_json(options.get(), "{"), SPARGO_ERROR, "not JSON"));
  std::vector<double> b(72, 1), x(72);
  const auto solve = [&](const std::shared_ptr<spargo_options>& own) {
    const auto solver = made(spargo_solver_create, spargo_solver_free, A.get(), own.get());
    return spargo_solver_solve(solver.get(), SPARGO_PLAIN, SPARGO_FROM_ZERO, array_of(b, 2), array_of(x, 2),
                               nullptr);
  };
  EXPECT_EQ(solve(options), SPARGO_OK);
  EXPECT_TRUE(
      gives(solve(options_from(R"({"precond": "none", "max_iters": 1})")), SPARGO_NOT_CONVERGED, "column 0"));

  const auto saddle = options_from(R"({"precond": "schur"})");
  std::vector<int> fields(36);
  fields[7] = 1;
  const auto mass =
      StoredArrays<int, double>(Triplets::from_dense({{1}}), {1, 1, SPARGO_COO, SPARGO_WHOLE, 0}).on("cpu");
  EXPECT_EQ(spargo_options_set_array(saddle.get(), "fields", array_of(fields)), SPARGO_OK);
  EXPECT_EQ(spargo_options_set_matrix(saddle.get(), "schur.approximation", mass.get()), SPARGO_OK);
  EXPECT_EQ(solve(saddle), SPARGO_OK);
  spargo_factors* factors = nullptr;
  EXPECT_TRUE(gives(spargo_factors_create(A.get(), saddle.get(), &factors), SPARGO_ERROR, "not for factors"));
}

TEST(CApiOnHost, BadArgumentsGiveAStatusAndTheCause) {
  const auto cpu = made(spargo_device_open, spargo_device_free, "cpu");
  const auto arrays = grid_arrays();
  const auto create = [&](spargo_layout layout, spargo_array values) {
    spargo_matrix* matrix = nullptr;
    const spargo_status status = spargo_matrix_create(cpu.get(), layout, array_of(arrays.first),
                                                      array_of(arrays.second), values, &matrix);
    EXPECT_EQ(matrix, nullptr);
    return status;
  };
  const spargo_array values = array_of(arrays.values);
  EXPECT_TRUE(gives(create({36, 36, SPARGO_CSR, SPARGO_WHOLE, 0}, values), SPARGO_ERROR, "offset"));
  EXPECT_TRUE(gives(create({36, 35, SPARGO_CSR, SPARGO_WHOLE, 1}, values), SPARGO_ERROR, "the base is 1"));
  EXPECT_TRUE(gives(create({36, 36, SPARGO_CSR, SPARGO_WHOLE, 2}, values), SPARGO_ERROR, "from 0 or 1"));
  EXPECT_TRUE(gives(create({36, 36, SPARGO_CSR, SPARGO_SYMMETRIC_LOWER, 1}, values), SPARGO_ERROR,
                    "lies in the other"));
  EXPECT_TRUE(gives(create({36, 36, static_cast<spargo_format>(3), SPARGO_WHOLE, 1}, values), SPARGO_ERROR,
                    "no spargo_format"));
  EXPECT_TRUE(gives(create(arrays.layout, spargo_vector(SPARGO_DOUBLE, nullptr, 156)), SPARGO_ERROR, "null"));
  EXPECT_TRUE(
      gives(create(arrays.layout, spargo_vector(SPARGO_DOUBLE, values.data, 5)), SPARGO_ERROR, "156"));
  EXPECT_TRUE(gives(create(arrays.layout, array_of(arrays.second)), SPARGO_ERROR, "integers"));

  const auto solver = made(spargo_solver_create, spargo_solver_free, arrays.on("cpu").get(), nullptr);
  std::vector<double> x(36, 7), b(36, nan);
  const auto solve = [&](spargo_array side) {
    return spargo_solver_solve(solver.get(), SPARGO_PLAIN, SPARGO_FROM_X, side, array_of(x), nullptr);
  };
  EXPECT_TRUE(gives(solve(array_of(b)), SPARGO_ERROR, "NaN"));
  EXPECT_TRUE(gives(solve(array_of(b, 2)), SPARGO_ERROR, "b has 18 rows"));
  EXPECT_TRUE(gives(solve(array_of(std::vector<float>(36))), SPARGO_ERROR, "f32"));
  EXPECT_EQ(x, std::vector<double>(36, 7));
  EXPECT_TRUE(gives(spargo_solver_update(solver.get(), nullptr, SPARGO_REUSE_NOTHING), SPARGO_ERROR,
                    "the matrix is null"));
  spargo_device* device = nullptr;
  EXPECT_TRUE(gives(spargo_device_open("abacus", &device), SPARGO_ERROR, "abacus"));
}

}  // namespace
}  // namespace spargo::test
