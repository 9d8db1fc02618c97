#include "expression/totals.hpp"

#include "expression/functions.hpp"
#include "expression/transfer.hpp"

#include <cstring>

namespace spargo::detail {
namespace {

constexpr offset_t word = sizeof(std::int64_t), least_bytes = 4096;

template <class V>
V read(const std::byte* bytes, offset_t index) {
  V value;
  std::memcpy(&value, bytes + index * sizeof(V), sizeof(V));
  return value;
}

template <class V>
void write(std::byte* bytes, offset_t index, V value) {
  std::memcpy(bytes + index * sizeof(V), &value, sizeof(V));
}

}  // namespace

Totals::Totals(const QueuePtr& queue, std::shared_ptr<Ranks> ranks, offset_t bytes)
    : ranks_(std::move(ranks)),
      slots_(as_array(Buffer<std::int64_t>::zeros(queue, divide_up(std::max(bytes, least_bytes), word)))) {}

bool Totals::has_room(const SplitPtr& split, offset_t bytes) const {
  constexpr offset_t padding = 16;
  return split->ranks() == ranks_ && used_ + padding + bytes <= slots_.size * word;
}

Array Totals::take(Type type, offset_t count, int columns) {
  const auto item = static_cast<offset_t>(size_of(type));
  const offset_t first = divide_up(used_, item);
  used_ = divide_up((first + count * columns) * item, word) * word;
  return as_panel({slots_.memory, type, false, first, count * columns}, columns, Order::row_major);
}

std::vector<Statement> Totals::defer(const Statement& reduction) {
  const auto& [target, value, how, with_next] = reduction;
  const Term measured = how == Reduction::argmax ? abs(value) : value;
  const Reduction own = how == Reduction::argmax ? Reduction::max
                        : how == Reduction::mean ? Reduction::sum
                                                 : how;
  Part& part = parts_.emplace_back(
      Part{element(take(result_of(own, measured->type), 1, target.columns), 0), own, value->split});
  std::vector<Statement> statements = {{part.slot, measured, own}};
  Term result = part.slot;
  if (how == Reduction::mean) result = result / convert(value->split->total(), real_of(result->type));
  if (how == Reduction::argmax) {
    result = part.position = element(take(Type::i64, 1, 1), 0);
    statements.push_back({part.position, value, how});
  }
  results_.push_back({target, result});
  if (value->size == 0) statements.clear();
  return statements;
}

Array Totals::defer_sums(const SplitPtr& split, Type type, offset_t count, int columns) {
  return parts_.emplace_back(Part{take(type, count, columns), Reduction::sum, split}).slot;
}

// A rank with no entries has no part.
template <class V>
void Totals::merge(const Part& part, const std::byte* all, std::byte* merged) const {
  for (offset_t at = part.slot.offset; at < part.slot.offset + part.slot.size * part.slot.columns; ++at) {
    V total{}, squares[3] = {};
    bool is_first = true;
    for (int rank = 0; rank < ranks_->count(); ++rank) {
      if (part.split->size_on(rank) == 0) continue;
      const V next = read<V>(all + rank * used_, at);
      bool leads = std::exchange(is_first, false);
      if (part.reduction == Reduction::sum) total = dialect::add(total, next);
      if constexpr (!dialect::is_complex_value<V>) {
        if (part.reduction == Reduction::min) total = leads ? next : dialect::minimum(total, next);
        if (part.reduction == Reduction::max) {
          const V before = std::exchange(total, leads ? next : dialect::maximum(total, next));
          leads = leads || dialect::rank(total) > dialect::rank(before);
        }
      }
      if constexpr (std::is_floating_point_v<V>) {
        if (part.reduction == Reduction::norm2) {
          dialect::add_square(squares, next);
          total = dialect::norm_from_sums(squares);
        }
      }
      if (part.position.memory && leads)
        write(merged, part.position.offset,
              part.split->starts()[rank] + read<offset_t>(all + rank * used_, part.position.offset));
    }
    write(merged, at, total);
  }
}

void Totals::exchange() const {
  const Array used = slice(slots_, 0, used_ / word);
  std::vector<std::byte> own(used_), all(used_ * ranks_->count());
  download(used, own.data(), used.size);
  ranks_->gather(own.data(), own.size(), all.data());
  for (const Part& part : parts_)
    dialect::with_element_type(part.slot.type, [&]<class V>() { merge<V>(part, all.data(), own.data()); });
  upload(used, own.data(), used.size);
}

}  // namespace spargo::detail
