#pragma once

#include "expression/term.hpp"

namespace spargo::detail {

/// Takes contiguous values in `order`, and adds up each run of them from repeats[k] to repeats[k + 1]. With
/// no order they are taken as they are, and with no repeats each is its own run.
Array summed_runs(const Array& values, const Buffer<offset_t>& order, const Buffer<offset_t>& repeats);

/// values[order[0]], values[order[1]], …
inline Array gathered(const Array& values, const Buffer<offset_t>& order) {
  return summed_runs(values, order, {});
}

/// The positions at which the value is not zero, ascending.
Buffer<offset_t> positions_where(const QueuePtr& queue, const Term& truth);

}  // namespace spargo::detail
