#include "batch/shared_factors.hpp"

#include <queue>

namespace spargo::detail {

using StepTerms = std::vector<StepSchedule::Term>;

SharedFactors::SharedFactors(const GraphView& pattern, std::vector<index_t> row_at,
                             std::vector<index_t> column_at, Fill fill)
    : row_at_(std::move(row_at)),
      column_at_(std::move(column_at)),
      source_(row_at_.size(), StepSchedule::none),
      terms_(row_at_.size()),
      is_present_(row_at_.size()) {
  const std::vector<index_t> position_of_column = inverse_permutation(column_at_);
  for (index_t k = 0; k < pattern.vertices(); ++k) add_row(pattern, k, position_of_column, fill);
}

// Doolittle's form: entry (k, j) is that of A less the products of L's row k and U's column j. An entry of L
// adds a term to those of the later positions in its pivot's row of U.
void SharedFactors::add_row(const GraphView& pattern, index_t k, std::span<const index_t> position_of_column,
                            Fill fill) {
  std::priority_queue<index_t, std::vector<index_t>, std::greater<>> waiting;
  const auto make_present = [&](index_t j) {
    if (!is_present_[j]) waiting.push(j);
    is_present_[j] = true;
  };
  make_present(k);
  for (offset_t entry = pattern.start[row_at_[k]]; entry < pattern.start[row_at_[k] + 1]; ++entry) {
    const index_t j = position_of_column[pattern.target[entry]];
    if (fill == Fill::diagonal && j != k) continue;
    make_present(j);
    source_[j] = static_cast<int>(entry);
  }

  while (!waiting.empty()) {
    const index_t j = waiting.top();
    waiting.pop();
    const int own = entries();
    const int pivot = j < k ? diagonal_[j] : j == k ? StepSchedule::is_pivot : StepSchedule::none;
    int level = j < k ? level_[pivot] + 1 : 0;
    for (const auto [a, b] : terms_[j]) level = std::max({level, level_[a] + 1, level_[b] + 1});
    factoring_.add(own, std::exchange(source_[j], StepSchedule::none), pivot, terms_[j], level);
    position_.push_back(j);
    level_.push_back(level);
    terms_[j].clear();
    is_present_[j] = false;

    if (j == k) diagonal_.push_back(own);
    if (j >= k) continue;
    for (int in_upper = pivot + 1; in_upper < start_[j + 1]; ++in_upper) {
      const index_t later = position_[in_upper];
      if (fill == Fill::complete) make_present(later);
      if (is_present_[later]) terms_[later].push_back({own, in_upper});
    }
  }
  start_.push_back(entries());
}

// The transpose is Uᵀ Lᵀ, so there the first substitution divides.
std::pair<StepSchedule, StepSchedule> SharedFactors::substitutions(bool is_transposed) const {
  const auto rows = static_cast<index_t>(row_at_.size());
  const std::vector<index_t>& equation = is_transposed ? column_at_ : row_at_;
  const std::vector<index_t>& unknown = is_transposed ? row_at_ : column_at_;
  std::vector<StepTerms> earlier(rows), later(rows);
  for (index_t k = 0; k < rows; ++k) {
    for (int entry = start_[k]; entry < start_[k + 1]; ++entry) {
      const auto [i, j] = is_transposed ? std::pair(position_[entry], k) : std::pair(k, position_[entry]);
      if (i != j) (j < i ? earlier : later)[i].push_back({entry, unknown[j]});
    }
  }

  std::pair<StepSchedule, StepSchedule> both;
  std::vector<int> level(rows);
  const auto add = [&](StepSchedule& schedule, index_t k, index_t from, bool divides,
                       const StepTerms& terms) {
    int& own = level[unknown[k]] = 0;
    for (const StepSchedule::Term& term : terms) own = std::max(own, level[term.b] + 1);
    schedule.add(unknown[k], from, divides ? diagonal_[k] : StepSchedule::none, terms, own);
  };
  for (index_t k = 0; k < rows; ++k) add(both.first, k, equation[k], is_transposed, earlier[k]);
  for (index_t k = rows - 1; k >= 0; --k) add(both.second, k, unknown[k], !is_transposed, later[k]);
  return both;
}

std::vector<int> SharedFactors::pivots(bool is_transposed) const {
  std::vector<int> entry_of(row_at_.size());
  for (std::size_t k = 0; k < row_at_.size(); ++k)
    entry_of[is_transposed ? column_at_[k] : row_at_[k]] = diagonal_[k];
  return entry_of;
}

StepSchedule product_schedule(const GraphView& pattern, bool is_transposed) {
  std::vector<StepTerms> terms(pattern.vertices());
  for (index_t i = 0; i < pattern.vertices(); ++i) {
    for (auto entry = static_cast<int>(pattern.start[i]); entry < pattern.start[i + 1]; ++entry) {
      const index_t j = pattern.target[entry];
      terms[is_transposed ? j : i].push_back({entry, is_transposed ? i : j});
    }
  }
  StepSchedule product;
  for (index_t i = 0; i < pattern.vertices(); ++i) product.add(i, i, StepSchedule::none, terms[i], 0);
  return product;
}

}  // namespace spargo::detail
