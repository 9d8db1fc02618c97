#include "batch/schedule.hpp"

#include <algorithm>

namespace spargo::detail {

void StepSchedule::add(int to, int from, int pivot, std::span<const Term> terms, int level) {
  steps_.push_back({to, from, pivot, level, terms_.size(), terms_.size() + terms.size()});
  terms_.insert(terms_.end(), terms.begin(), terms.end());
}

int StepSchedule::append_to(std::vector<int>& lists, bool by_levels) const {
  std::vector<Step> steps = steps_;
  if (by_levels) std::ranges::stable_sort(steps, {}, &Step::level);
  const int levels = by_levels && !steps.empty() ? steps.back().level + 1 : 1;
  const auto place = static_cast<int>(lists.size());
  const int first_step = place + levels + 2;

  lists.push_back(levels);
  for (int level = 0; level <= levels; ++level) {
    const auto first = std::ranges::partition_point(
        steps, [&](const Step& step) { return (by_levels ? step.level : 0) < level; });
    lists.push_back(first_step + 4 * static_cast<int>(first - steps.begin()));
  }
  int next_term = first_step + 4 * static_cast<int>(steps.size()) + 1;
  for (const Step& step : steps) {
    lists.insert(lists.end(), {next_term, step.to, step.from, step.pivot});
    next_term += 2 * static_cast<int>(step.end - step.first);
  }
  lists.push_back(next_term);
  for (const Step& step : steps)
    for (std::size_t k = step.first; k < step.end; ++k) lists.insert(lists.end(), {terms_[k].a, terms_[k].b});
  return place;
}

}  // namespace spargo::detail
