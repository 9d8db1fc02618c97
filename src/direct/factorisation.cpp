// Eigen's sparse factorisations of a matrix that is already scaled, matched and ordered. LU keeps to the
// diagonal unless a pivot is poor, so its fill stays near the prediction.

#include "direct/factorisation.hpp"

#include "core/error.hpp"
#include "device/host_memory.hpp"
#include "direct/preprocessing.hpp"
#include "sparse/dominance.hpp"

#include <fmt/core.h>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

namespace spargo::detail {
namespace {

template <class T>
using Sparse = Eigen::SparseMatrix<T>;
template <class T>
using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
/// Solves in place with the preprocessed matrix, or its transpose.
template <class T>
using Solve = std::function<void(Column<T>&, bool transposed)>;

template <class T>
Sparse<T> for_eigen(const Matrix& matrix) {
  const Structure& structure = *matrix.structure();
  const std::vector<int> start(structure.row_start().data(),
                               structure.row_start().data() + matrix.rows() + 1);
  return Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor>>(
      matrix.rows(), matrix.cols(), structure.entries(), start.data(), structure.column().data(),
      buffer_of<T>(matrix.values()).data());
}

template <class T>
class InverseByFactors final : public ColumnwiseOperator,
                               public std::enable_shared_from_this<InverseByFactors<T>> {
 public:
  InverseByFactors(const Matrix& matrix, const Preprocessed& preprocessing, Solve<T> solve)
      : ColumnwiseOperator(matrix),
        rows_{preprocessing.row_order, preprocessing.row_factor},
        columns_{preprocessing.column_order, preprocessing.column_factor},
        solve_(std::move(solve)) {}

  // So that GMRES keeps each result, which saves a solve and does not trust two of them to agree.
  bool is_fixed() const override { return false; }

 private:
  /// The permutation and the scaling of the rows, or of the columns.
  struct Side {
    Buffer<index_t> order;
    std::vector<double> factor;
  };

  void append_one(Program& program, Mode mode, const Array& x, const Array& y) const override {
    program.call([self = this->shared_from_this(), mode, x, y] { self->apply(mode, x, y); });
  }

  void apply(Mode mode, const Array& x, const Array& y) const {
    const bool is_plain = mode == Mode::plain;
    const Side& in = is_plain ? rows_ : columns_;
    const Side& out = is_plain ? columns_ : rows_;
    const auto in_mode = [&](T value) { return mode == Mode::adjoint ? Eigen::numext::conj(value) : value; };

    const Array on_host = contiguous_on(host_queue(), sent_to(x, host_queue(), type_of<T>));
    const T* given = reinterpret_cast<const T*>(host_address(on_host));
    Column<T> work(rows());
    for (offset_t k = 0; k < rows(); ++k) work[k] = in.factor[k] * in_mode(given[in.order.data()[k]]);
    if (rows() > 0) solve_(work, !is_plain);
    const Buffer<T> result(host_queue(), rows());
    for (offset_t k = 0; k < rows(); ++k)
      result.data()[out.order.data()[k]] = out.factor[k] * in_mode(work[k]);
    transfer(y, contiguous_on(host_queue(), convert(as_array(result), type())));
  }

  Side rows_, columns_;
  Solve<T> solve_;
};

/// Empty where the matrix is not definite.
template <class T>
Solve<T> cholesky(const Matrix& matrix, double sign) {
  const auto factor =
      std::make_shared<Eigen::SimplicialLLT<Sparse<T>, Eigen::Upper, Eigen::NaturalOrdering<int>>>(
          sign * for_eigen<T>(matrix));
  if (factor->info() != Eigen::Success) return nullptr;
  return [factor, sign](Column<T>& x, bool transposed) {
    if (transposed) x = x.conjugate();
    x = factor->solve(Column<T>(sign * x));
    if (transposed) x = x.conjugate();
  };
}

/// Empty where the matrix is singular.
template <class T>
Solve<T> lu(const Matrix& matrix) {
  const auto factors = std::make_shared<Eigen::SparseLU<Sparse<T>, Eigen::NaturalOrdering<int>>>();
  factors->isSymmetric(true);
  factors->setPivotThreshold(0.01);
  factors->compute(for_eigen<T>(matrix));
  if (factors->lastErrorMessage().find("MEMORY") != std::string::npos)
    throw OutOfMemory("the host ran out of memory for the LU factors");
  if (factors->info() != Eigen::Success) return nullptr;
  return [factors](Column<T>& x, bool transposed) {
    x = transposed ? Column<T>(factors->transpose().solve(x)) : Column<T>(factors->solve(x));
  };
}

struct Kind {
  std::string_view name;
  int triangles;
  PreprocessingSteps steps;
  double memory_per_nonzero;  ///< In units of a value with its index.
};

// Cholesky needs neither scaling nor matching, which would spoil the symmetry. Eigen's LU grows its arrays by
// copying, and row exchanges add fill.
constexpr Kind by_cholesky{"Cholesky", 1, {.scale = false, .match = false, .reorder = true}, 1.25};
constexpr Kind by_lu{"LU", 2, {.scale = true, .match = true, .reorder = true}, 3};

/// Nothing where `factor` meets a pivot that it cannot take.
template <class T, class Factor>
std::optional<Factorisation> try_to_factorise(const Matrix& matrix, const Kind& kind,
                                              double most_multiplications, const Factor& factor) {
  const Preprocessed ready = preprocessed(matrix, kind.steps);
  if (ready.unmatched_row >= 0)
    return Factorisation{nullptr, structurally_singular_note(ready.unmatched_row)};

  const double multiplications = kind.triangles * ready.ordering->multiplications;
  if (multiplications > most_multiplications)
    return Factorisation{nullptr,
                         fmt::format("Factoring would take about {:.1e} multiplications.", multiplications),
                         Reason::too_large};
  const double nonzeros = kind.triangles * ready.ordering->nonzeros;
  if (nonzeros > largest_index)  // Eigen counts them in 32 bits.
    throw OutOfMemory(
        fmt::format("the direct solver's factors would have {:.1e} entries, and it takes 2^31", nonzeros));
  check_host_memory("the direct solver", nonzeros * (sizeof(T) + sizeof(int)) * kind.memory_per_nonzero);

  const Solve<T> solve = factor(*ready.matrix);
  if (!solve) return std::nullopt;
  return Factorisation{std::make_shared<InverseByFactors<T>>(matrix, ready, solve),
                       fmt::format("{} ran on the host; its predicted fill is {}.", kind.name,
                                   describe_fill(static_cast<offset_t>(nonzeros), matrix))};
}

template <class T>
Factorisation factorise_as(const Matrix& matrix, bool is_hermitian, double most_multiplications) {
  if (const int sign = is_hermitian ? sign_of_diagonal(matrix) : 0; sign != 0) {
    const auto factor = [sign](const Matrix& ready) { return cholesky<T>(ready, sign); };
    if (auto result = try_to_factorise<T>(matrix, by_cholesky, most_multiplications, factor)) return *result;
  }
  if (auto result = try_to_factorise<T>(matrix, by_lu, most_multiplications, lu<T>)) return *result;
  return {nullptr, "The matrix is singular: LU, on the host, met a column with no pivot."};
}

}  // namespace

Factorisation factorise(const Matrix& matrix, bool is_hermitian, double most_multiplications) {
  if (is_complex(matrix.type()))
    return factorise_as<std::complex<double>>(matrix, is_hermitian, most_multiplications);
  return factorise_as<double>(matrix, is_hermitian, most_multiplications);
}

double predicted_multiplications(const Matrix& matrix) {
  const Kind& kind = may_be_definite(matrix) ? by_cholesky : by_lu;
  return kind.triangles * preprocessed(matrix, kind.steps).ordering->multiplications;
}

}  // namespace spargo::detail
