#include "device/split.hpp"

#include "core/error.hpp"

#include <numeric>

namespace spargo::detail {

int Split::owner(offset_t entry) const {
  return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), entry) - starts_.begin()) - 1;
}

bool same_split(const SplitPtr& a, const SplitPtr& b) {
  return a == b || (a && b && a->ranks() == b->ranks() && a->starts() == b->starts());
}

void check_same_split(const SplitPtr& a, const SplitPtr& b) {
  if (same_split(a, b)) return;
  if (!a || !b)
    fail("one operand is distributed over ranks and the other is not; mpi::local gives a rank's own entries");
  if (a->ranks() != b->ranks()) fail("the operands are distributed over different communicators");
  if (a->total() != b->total()) fail("the distributed lengths differ: {} and {}", a->total(), b->total());
  int rank = 0;
  while (a->size_on(rank) == b->size_on(rank)) ++rank;
  fail("the operands have different partitions: rank {} holds {} entries of one and {} of the other", rank,
       a->size_on(rank), b->size_on(rank));
}

bool is_whole(const SplitPtr& split) {
  return !split || split->total() == 0 || split->size_on(split->owner(0)) == split->total();
}

Extent extent_like(const SplitPtr& split, offset_t size) {
  if (!split) return size;
  std::vector<offset_t> starts = from_each_rank(split, size);
  starts.insert(starts.begin(), 0);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return {size, std::make_shared<Split>(split->ranks(), std::move(starts))};
}

offset_t sum_over_ranks(const SplitPtr& split, offset_t own) {
  const std::vector<offset_t> all = from_each_rank(split, own);
  return std::accumulate(all.begin(), all.end(), offset_t{0});
}

offset_t as_given(const SplitPtr& split, offset_t entry) {
  if (!split || !split->origin()) return entry;
  return most_over_ranks(split, split->owns(entry) ? split->origin()->entries[entry - split->first()] : -1);
}

std::string first_text(const SplitPtr& split, const std::string& own) {
  const std::vector<std::size_t> sizes = from_each_rank(split, own.size());
  const auto first = std::ranges::find_if(sizes, [](std::size_t size) { return size > 0; });
  if (!split || first == sizes.end()) return own;
  std::string padded = own, all(*first * sizes.size(), ' ');
  padded.resize(*first);
  split->ranks()->gather(padded.data(), *first, all.data());
  return all.substr((first - sizes.begin()) * *first, *first);
}

}  // namespace spargo::detail
