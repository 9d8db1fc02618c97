#pragma once

namespace spargo::detail {

/// Launch shapes. They fix the order of sums, so each is a constant of the device.
struct Tuning {
  int group_size = 256;     ///< Threads in a work-group: a power of two.
  int groups_per_unit = 4;  ///< Work-groups that a reduction keeps on each compute unit.
  int loads_in_flight = 8;  ///< Independent loads that a thread of an expression aims for.

  /// See half_groups.kernel.
  constexpr int half_group() const { return (group_size + 1) / 2; }
};

/// For a device whose work-groups hold at most `largest_group` threads.
constexpr Tuning tuning_for(bool gpu, int largest_group) {
  Tuning tuning;
  if (!gpu) tuning.group_size = 64;
  while (tuning.group_size > largest_group) tuning.group_size /= 2;
  return tuning;
}

}  // namespace spargo::detail
