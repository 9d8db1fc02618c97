// Eigen's sparse factorisations of a matrix that is already scaled, matched and ordered. LU keeps to the
// diagonal unless a pivot is poor, so its fill stays near the prediction.

#include "solver/direct.hpp"

#include "core/error.hpp"
#include "precond/factors.hpp"

#include <fmt/core.h>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

namespace spargo::detail {
namespace {

template <class T>
using Sparse = Eigen::SparseMatrix<T>;
template <class T>
using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
/// Solves in place with the arranged matrix, or its transpose.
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
class Direct final : public ShapedOperator, public std::enable_shared_from_this<Direct<T>> {
 public:
  Direct(const Matrix& matrix, Arranged arranged, Solve<T> solve)
      : ShapedOperator(matrix.queue(), matrix.type(), matrix.rows(), matrix.cols()),
        arranged_(std::move(arranged)),
        solve_(std::move(solve)) {
    arranged_.matrix = nullptr;
  }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    program.call([self = this->shared_from_this(), mode, x, y] { self->apply(mode, x, y); });
  }

  // So that GMRES keeps each result, which saves a solve and does not trust two of them to agree.
  bool is_fixed() const override { return false; }

 private:
  void apply(Mode mode, const Array& x, const Array& y) const {
    const bool plain = mode == Mode::plain;
    const index_t *in = arranged_.row_order.data(), *out = arranged_.column_order.data();
    const double *in_factor = arranged_.row_factor.data(), *out_factor = arranged_.column_factor.data();
    if (!plain) std::swap(in, out), std::swap(in_factor, out_factor);
    const auto in_mode = [&](T value) { return mode == Mode::adjoint ? Eigen::numext::conj(value) : value; };

    const Array given = contiguous_on(host_queue(), sent_to(x, host_queue(), type_of<T>));
    const Buffer<T> result(host_queue(), rows());
    Column<T> work(rows());
    for (offset_t k = 0; k < rows(); ++k)
      work[k] = in_factor[k] * in_mode(reinterpret_cast<T*>(host_address(given))[in[k]]);
    if (rows() > 0) solve_(work, !plain);
    for (offset_t k = 0; k < rows(); ++k) result.data()[out[k]] = out_factor[k] * in_mode(work[k]);
    transfer(y, contiguous_on(host_queue(), convert(as_array(result), type())));
  }

  Arranged arranged_;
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

/// Cholesky needs neither scaling nor matching, which would spoil the symmetry.
Arranged arranged_for(bool definite, const Matrix& matrix, const Orders& orders) {
  return arranged(matrix, {.scale = !definite, .match = !definite, .reorder = true}, orders);
}

template <class T>
Preconditioner direct_as(const Matrix& matrix, bool hermitian, double most_work, const Orders& orders) {
  const int sign = hermitian ? sign_of_diagonal(matrix) : 0;
  for (const bool definite : {true, false}) {
    if (definite && sign == 0) continue;
    const Arranged ready = arranged_for(definite, matrix, orders);
    if (ready.unmatched_row >= 0) return {nullptr, singular_pattern_note(ready)};
    const double triangles = definite ? 1 : 2, entries = triangles * ready.fill->entries;
    if (triangles * ready.fill->work > most_work)
      return {nullptr,
              fmt::format("Factoring would take about {:.1e} multiplications.", triangles * ready.fill->work),
              Reason::too_large};
    // Eigen counts entries in 32 bits. Its LU grows its arrays by copying, and row exchanges add fill.
    if (entries > largest_index)
      throw OutOfMemory(
          fmt::format("the direct solver's factors would have {:.1e} entries, and it takes 2^31", entries));
    check_room_on_host("the direct solver", entries * (sizeof(T) + sizeof(int)) * (definite ? 1.25 : 3));

    const Solve<T> solve = definite ? cholesky<T>(*ready.matrix, sign) : lu<T>(*ready.matrix);
    if (solve)
      return {std::make_shared<Direct<T>>(matrix, ready, solve),
              fmt::format("{} ran on the host; its predicted fill is {}.", definite ? "Cholesky" : "LU",
                          describe_fill(static_cast<offset_t>(entries), matrix))};
  }
  return {nullptr, "The matrix is singular: LU, on the host, met a column with no pivot."};
}

}  // namespace

Preconditioner direct(const Matrix& matrix, bool hermitian, double most_work, const Analyses& kept) {
  return (is_complex(matrix.type()) ? direct_as<std::complex<double>>
                                    : direct_as<double>)(matrix, hermitian, most_work, kept.orders);
}

double direct_work(const Matrix& matrix) {
  const bool definite = may_be_definite(matrix);
  return (definite ? 1 : 2) * arranged_for(definite, matrix, {}).fill->work;
}

}  // namespace spargo::detail
