#pragma once

#include "ranks/lists.hpp"

namespace spargo::detail {

/// A rank's 32-bit numbers for the entries of a distributed vector that it deals with: its own and some
/// others, in their global order.
class Numbering {
 public:
  /// `wanted` is in any order, and may have repeats and own entries.
  Numbering(SplitPtr split, List wanted);

  const SplitPtr& split() const { return split_; }
  /// Ascending.
  const List& others() const { return others_; }
  /// How many of them come before the own entries.
  offset_t below() const { return below_; }
  offset_t above() const { return std::ssize(others_) - below_; }
  offset_t size() const { return split_->size() + std::ssize(others_); }

  /// For a vector that has that many entries in the place of each, on `split`.
  Numbering widened(offset_t times, SplitPtr split) const {
    return {std::move(split), detail::widened(others_, times)};
  }

  List global(List numbers) const;
  /// For each number in turn.
  List all_global() const { return global(counting(0, size())); }
  List local(List entries) const;
  /// The own entries, between the values for the others.
  Array around(const Array& own, const Array& of_others) const;

 private:
  SplitPtr split_;
  List others_;
  offset_t below_;
};

/// The positions of the integers that are not from `first` up to `first + count`.
Array positions_outside(const Array& integers, offset_t first, offset_t count);

struct Numbered {
  Numbering numbering;
  Buffer<index_t> numbers;
};

/// For global entries, of any integer type.
Numbered numbered(const SplitPtr& split, const Array& entries);
/// From one numbering to another that has all of those entries. It may be the buffer itself.
Buffer<index_t> renumbered(const Buffer<index_t>& numbers, const Numbering& from, const Numbering& to);

}  // namespace spargo::detail
