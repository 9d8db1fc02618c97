#include "api/factorization.hpp"

#include "api/conversions.hpp"
#include "direct/checked_calls.hpp"
#include "precond/ilut.hpp"
#include "solver/exact_solver.hpp"
#include "solver/option_table.hpp"

namespace spargo::api {
namespace {

/// Calls work(b, x) with blocks of the matrix's type. For a real one, a complex column is two.
template <class Work>
void in_type_of(const detail::Matrix& matrix, const Array& b, const Array& x, const Work& work) {
  if (b.type() == matrix.type()) return work(block_in(b), block_in(x));
  const detail::Block parts = parts_in(matrix.type(), b);
  const detail::Block results =
      make_block(queue_of(vector_in(x)), matrix.type(), parts.rows, parts.cols, Order::column_major);
  work(parts, results);
  store_parts(x, results);
}

template <class T>
Array on_host(const std::vector<T>& values) {
  return as_handle(as_array(detail::Buffer<T>::from_host(detail::host_queue(), values)));
}

}  // namespace

Factorization::Factorization(const Operator& matrix, const DirectOptions& options)
    : inner_(checked_factorise(matrix_in(matrix), options)) {}

Factorization Factorization::refactored(const Operator& matrix) const {
  return Factorization(detail::refactored(*inner_, matrix_in(matrix)));
}

void Factorization::solve(const Array& b, const Array& x, Mode mode, Refine refine) const {
  in_type_of(*inner_->matrix(), b, x, [&](const detail::Block& in, const detail::Block& out) {
    checked_solve(*inner_, mode, refine, in, out);
  });
}

void Factorization::solve_half(Triangle triangle, const Array& b, const Array& x) const {
  in_type_of(*inner_->matrix(), b, x, [&](const detail::Block& in, const detail::Block& out) {
    checked_half_solve(*inner_, triangle, in, out);
  });
}

Device Factorization::device() const { return Access::make<Device>(inner_->queue()); }
std::string_view Factorization::kind() const { return detail::to_string(inner_->facts().kind); }
std::string_view Factorization::ordering() const { return detail::to_string(inner_->facts().ordering); }
std::int64_t Factorization::entries() const { return inner_->facts().entries; }
std::vector<std::int64_t> Factorization::zero_pivots() const { return inner_->facts().zero_pivots; }
std::vector<std::int64_t> Factorization::perturbed_pivots() const { return inner_->facts().perturbed_pivots; }

std::tuple<std::complex<double>, double> Factorization::slogdet() const {
  const detail::LogDeterminant found = inner_->log_determinant();
  return {found.sign, found.log_abs};
}

bool Factorization::is_exactly_singular() const { return inner_->is_exactly_singular(); }
Inertia Factorization::inertia() const { return inner_->inertia(); }
double Factorization::condition() const { return inner_->condition(); }
Operator Factorization::selected_inverse() const { return as_handle(inner_->selected_inverse()); }
Operator Factorization::inverse() const { return as_handle(inverse_by(inner_, detail::IfUnsolved::warn)); }

std::array<Operator, 3> Factorization::matrices() const {
  const auto [lower, diagonal, upper] = inner_->matrices();
  return {as_handle(lower), as_handle(diagonal), as_handle(upper)};
}

std::array<Array, 4> Factorization::order() const {
  const detail::FactorOrder order = inner_->order();
  return {on_host(order.row_order), on_host(order.column_order), on_host(order.row_scale),
          on_host(order.column_scale)};
}

ExactSolver::ExactSolver(const Operator& matrix, std::int64_t columns, const Options& options)
    : matrix_(matrix), inner_(std::make_shared<detail::ExactSolver>(matrix_in(matrix), columns, options)) {}

void ExactSolver::solve(const Array& b, const Array& x) const {
  in_type_of(*matrix_in(matrix_), b, x,
             [&](const detail::Block& in, const detail::Block& out) { inner_->solve(in, out); });
}

std::tuple<Operator, Array, Array> threshold_factors(const Operator& matrix, const Options& options) {
  detail::check_options(options);
  matrix_in(matrix)->check_finite();
  const detail::ThresholdFactors found = detail::threshold_factors(*matrix_in(matrix), options.ilut);
  if (found.is_singular) throw detail::SingularMatrix(found.note);
  return {as_handle(found.factors.lu), as_handle(as_array(found.factors.row_order)),
          as_handle(as_array(found.factors.column_order))};
}

}  // namespace spargo::api
