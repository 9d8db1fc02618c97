// The rates were fitted to systems from meshes with 3,000 to 500,000 rows, on two cores of an AMD EPYC and on
// an NVIDIA H100. Only the ratios within a family matter.

#include "solver/cost_model.hpp"

#include "solver/registry.hpp"
#include "sparse/renumbering.hpp"

#include <cmath>

namespace spargo::detail {

struct CostModel::Rates {
  /// The second is for work that fits the last cache.
  double per_byte, per_cached_byte, per_pass;
  double multigrid_at_least, multigrid_per_row, multigrid_per_entry;
  double incomplete_at_least, incomplete_per_entry;
  /// For a pair of triangular solves. A GPU waits for each level of the elimination tree.
  double passes_of_substitution;
  /// The analysis takes at_least + per_size × size^exponent. Many threads gain more on a larger graph.
  double analysis_at_least, analysis_per_size, analysis_exponent;
  double per_factor_byte, per_multiplication;
  double share_in_panel;
};

CostModel::CostModel(const SparseOperator& matrix)
    : type_(matrix.type()),
      rows_(static_cast<double>(matrix.height().total())),
      entries_(static_cast<double>(matrix.entries())),
      product_(Work::of_product(matrix)),
      is_host_(matrix.queue()->context().is_host()) {
  static constexpr Rates cpu{.per_byte = 1 / 25e9,
                             .per_cached_byte = 1 / 48e9,
                             .per_pass = 2e-6,
                             .multigrid_at_least = 1e-3,
                             .multigrid_per_row = 300e-9,
                             .multigrid_per_entry = 60e-9,
                             .incomplete_at_least = 2e-4,
                             .incomplete_per_entry = 40e-9,
                             .passes_of_substitution = 10,
                             .analysis_at_least = 2e-4,
                             .analysis_per_size = 85e-9,
                             .analysis_exponent = 1,
                             .per_factor_byte = 1.1e-9,
                             .per_multiplication = 1 / 70e9,
                             .share_in_panel = 0.4};
  static constexpr Rates gpu{.per_byte = 1 / 2.5e12,
                             .per_cached_byte = 1 / 3e12,
                             .per_pass = 3.7e-6,
                             .multigrid_at_least = 5.5e-3,
                             .multigrid_per_row = 0,
                             .multigrid_per_entry = 1.3e-9,
                             .incomplete_at_least = 2e-3,
                             .incomplete_per_entry = 1e-9,
                             .passes_of_substitution = 100,
                             .analysis_at_least = 5e-3,
                             .analysis_per_size = 1.5e-6,
                             .analysis_exponent = 0.75,
                             .per_factor_byte = 25e-12,
                             .per_multiplication = 1 / 18e12,
                             .share_in_panel = 0.15};
  rates_ = is_host_ ? &cpu : &gpu;
  if (const SplitPtr split = matrix.height().split; !is_whole(split)) {
    offset_t most = 0;
    for (int rank = 0; rank < split->ranks()->count(); ++rank) most = std::max(most, split->size_on(rank));
    ranks_ = rows_ / static_cast<double>(most);
  }
  const auto* whole = dynamic_cast<const Matrix*>(&matrix);
  keeps_numbering_ = !whole || is_past_renumbering(*whole);
  // Diagonals need no indices, and a symmetric matrix only half of them.
  if (whole && whole->structure()->has_few_diagonals())
    product_.bytes =
        Work::of_product(type_, whole->rows(), 0).bytes + static_cast<double>(whole->packed().bytes_read());
}

double CostModel::seconds(Work work) const {
  constexpr double cache_bytes = 28e6;
  const double bytes_of_rank = work.bytes / ranks_, rounds_of_messages = 1 + std::log2(ranks_);
  return bytes_of_rank * (work.bytes < cache_bytes ? rates_->per_cached_byte : rates_->per_byte) +
         work.passes * rates_->per_pass * rounds_of_messages;
}

Work CostModel::expected_work(Precond precond) const {
  const double indexed = Work::of_product(type_, std::llround(rows_), std::llround(entries_)).bytes;
  switch (precond) {
    case Precond::none:
    case Precond::jacobi: return {};
    case Precond::amg:
    case Precond::schur: return {4 * indexed, 45};
    case Precond::ams: return {7 * indexed, 55};
    default: return {2 * indexed, rates_->passes_of_substitution};
  }
}

double CostModel::iteration(Method method, Work of_preconditioner) const {
  const IterationCounts counts = kind_of(method).iteration;
  const Work vectors{counts.vectors * rows_ * static_cast<double>(size_of(type_)), counts.passes};
  return seconds(counts.products * (product_ + of_preconditioner) + vectors);
}

// A panel reads the matrices once, but its vectors may leave the cache that holds those of one column.
bool CostModel::panel_pays(Method method, Work of_preconditioner, int columns) const {
  constexpr double small_bytes = 8e6;
  const IterationCounts counts = kind_of(method).iteration;
  const double vector_bytes = counts.vectors * rows_ * static_cast<double>(size_of(type_));
  return !is_host_ || vector_bytes * columns < small_bytes ||
         counts.products * (product_ + of_preconditioner).bytes > 2 * vector_bytes;
}

double CostModel::share_in_panel() const { return rates_->share_in_panel; }

double CostModel::set_up(Precond precond) const {
  switch (precond) {
    case Precond::none: return 0;
    case Precond::jacobi: return (keeps_numbering_ ? 3 : 40) * seconds(product_);
    case Precond::amg:
    case Precond::schur:
    case Precond::ams:  // Long rows come in blocks.
      return rates_->multigrid_at_least + rates_->multigrid_per_row * rows_ / ranks_ +
             rates_->multigrid_per_entry * std::min(entries_, 20 * rows_ + entries_ / 4) / ranks_;
    default: return rates_->incomplete_at_least + rates_->incomplete_per_entry * entries_ / ranks_;
  }
}

double CostModel::analysis() const {
  return rates_->analysis_at_least +
         rates_->analysis_per_size * std::pow(entries_ + 10 * rows_, rates_->analysis_exponent);
}

// This holds to a third for meshes in two and three dimensions.
double CostModel::entries_of_factors(double multiplications) const {
  return std::max(0.55 * std::sqrt(multiplications / (is_complex(type_) ? 4 : 1) * rows_), entries_ / 2);
}

double CostModel::bytes_of_factors(double multiplications) const {
  return entries_of_factors(multiplications) * static_cast<double>(size_of(type_));
}

double CostModel::factoring(double multiplications) const {
  return rates_->per_factor_byte * bytes_of_factors(multiplications) +
         rates_->per_multiplication * multiplications;
}

Work CostModel::substitution(double multiplications) const {
  return {2 * ranks_ * bytes_of_factors(multiplications), rates_->passes_of_substitution};
}

double CostModel::refined_solve(double multiplications) const {
  return 2 * seconds(substitution(multiplications) + 3 * product_);
}

}  // namespace spargo::detail
