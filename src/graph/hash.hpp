#pragma once

#include <cstdint>

namespace spargo::detail {

/// A fixed function that looks random, for sums that stand for sets and for choices that must be repeatable.
inline std::uint64_t scrambled(std::uint64_t number) {
  number = (number + 1) * 0x9e3779b97f4a7c15;
  number = (number ^ (number >> 29)) * 0xbf58476d1ce4e5b9;
  return number ^ (number >> 32);
}

}  // namespace spargo::detail
