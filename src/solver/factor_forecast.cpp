#include "solver/factor_forecast.hpp"

#include "core/log.hpp"
#include "direct/factorisation.hpp"
#include "graph/fill_estimate.hpp"
#include "krylov/direct.hpp"
#include "ranks/redistribution.hpp"
#include "solver/symmetry.hpp"

namespace spargo::detail {

FactorForecast::FactorForecast(const SparseOperator& matrix, const Options& options, const KnownFill& known)
    : matrix_(matrix), options_(options), known_(known), model_(matrix) {}

bool fits_one_rank(const SparseOperator& matrix) {
  const Extent rows = matrix.height();
  if (is_whole(rows.split)) return true;
  // Gathering holds each entry several times over, and the ordering does so again.
  const double bytes =
      static_cast<double>(matrix.entries()) * (60 + 4 * static_cast<double>(size_of(matrix.type())));
  const auto room = [](Context& context) {
    return std::min<std::size_t>(context.pool().use().limit, context.info().memory);
  };
  const std::size_t own = std::min(room(matrix.queue()->context()), room(host_queue()->context()));
  return rows.total() <= largest_index && bytes <= static_cast<double>(from_each_rank(rows.split, own)[0]);
}

template <class Count>
double FactorForecast::on_one_rank(const Count& count) const {
  const MatrixPtr whole = gathered_matrix(matrix_);
  return most_over_ranks(matrix_.height().split, whole->rows() > 0 ? count(*whole) : 0.0);
}

double FactorForecast::multiplications() const {
  const auto search = [&] {
    return on_one_rank([](const Matrix& block) {
      return estimated_multiplications(graph_of(*sent_to(block.structure(), host_queue())));
    });
  };
  const double* counted = known_.counted.if_made();
  const bool has_one_triangle = counts_as_hermitian(matrix_, options_.symmetry) ||
                                counts_as_complex_symmetric(matrix_, options_.symmetry);
  return (counted ? *counted : known_.estimated.get(search)) * (has_one_triangle ? 1 : 2) *
         (is_complex(matrix_.type()) ? 4 : 1);
}

double FactorForecast::seconds(double multiplications, FactorUses uses) const {
  const double share_left = known_.counted.if_made() ? 0.3 : 1;  // The ordering is most of the analysis.
  return share_left * model_.analysis() + uses.factorings * model_.factoring(multiplications) +
         uses.solves * model_.refined_solve(multiplications);
}

bool FactorForecast::takes_under(double budget, FactorUses uses) const {
  if (budget <= least_seconds(uses)) return false;
  if (!known_.counted.if_made()) {
    // The search may be a few times too high for a mesh, and says nothing for a graph that is like a tree.
    if (budget <= std::min(seconds(multiplications() / 3, uses), least_seconds(uses) + 2 * model_.analysis()))
      return false;
    known_.counted.get([&] {
      return on_one_rank(
          [&](const Matrix& block) { return counted_multiplications(block, factor_settings(options_)); });
    });
  }
  const double predicted = seconds(multiplications(), uses);
  log(Level::debug, "factors are predicted to take {:.2g} s, against {:.2g} s", predicted, budget);
  return predicted < budget;
}

}  // namespace spargo::detail
