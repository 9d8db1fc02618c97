#pragma once

// All that the core knows of other processes. spargo::mpi supplies the Ranks.

#include <spargo/detail/array.hpp>

#include "core/types.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace spargo::detail {

/// Processes that make the same calls in the same order.
class Ranks {
 public:
  virtual ~Ranks() = default;
  virtual int rank() const = 0;
  virtual int count() const = 0;
  /// Leaves each rank's bytes in `all`, in the order of the ranks. Only within `together`.
  virtual void gather(const void* own, std::size_t bytes, void* all) = 0;
  /// Where the work throws on any rank, this throws the same error on all. That takes one more message,
  /// unless the work `gathers` after all that can fail, or is a part of other such work.
  virtual void together(const std::function<void()>& work, bool gathers) = 0;
};

class Redistribution;

/// Where the entries of a split that the library has chosen lie for the caller.
struct SplitOrigin {
  std::vector<offset_t> entries;  ///< The caller's number for each of this rank's.
  std::shared_ptr<const Redistribution> moves;
};

/// Which rank holds which entries of a vector: each a run, in the order of the ranks.
class Split {
 public:
  Split(std::shared_ptr<Ranks> ranks, std::vector<offset_t> starts,
        std::optional<SplitOrigin> origin = std::nullopt)
      : ranks_(std::move(ranks)), starts_(std::move(starts)), origin_(std::move(origin)) {}

  const std::shared_ptr<Ranks>& ranks() const { return ranks_; }
  /// One more than there are ranks.
  const std::vector<offset_t>& starts() const { return starts_; }
  offset_t size_on(int rank) const { return starts_[rank + 1] - starts_[rank]; }
  offset_t first() const { return starts_[ranks_->rank()]; }
  offset_t size() const { return size_on(ranks_->rank()); }
  offset_t total() const { return starts_.back(); }
  int owner(offset_t entry) const;
  bool owns(offset_t entry) const { return entry >= first() && entry < first() + size(); }
  /// Null for one of the caller's.
  const SplitOrigin* origin() const { return origin_ ? &*origin_ : nullptr; }

 private:
  std::shared_ptr<Ranks> ranks_;
  std::vector<offset_t> starts_;
  std::optional<SplitOrigin> origin_;
};

/// A vector's length here, and how it goes on elsewhere.
struct Extent {
  Extent(offset_t own, SplitPtr among = nullptr) : size(own), split(std::move(among)) {}
  Extent(const SplitPtr& among) : Extent(among->size(), among) {}

  offset_t total() const { return split ? split->total() : size; }

  offset_t size;
  SplitPtr split;
};

// With a null split, each of these does what suits a process on its own.

bool same_split(const SplitPtr& a, const SplitPtr& b);
/// Throws unless they are the same, and so on every rank alike.
void check_same_split(const SplitPtr& a, const SplitPtr& b);
/// Whether one rank holds all.
bool is_whole(const SplitPtr& split);
/// Among the same ranks, each of which gives its own size.
Extent extent_like(const SplitPtr& split, offset_t size);

template <class Work>
auto together(const SplitPtr& split, const Work& work, bool gathers = false) {
  if (!split) return work();
  const std::shared_ptr<Ranks> ranks = split->ranks();
  if constexpr (std::is_void_v<decltype(work())>) {
    ranks->together(work, gathers);
  } else {
    std::optional<decltype(work())> result;
    ranks->together([&] { result.emplace(work()); }, gathers);
    return std::move(*result);
  }
}

template <class T>
std::vector<T> from_each_rank(const SplitPtr& split, const T& own) {
  std::vector<T> all(split ? split->ranks()->count() : 1, own);
  if (split) split->ranks()->gather(&own, sizeof(T), all.data());
  return all;
}

template <class T>
T most_over_ranks(const SplitPtr& split, T own) {
  return std::ranges::max(from_each_rank(split, own));
}

inline bool on_any_rank(const SplitPtr& split, bool own) {
  return most_over_ranks<char>(split, own ? 1 : 0) != 0;
}
/// Ends work whose result is kept, so that all ranks keep it or none does.
inline void meet(const SplitPtr& split) { on_any_rank(split, false); }
offset_t sum_over_ranks(const SplitPtr& split, offset_t own);
/// For a message: the number that the caller has for an entry. It is collective.
offset_t as_given(const SplitPtr& split, offset_t entry);
/// The text of the lowest rank whose own is not empty.
std::string first_text(const SplitPtr& split, const std::string& own);

}  // namespace spargo::detail
