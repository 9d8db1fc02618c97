#pragma once

// Vectors and matrices whose rows are spread over MPI ranks. The vectors are ordinary Vectors, and Solver
// takes the matrices. Whatever makes, multiplies, reduces or solves is collective: every rank calls it, in
// the same order and from one thread. An error in such a call on any rank is thrown on all.

#include <spargo/spargo.hpp>

#include <mpi.h>

namespace spargo {
namespace detail {
class SplitMatrix;
struct SplitAssembly;
}  // namespace detail

namespace mpi {

/// As Device(name), except that a name with no number spreads a node's ranks over its GPUs in turn.
Device device_for(MPI_Comm communicator, std::string_view name = "auto");

/// A handle to which rank holds which rows: each a run, in the order of the ranks. MPI must be running. The
/// library talks on its own copy of the communicator, so the caller's may be freed.
class Partition {
 public:
  /// This rank holds `size` rows, perhaps none, on that device. All ranks use the same back end.
  Partition(MPI_Comm communicator, const Device& device, std::int64_t size);
  /// As evenly as can be, with each cut at a multiple of `node`.
  static Partition even(MPI_Comm communicator, const Device& device, std::int64_t total,
                        std::int64_t node = 1);

  int rank() const;
  int ranks() const;
  std::int64_t total() const;
  /// This rank holds the rows from first() up to, but not including, first() + size().
  std::int64_t first() const;
  std::int64_t size() const;
  int owner(std::int64_t row) const;
  Device device() const { return device_; }

  /// Runs the caller's own work. Where that throws on any rank, this throws on all.
  void together(const std::function<void()>& work) const;

 private:
  friend struct detail::Access;
  Partition(detail::SplitPtr split, Device device) : inner_(std::move(split)), device_(std::move(device)) {}
  detail::SplitPtr inner_;
  Device device_;
};

/// Formulas and reductions take the result as a whole. Its size(), to_host(), from_host() and views are of
/// this rank's entries.
template <Element T>
Vector<T> vector(const Partition& partition, T value = T{});
/// From this rank's entries, on the host or the device.
template <Element T>
Vector<T> vector(const Partition& partition, std::span<const T> own);
template <Element T>
Vector<T> vector(const Partition& partition, const Vector<T>& own);
/// Zeros, in columns that are such vectors.
template <Value T>
DenseMatrix<T> dense_matrix(const Partition& partition, std::int64_t cols, Order order = Order::column_major);

/// This rank's entries, in place, as a vector that knows of no other rank.
template <class X>
auto local(X&& x) {
  return x.range(0, x.size());
}

/// An operator on distributed vectors from the caller's functions, which all ranks call at once.
template <Value T>
Operator<T> make_operator(const Partition& partition, typename Operator<T>::Function plain,
                          typename Operator<T>::Function transposed = nullptr,
                          typename Operator<T>::Function adjoint = nullptr);
/// One that applies each rank's own operator to that rank's entries, such as a local preconditioner.
template <Value T>
Operator<T> per_rank(const Partition& partition, const Operator<T>& own);

/// A handle to where a distributed matrix stores entries. `cols` is the partition of the vectors that it
/// multiplies. Indices count from 0 over all ranks. Entries may come in any order, and repeats add up.
class Pattern {
 public:
  /// This rank's rows.
  static Pattern from_csr(const Partition& rows, const Partition& cols, const Indices& row_offsets,
                          const Indices& columns);
  /// Entries of any rank's rows.
  static Pattern from_coo(const Partition& rows, const Partition& cols, const Indices& row_ids,
                          const Indices& column_ids);

  Partition row_partition() const;
  Partition column_partition() const;
  /// On all ranks, after repeats are merged.
  std::int64_t entries() const;
  /// As this rank listed them: the number of values that set_values takes.
  std::int64_t given_entries() const;

 private:
  friend struct detail::Access;
  explicit Pattern(std::shared_ptr<const detail::SplitAssembly> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::SplitAssembly> inner_;
};

/// A rank's rows on the host. Each row's columns ascend, and count over all ranks.
template <Value T>
struct Csr {
  std::vector<std::int64_t> row_offsets = {}, columns = {};
  std::vector<T> values = {};
};

/// As its namesake on one device.
template <Value T>
class SparseMatrix {
 public:
  /// With all values zero.
  explicit SparseMatrix(const Pattern& pattern);
  SparseMatrix(const Pattern& pattern, std::span<const T> values) : pattern_(pattern) { set_values(values); }
  SparseMatrix(const Pattern& pattern, const Vector<T>& values) : pattern_(pattern) { set_values(values); }

  /// One value for each entry that this rank gave the pattern, in that order.
  void set_values(std::span<const T> values);
  void set_values(const Vector<T>& values);

  /// Of the whole matrix.
  std::int64_t rows() const { return partition().total(); }
  std::int64_t cols() const { return pattern_.column_partition().total(); }
  std::int64_t entries() const { return pattern_.entries(); }
  /// Of its rows.
  Partition partition() const { return pattern_.row_partition(); }
  Device device() const { return partition().device(); }
  const Pattern& pattern() const { return pattern_; }

  /// These two are not collective.
  Csr<T> to_csr() const;
  /// The entries in this rank's rows and columns, counted from its first.
  spargo::SparseMatrix<T> local_block() const;

  /// y = alpha A x + beta y. With beta = 0, y is not read.
  void multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode = Mode::plain) const;
  /// The product, as a part of a formula.
  template <detail::Multiplicand<T> X>
  Expression<T> operator*(const X& x) const {
    return times(detail::term_of(x));
  }
  /// next = x + omega (b − A x) / diagonal. Throws where the diagonal has a zero.
  void jacobi_sweep(const Vector<T>& b, const Vector<T>& x, Vector<T>& next, Real<T> omega = 1) const;

  /// Their patterns take values in the order of their own to_csr().
  SparseMatrix transpose() const { return in_mode(Mode::transposed); }
  SparseMatrix adjoint() const { return in_mode(Mode::adjoint); }
  Vector<T> diagonal() const;

  operator Operator<T>() const;

 private:
  friend struct detail::Access;
  explicit SparseMatrix(std::shared_ptr<const detail::SplitMatrix> inner);
  SparseMatrix in_mode(Mode mode) const;
  Expression<T> times(const detail::Term& x) const;

  Pattern pattern_;
  std::shared_ptr<const detail::SplitMatrix> inner_;
};

/// For alpha * A * x, with a number or a Scalar.
template <detail::OperandOrNumber Alpha, Value T>
requires detail::Number<Alpha> || detail::ScalarOperand<Alpha>
auto operator*(const Alpha& alpha, const SparseMatrix<T>& matrix) {
  return detail::Scaled<decltype(+alpha), SparseMatrix<T>>{+alpha, matrix};
}

/// Each rank reads the file, or generates the problem, and keeps a nearly even share of the rows,
/// which partition() gives.
template <Value T>
SparseMatrix<T> read_matrix(MPI_Comm communicator, const Device& device, const std::string& path);
template <Value T>
DenseMatrix<T> read_dense(const Partition& partition, const std::string& path);
template <Value T>
Vector<T> read_vector(const Partition& partition, const std::string& path);
/// Rank 0 writes a Matrix Market array, one rank's part at a time.
template <Value T>
void write_dense(const std::string& path, const DenseMatrix<T>& matrix);
template <Value T>
void write_vector(const std::string& path, const Vector<T>& vector);

/// A Pattern with dual values. It multiplies DualVector(x, tangents) for a distributed x.
template <Value T>
class DualSparseMatrix {
 public:
  /// One for each entry that this rank gave the pattern, with as many tangents on all ranks.
  DualSparseMatrix(const Pattern& pattern, const DualVector<T>& values);
  /// A constant.
  DualSparseMatrix(const SparseMatrix<T>& constant) : parts_{constant} {}

  void set_values(const DualVector<T>& values) { *this = DualSparseMatrix(value().pattern(), values); }
  int tangents() const { return static_cast<int>(parts_.size()) - 1; }
  /// What a Solver is set up with.
  const SparseMatrix<T>& value() const { return parts_[0]; }
  const SparseMatrix<T>& tangent(int k) const;

  template <detail::DualMultiplicand<T> X>
  DualExpression<T> operator*(const X& x) const {
    return times(detail::dual_term_of(x));
  }

 private:
  DualExpression<T> times(const detail::DualTerm& x) const;
  std::vector<SparseMatrix<T>> parts_;
};

template <Value T, detail::DualOperand X>
requires detail::DualAssignableTo<X, T> DualExpression<T>
operator*(const SparseMatrix<T>& matrix, const X& x) { return DualSparseMatrix<T>(matrix) * x; }

/// Forward mode, as spargo::solve, which itself serves for a constant matrix.
template <Value T>
DualReport solve(const Solver<T>& solver, const DualSparseMatrix<T>& A,
                 const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x);

/// Reverse mode, as spargo::Pullback. The gradient for b is distributed; that for the values has the entries
/// that this rank gave the pattern.
template <Value T>
class Pullback {
 public:
  Pullback(const Solver<T>& solver, const Pattern& pattern, const Vector<T>& x);
  Gradient<T> gradient(const Vector<T>& of_x) const;
  std::vector<Gradient<T>> gradients(const DenseMatrix<T>& of_x) const;

 private:
  struct State;
  std::shared_ptr<const State> inner_;
};

}  // namespace mpi
}  // namespace spargo
