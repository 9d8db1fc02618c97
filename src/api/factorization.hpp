#pragma once

#include "api/operator.hpp"

#include <spargo/options.hpp>

#include <array>

namespace spargo::detail {
class ExactSolver;
class Factorisation;
}  // namespace spargo::detail

namespace spargo::api {

// The arrays below may be on the host, and complex for a real matrix.

/// The factors for one set of values, of any type. spargo::Factorization describes the calls.
class Factorization {
 public:
  Factorization(const Operator& matrix, const DirectOptions& options);
  Factorization refactored(const Operator& matrix) const;

  void solve(const Array& b, const Array& x, Mode mode, Refine refine) const;
  void solve_half(Triangle triangle, const Array& b, const Array& x) const;

  Device device() const;
  std::string_view kind() const;
  std::string_view ordering() const;
  std::int64_t entries() const;
  std::vector<std::int64_t> zero_pivots() const;
  std::vector<std::int64_t> perturbed_pivots() const;

  std::tuple<std::complex<double>, double> slogdet() const;
  /// Whether a pivot is exactly zero, and not only at rounding level.
  bool is_exactly_singular() const;
  Inertia inertia() const;
  double condition() const;
  Operator selected_inverse() const;
  /// L, D and U.
  std::array<Operator, 3> matrices() const;
  /// The orders of the rows and the columns, and then their scales, on the host.
  std::array<Array, 4> order() const;
  Operator inverse() const;

 private:
  explicit Factorization(std::shared_ptr<const detail::Factorisation> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::Factorisation> inner_;
};

/// Solves as accurately as LU would, by whichever way is quicker for that many columns in all.
class ExactSolver {
 public:
  ExactSolver(const Operator& matrix, std::int64_t columns, const Options& options);
  /// Throws SingularMatrix.
  void solve(const Array& b, const Array& x) const;

 private:
  Operator matrix_;
  std::shared_ptr<const detail::ExactSolver> inner_;
};

/// ILUT's factors on the host: L U as one matrix, whose L has ones on its diagonal, and the orders of the
/// rows and the columns. Throws SingularMatrix where no permutation gives a whole diagonal.
std::tuple<Operator, Array, Array> threshold_factors(const Operator& matrix, const Options& options);

}  // namespace spargo::api
