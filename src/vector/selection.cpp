// A gather is a read through positions. A scatter first merges the values of repeated positions, so that it
// is a write through distinct ones, with no atomics and a fixed order of sums.

#include <spargo/selection.hpp>

#include "core/error.hpp"
#include "kernels/sort.hpp"
#include "vector/indices.hpp"
#include "vector/runs.hpp"

#include <bit>

namespace spargo {
namespace detail {

/// How values in the caller's order become one for each distinct position.
struct Merging {
  Array distinct;
  // The rest is empty where nothing repeats.
  Buffer<offset_t> order = {};  ///< Sorts them by position.
  std::vector<Buffer<offset_t>> levels =
      {};           ///< Runs to add up, each level among the sums of the one before.
  Array last = {};  ///< Where the last value for each position is.
};

namespace {

/// Whether some value of an ascending array is there more than `times` times.
bool repeats_over(const Array& sorted, offset_t times) {
  const offset_t pairs = sorted.size - times;
  return pairs > 0 && any(equal(slice(sorted, 0, pairs), slice(sorted, times, pairs)));
}

/// Where each run of equal values starts, and where the last ends. Runs are also cut at multiples of `piece`.
Buffer<offset_t> run_starts(const Array& sorted, offset_t piece) {
  const offset_t pairs = sorted.size - 1;
  const Array starts = evaluated(queue_of(sorted), less(-1, positions(pairs + 2)));
  const Term place = positions(pairs) + 1;
  evaluate(slice(starts, 1, pairs),
           not_equal(slice(sorted, 0, pairs), slice(sorted, 1, pairs)) + equal(place / piece * piece, place));
  return positions_where(queue_of(sorted), starts);
}

Buffer<offset_t> order_of(const Array& given, offset_t length) {
  // A key has 31 bits, and the host's sort wants about as many major keys as items.
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
  const int major_bits =
      std::min(30, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(given.size))));
  const offset_t unit = offset_t{1} << std::clamp(bits - major_bits, 0, 30);
  const auto keys = [&](const Term& value, offset_t limit) {
    return Keys{buffer_of<index_t>(evaluated(queue_of(given), convert(value, Type::i32))), limit};
  };
  return sorted_order(keys(given / unit, divide_up(length, unit)),
                      unit > 1 ? keys(given - given / unit * unit, unit) : Keys{});
}

Merging plan_merging(const Array& given, offset_t length) {
  const offset_t pairs = given.size - 1;
  if (pairs <= 0 || !any(combine(Op::less_equal, slice(given, 1, pairs), slice(given, 0, pairs))))
    return {given};
  Merging plan{{}, order_of(given, length)};
  const QueuePtr& queue = queue_of(given);
  Array sorted = gathered(given, plan.order);
  if (!repeats_over(sorted, 1)) return {given};

  const Buffer<offset_t> whole = run_starts(sorted, sorted.size);
  const Array ends = evaluated(queue, slice(as_array(whole), 1, whole.size() - 1) - 1);
  plan.last = evaluated(queue, at_positions(as_array(plan.order), ends));
  plan.distinct = evaluated(queue, at_positions(sorted, ends));
  // One thread adds up a run, so a long one is first cut into pieces.
  constexpr offset_t piece = 128;
  while (repeats_over(sorted, piece)) {
    const Buffer<offset_t>& starts = plan.levels.emplace_back(run_starts(sorted, piece));
    sorted = evaluated(queue, at_positions(sorted, slice(as_array(starts), 0, starts.size() - 1)));
  }
  plan.levels.push_back(plan.levels.empty() ? whole : run_starts(sorted, sorted.size));
  return plan;
}

}  // namespace

class Selected {
 public:
  Selected(const QueuePtr& queue, const Indices& given, offset_t length)
      : positions(as_array(copied_to<offset_t>(queue, given))), length(length) {
    if (length < 0) fail("a length cannot be negative, and this one is {}", length);
    if (const offset_t k = first_outside(positions, length); k >= 0)
      fail("the index at position {} is {}, but the vector has length {}", k, index_at(given, k), length);
  }

  void check_length(offset_t size) const {
    if (size != length) fail("the selection is for vectors of length {}, and this one has {}", length, size);
  }

  const Merging& merging() const {
    return merging_.get([&] { return plan_merging(positions, length); });
  }

  const Array positions;
  const offset_t length;

 private:
  Lazy<Merging> merging_;
};

Term gather(const Selected& selected, const Term& x) {
  selected.check_length(length_of(x));
  check_same_device(**x->queue, *queue_of(selected.positions));
  return at_positions(in_memory(x), selected.positions);
}

void scatter(const Array& target, const Selected& selected, const Term& values, Scatter how) {
  const QueuePtr& queue = queue_of(selected.positions);
  check_same_device(*queue_of(target), *queue);
  selected.check_length(target.size);
  const offset_t count = selected.positions.size;
  if (values->size != Node::uniform && values->size != count)
    fail("there are {} positions and {} values", count, values->size);

  const Merging& plan = selected.merging();
  Term merged = values;
  if (plan.order && how == Scatter::add) {
    const Type type = promoted({target.type}, {values->type, values->op == Op::constant});
    const bool uniform = values->size == Node::uniform;
    Array sums = uniform ? make_array(queue, type, count) : contiguous_on(queue, convert(values, type));
    if (uniform) evaluate(sums, values);
    for (const Buffer<offset_t>& runs : plan.levels)
      sums = summed_runs(sums, &runs == plan.levels.data() ? plan.order : Buffer<offset_t>(), runs);
    merged = sums;
  } else if (plan.order && values->size != Node::uniform) {
    merged = at_positions(in_memory(values), plan.last);
  }
  const Array places = at_positions(target, plan.distinct);
  evaluate(places, how == Scatter::add ? places + merged : merged);
}

}  // namespace detail

Selection::Selection(const Device& device, const Indices& positions, std::int64_t length)
    : inner_(std::make_shared<detail::Selected>(detail::Access::queue(device), positions, length)) {}

std::int64_t Selection::size() const { return inner_->positions.size; }
std::int64_t Selection::length() const { return inner_->length; }

}  // namespace spargo
