#include "ranks/numbering.hpp"

#include "core/error.hpp"
#include "vector/runs.hpp"

#include <bit>

namespace spargo::detail {

namespace {

/// A flag for each entry of the whole vector. With a poor numbering a rank deals with a good part of them,
/// and this is then far faster than sorting and searching.
class EntrySet {
 public:
  static bool pays(const Split& split, const List& entries) {
    return split.total() < 64 * std::ssize(entries);
  }

  EntrySet(const Split& split, const List& entries) : words_(split.total() / 64 + 1) {
    for (const offset_t entry : entries) words_[entry / 64].flags |= std::uint64_t{1} << entry % 64;
    for (std::size_t k = 1; k < words_.size(); ++k)
      words_[k].before = words_[k - 1].before + std::popcount(words_[k - 1].flags);
  }

  offset_t count_before(offset_t entry) const {
    const Word& word = words_[entry / 64];
    return word.before + std::popcount(word.flags & ((std::uint64_t{1} << entry % 64) - 1));
  }

  void list(List& entries) const {
    entries.clear();
    for (offset_t k = 0; k < std::ssize(words_); ++k)
      for (std::uint64_t left = words_[k].flags; left != 0; left &= left - 1)
        entries.push_back(64 * k + std::countr_zero(left));
  }

 private:
  struct Word {
    std::uint64_t flags = 0;
    offset_t before = 0;
  };
  std::vector<Word> words_;
};

}  // namespace

Numbering::Numbering(SplitPtr split, List wanted) : split_(std::move(split)), others_(std::move(wanted)) {
  const offset_t first = split_->first(), end = first + split_->size();
  std::erase_if(others_, [&](offset_t entry) { return entry >= first && entry < end; });
  if (EntrySet::pays(*split_, others_)) {
    EntrySet(*split_, others_).list(others_);
  } else {
    std::ranges::sort(others_);
    others_.erase(std::unique(others_.begin(), others_.end()), others_.end());
  }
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
  std::optional<EntrySet> flags;
  if (EntrySet::pays(*split_, entries)) flags.emplace(*split_, others_);
  for (offset_t& entry : entries)
    entry =
        (flags ? flags->count_before(entry) : std::ranges::lower_bound(others_, entry) - others_.begin()) +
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
