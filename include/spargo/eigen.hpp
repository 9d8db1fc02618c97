#pragma once

// Solvers for Eigen's sparse matrices, with the calls of Eigen's own. See docs/eigen.md.

#include <spargo/error.hpp>
#include <spargo/factorization.hpp>
#include <spargo/solver.hpp>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

namespace spargo::eigen {

/// For a matrix of which all is read. With Eigen::Lower or Eigen::Upper, that triangle stands for a
/// self-adjoint one.
inline constexpr int Whole = Eigen::Lower | Eigen::Upper;

/// What Solver and Factorization share. As in Eigen, a failure shows in info(), and only a lack of memory
/// throws.
template <class Derived, class Matrix, int UpLo>
class SolverBase : public Eigen::SparseSolverBase<Derived> {
 public:
  using MatrixType = Matrix;
  using Scalar = typename Matrix::Scalar;
  using RealScalar = typename Matrix::RealScalar;
  using StorageIndex = typename Matrix::StorageIndex;
  enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };

  Eigen::Index rows() const { return rows_; }
  Eigen::Index cols() const { return cols_; }
  Eigen::ComputationInfo info() const { return info_; }
  /// Why info() is not Eigen::Success.
  const std::string& lastErrorMessage() const { return message_; }

  /// For the next pattern. By default it is the CPU, where Eigen's matrices are.
  Derived& setDevice(const Device& device) {
    device_ = device;
    return this->derived();
  }

  /// Each of these three takes any sparse matrix or expression, and keeps a copy.
  template <class Given>
  Derived& compute(const Eigen::SparseMatrixBase<Given>& matrix) {
    forget();
    return factorize(matrix);
  }

  /// The analysis may look at the values, so it is made by the first `factorize`, and kept for later ones.
  template <class Given>
  Derived& analyzePattern(const Eigen::SparseMatrixBase<Given>& matrix) {
    forget();
    take_shape(matrix);
    return this->derived();
  }

  template <class Given>
  Derived& factorize(const Eigen::SparseMatrixBase<Given>& matrix) {
    take_shape(matrix);
    if (info_ == Eigen::Success && attempt(Eigen::InvalidInput, [&] { take_entries(matrix.derived()); }))
      this->derived().take_values();
    if (info_ != Eigen::Success) this->derived().forget_values();
    return this->derived();
  }

  // Eigen's expressions call these.
  template <class Rhs, class Dest>
  void _solve_impl(const Eigen::MatrixBase<Rhs>& b, Eigen::MatrixBase<Dest>& x) const {
    start_solve();
    this->derived().solve_columns(b, x);
  }
  template <class Rhs, class Dest>
  void _solve_impl(const Eigen::SparseMatrixBase<Rhs>& b, Eigen::SparseMatrixBase<Dest>& x) const {
    constexpr Eigen::Index at_once = 32;
    const Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex>& sides = b.derived();
    Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex> unknowns(cols_, b.cols());
    start_solve();
    for (Eigen::Index first = 0; first < b.cols(); first += at_once) {
      Dense some(cols_, std::min(at_once, b.cols() - first));
      this->derived().solve_columns(Dense(sides.middleCols(first, some.cols())), some);
      unknowns.middleCols(first, some.cols()) = some.sparseView();
    }
    x.derived() = unknowns;
  }

 protected:
  using Dense = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  const SparseMatrix<Scalar>& matrix() const { return matrix_.value(); }

  void set_info(Eigen::ComputationInfo info, std::string message = {}) const {
    info_ = info;
    message_ = std::move(message);
  }

  /// Gives whether the work ended with no error.
  template <class Work>
  bool attempt(Eigen::ComputationInfo on_error, const Work& work) const {
    try {
      work();
      return true;
    } catch (const OutOfMemory& error) {
      set_info(Eigen::NumericalIssue, error.what());
      throw std::bad_alloc();
    } catch (const Error& error) {
      set_info(on_error, error.what());
      return false;
    }
  }

  /// From here on, info() keeps a failure of any column.
  void start_solve() const {
    this->derived().forget_reports();
    if (this->derived().is_ready()) {
      set_info(Eigen::Success);
    } else if (info_ == Eigen::Success) {
      set_info(Eigen::InvalidInput, "call compute or factorize before solve");
    }
  }

  /// Calls work(b, x) on the device. x becomes NaN where there is no result, so that none is taken for one.
  template <class Rhs, class Dest, class Work>
  void solve_with(const Rhs& b, Dest& x, bool reads_x, const Work& work) const {
    const auto on_device = [&](const Dense& columns) {
      return DenseMatrix<Scalar>(matrix().device(), columns.rows(), columns.cols(),
                                 std::span(columns.data(), columns.size()));
    };
    const auto solve = [&] {
      const DenseMatrix<Scalar> sides = on_device(b);
      DenseMatrix<Scalar> unknowns =
          reads_x ? on_device(x) : DenseMatrix<Scalar>(sides.device(), cols_, b.cols());
      work(sides, unknowns);
      x = Eigen::Map<const Dense>(unknowns.to_host().data(), unknowns.rows(), unknowns.cols());
    };
    if (!this->derived().is_ready() || !attempt(Eigen::InvalidInput, solve))
      x.setConstant(std::numeric_limits<RealScalar>::quiet_NaN());
  }

 private:
  using Csr = Eigen::SparseMatrix<Scalar, Eigen::RowMajor, StorageIndex>;

  void forget() {
    matrix_.reset();
    this->derived().forget_values();
  }

  template <class Given>
  void take_shape(const Eigen::SparseMatrixBase<Given>& matrix) {
    this->m_isInitialized = true;
    rows_ = matrix.rows();
    cols_ = matrix.cols();
    set_info(Eigen::Success);
    if (rows_ != cols_)
      set_info(Eigen::InvalidInput,
               "the matrix must be square, and is " + std::to_string(rows_) + " x " + std::to_string(cols_));
  }

  template <class Given>
  void take_entries(const Given& given) {
    if constexpr (UpLo == Whole) {
      take_csr(given);  // With no copy where it is compressed and row-major.
    } else {
      Csr whole;
      whole = given.template selfadjointView<UpLo>();
      take_csr(whole);
    }
  }

  void take_csr(const Eigen::Ref<const Csr, Eigen::StandardCompressedFormat>& csr) {
    const StorageIndex first = csr.outerIndexPtr()[0];
    const std::span columns(csr.innerIndexPtr() + first, static_cast<std::size_t>(csr.nonZeros()));
    const std::span values(csr.valuePtr() + first, columns.size());
    std::vector<StorageIndex> offsets(csr.outerIndexPtr(), csr.outerIndexPtr() + rows_ + 1);
    for (StorageIndex& offset : offsets) offset -= first;
    if (!Eigen::Map<const Dense>(values.data(), std::ssize(values), 1).allFinite())
      throw Error("the matrix holds NaN or Inf");
    if (matrix_ && offsets == offsets_ && std::ranges::equal(columns, columns_))
      return matrix_->set_values(values);

    forget();
    matrix_.emplace(Pattern::from_csr(device_, rows_, cols_, offsets, columns), values);
    offsets_ = std::move(offsets);
    columns_.assign(columns.begin(), columns.end());
  }

  Device device_{"cpu"};
  Eigen::Index rows_ = 0, cols_ = 0;
  std::vector<StorageIndex> offsets_, columns_;
  std::optional<SparseMatrix<Scalar>> matrix_;
  mutable Eigen::ComputationInfo info_ = Eigen::Success;
  mutable std::string message_;
};

/// A spargo::Solver, which picks the method and the preconditioner unless the options name them.
template <class Matrix, int UpLo = Whole>
class Solver : public SolverBase<Solver<Matrix, UpLo>, Matrix, UpLo> {
  using Base = SolverBase<Solver, Matrix, UpLo>;
  friend Base;

 public:
  using typename Base::RealScalar;
  using typename Base::Scalar;

  Solver() = default;
  template <class Given>
  explicit Solver(const Eigen::SparseMatrixBase<Given>& matrix) {
    this->compute(matrix);
  }

  /// After `compute`, these three cost a new set-up at the next solve.
  Solver& setOptions(const Options& options) {
    options_ = options;
    solver_.reset();
    return *this;
  }
  Solver& setTolerance(RealScalar tolerance) { return change(options_.rtol, static_cast<double>(tolerance)); }
  Solver& setMaxIterations(Eigen::Index most) {
    return change(options_.max_iters, static_cast<std::int64_t>(most));
  }
  const Options& options() const { return options_; }
  RealScalar tolerance() const {
    return static_cast<RealScalar>(options_.rtol.value_or(std::is_same_v<RealScalar, float> ? 1e-5 : 1e-8));
  }
  Eigen::Index maxIterations() const { return options_.max_iters.value_or(10'000); }

  /// Of the latest solve: a report for each column, and the most iterations and largest relative residual
  /// among those.
  const std::vector<Report>& reports() const { return reports_; }
  Eigen::Index iterations() const { return most(&Report::iterations); }
  RealScalar error() const { return static_cast<RealScalar>(most(&Report::relative_residual)); }

  template <class Rhs, class Guess>
  Eigen::SolveWithGuess<Solver, Rhs, Guess> solveWithGuess(const Eigen::MatrixBase<Rhs>& b,
                                                           const Guess& guess) const {
    return {*this, b.derived(), guess};
  }

  // Eigen's expressions call this.
  template <class Rhs, class Dest>
  void _solve_with_guess_impl(const Rhs& b, Dest& x) const {
    this->start_solve();
    solve_columns(b, x, true);
  }

 private:
  template <class T>
  Solver& change(std::optional<T>& option, T value) {
    if (std::exchange(option, value) != value) solver_.reset();
    return *this;
  }

  template <class T>
  T most(T Report::*member) const {
    T found = 0;
    for (const Report& report : reports_) found = std::max(found, report.*member);
    return found;
  }

  void take_values() {
    has_values_ = this->attempt(Eigen::InvalidInput, [&] {
      if (solver_) return solver_->update(this->matrix());
      solver_.emplace(this->matrix(), options_);
    });
  }

  void forget_values() {
    solver_.reset();
    has_values_ = false;
  }

  bool is_ready() const { return has_values_; }
  void forget_reports() const { reports_.clear(); }

  template <class Rhs, class Dest>
  void solve_columns(const Rhs& b, Dest& x, bool has_guess = false) const {
    this->solve_with(b, x, has_guess, [&](const auto& sides, auto& unknowns) {
      if (!solver_) solver_.emplace(this->matrix(), options_);
      const std::vector<Report> reports = solver_->solve(sides, unknowns);
      reports_.insert(reports_.end(), reports.begin(), reports.end());
      const auto failure = std::ranges::find_if_not(reports, &Report::converged);
      if (failure == reports.end()) return;
      const bool was_slow = failure->reason == Reason::max_iters || failure->reason == Reason::stagnated;
      this->set_info(was_slow ? Eigen::NoConvergence : Eigen::NumericalIssue, failure->message);
    });
  }

  Options options_;
  bool has_values_ = false;
  mutable std::optional<spargo::Solver<Scalar>> solver_;
  mutable std::vector<Report> reports_;
};

/// A spargo::Factorization. A singular matrix gives Eigen::NumericalIssue.
template <class Matrix, int UpLo = Whole, Factor kind = Factor::automatic>
class Factorization : public SolverBase<Factorization<Matrix, UpLo, kind>, Matrix, UpLo> {
  using Base = SolverBase<Factorization, Matrix, UpLo>;
  friend Base;

 public:
  using typename Base::RealScalar;
  using typename Base::Scalar;

  Factorization() = default;
  template <class Given>
  explicit Factorization(const Eigen::SparseMatrixBase<Given>& matrix) {
    this->compute(matrix);
  }

  /// For the next `compute`. SimplicialLLT stays Cholesky.
  Factorization& setOptions(const DirectOptions& options) {
    options_ = options;
    if (kind != Factor::automatic) options_.kind = kind;
    return *this;
  }

  /// These five throw where there are no factors.
  const spargo::Factorization<Scalar>& factors() const {
    if (!factors_) throw Error("there are no factors: " + this->lastErrorMessage());
    return *factors_;
  }
  RealScalar logAbsDeterminant() const { return static_cast<RealScalar>(factors().slogdet().log_abs); }
  RealScalar absDeterminant() const { return std::exp(logAbsDeterminant()); }
  Scalar signDeterminant() const { return factors().slogdet().sign; }
  Scalar determinant() const { return signDeterminant() * absDeterminant(); }

  /// For `transpose().solve(b)` and `adjoint().solve(b)`, with a dense b. It refers to these factors.
  struct InMode {
    const Factorization* whole;
    Mode mode;

    template <class Rhs>
    typename Rhs::PlainObject solve(const Eigen::MatrixBase<Rhs>& b) const {
      typename Rhs::PlainObject x;
      x.resize(whole->cols(), b.cols());
      whole->start_solve();
      whole->solve_columns(b, x, mode);
      return x;
    }
  };
  InMode transpose() const { return {this, Mode::transposed}; }
  InMode adjoint() const { return {this, Mode::adjoint}; }

 private:
  bool is_ready() const { return factors_.has_value(); }
  void forget_reports() const {}

  template <class Rhs, class Dest>
  void solve_columns(const Rhs& b, Dest& x, Mode mode = Mode::plain) const {
    this->solve_with(b, x, false,
                     [&](const auto& sides, auto& unknowns) { factors().solve(sides, unknowns, mode); });
  }

  void take_values() {
    const bool has_factors = this->attempt(Eigen::NumericalIssue, [&] {
      if (factors_) return factors_->refactor(this->matrix());
      factors_.emplace(this->matrix(), options_);
    });
    if (const auto rows = has_factors ? factors().zero_pivots() : std::vector<std::int64_t>(); !rows.empty())
      this->set_info(Eigen::NumericalIssue, "the matrix is singular: the pivot of row " +
                                                std::to_string(rows[0]) + " is at rounding level");
  }

  void forget_values() { factors_.reset(); }

  DirectOptions options_{.kind = kind};
  std::optional<spargo::Factorization<Scalar>> factors_;
};

// Eigen's names, each of which reads the same part of the matrix as its namesake. An ordering or a
// preconditioner among the arguments is ignored.

template <class Matrix, int UpLo = Eigen::Lower, class Preconditioner = void>
using ConjugateGradient = Solver<Matrix, UpLo>;
template <class Matrix, class Preconditioner = void>
using BiCGSTAB = Solver<Matrix>;
template <class Matrix, int UpLo = Eigen::Lower, class Order = void>
using SimplicialLLT = Factorization<Matrix, UpLo, Factor::cholesky>;
template <class Matrix, int UpLo = Eigen::Lower, class Order = void>
using SimplicialLDLT = Factorization<Matrix, UpLo>;
template <class Matrix, class Order = void>
using SparseLU = Factorization<Matrix>;

}  // namespace spargo::eigen
