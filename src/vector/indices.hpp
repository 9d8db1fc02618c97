#pragma once

#include <spargo/indices.hpp>

#include "expression/program.hpp"

#include <string>

namespace spargo::detail {

/// An index that the target cannot hold becomes the nearest that it can.
void copy_indices(const Array& target, const Indices& given);

/// Contiguous, in their own type, and copied only where they lie elsewhere.
Array indices_on(const QueuePtr& queue, const Indices& given);

template <class T>
Buffer<T> copied_to(const QueuePtr& queue, const Indices& given) {
  Buffer<T> copy(queue, given.size());
  copy_indices(as_array(copy), given);
  return copy;
}

/// One of them as the caller gave it, for a message.
std::string index_at(const Indices& given, offset_t position);

/// The first position whose index is not from 0 up to, but not including, the limit; or -1.
inline offset_t first_outside(const Array& indices, offset_t limit) {
  return first_true(less(indices, 0) + combine(Op::greater_equal, indices, limit));
}

/// Positions that fit in 32 bits, as such.
Buffer<index_t> as_indices(const Buffer<offset_t>& positions);
/// For each number, its place in a permutation.
Buffer<index_t> inverse_order(const Buffer<index_t>& order);

}  // namespace spargo::detail
