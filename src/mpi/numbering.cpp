#include "mpi/numbering.hpp"

#include "core/error.hpp"
#include "vector/runs.hpp"

namespace spargo::detail {

Numbering::Numbering(SplitPtr split, List wanted) : split_(std::move(split)), others_(std::move(wanted)) {
  const offset_t first = split_->first(), end = first + split_->size();
  std::erase_if(others_, [&](offset_t entry) { return entry >= first && entry < end; });
  std::ranges::sort(others_);
  others_.erase(std::unique(others_.begin(), others_.end()), others_.end());
  others_.shrink_to_fit();
  below_ = std::ranges::lower_bound(others_, first) - others_.begin();
  if (size() > largest_index)
    fail("a rank's own columns and those of others that it reads are {}, past the limit of {}", size(),
         largest_index);
}

List Numbering::global(List numbers) const {
  const offset_t first = split_->first(), own = split_->size();
  for (offset_t& k : numbers)
    k = k < below_ ? others_[k] : k < below_ + own ? first + k - below_ : others_[k - own];
  return numbers;
}

List Numbering::local(List entries) const {
  const offset_t first = split_->first(), own = split_->size();
  for (offset_t& entry : entries)
    entry = std::ranges::lower_bound(others_, entry) - others_.begin() +
            std::clamp<offset_t>(entry - first, 0, own);
  return entries;
}

Array Numbering::around(const Array& own, const Array& of_others) const {
  return between(slice(of_others, 0, below_), own_part(own), slice(of_others, below_, above()));
}

Array positions_outside(const Array& integers, offset_t first, offset_t count) {
  const Term wide = convert(integers, Type::i64);
  return as_array(positions_where(queue_of(integers), less(wide, first) + less(first + count - 1, wide)));
}

Numbered numbered(const SplitPtr& split, const Array& entries) {
  const QueuePtr& queue = queue_of(entries);
  const Array outside = positions_outside(entries, split->first(), split->size());
  const List others = to_list(at_positions(entries, outside));
  Numbering numbering(split, others);
  const Array numbers = evaluated(
      queue, convert(convert(entries, Type::i64) + (numbering.below() - split->first()), Type::i32));
  evaluate(at_positions(numbers, outside), on_device(queue, numbering.local(others)));
  return {std::move(numbering), buffer_of<index_t>(numbers)};
}

Buffer<index_t> renumbered(const Buffer<index_t>& numbers, const Numbering& from, const Numbering& to) {
  if (from.others() == to.others()) return numbers;
  const QueuePtr& queue = numbers.queue();
  const Array own = evaluated(queue, convert(positions(from.split()->size()) + to.below(), Type::i32));
  const Array map = from.around(own, on_device(queue, to.local(from.others())));
  return buffer_of<index_t>(evaluated(queue, at_positions(map, as_array(numbers))));
}

}  // namespace spargo::detail
