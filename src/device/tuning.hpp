#pragma once

#include <spargo/device.hpp>

#include <string_view>
#include <vector>

namespace spargo::detail {

/// A device's launch parameters. The defaults are safe anywhere.
struct Tuning {
  std::string_view family = "unknown GPU";

  // These two fix the order of sums, so they are constants of the family.
  int group_size = 256;     ///< Threads in a work-group: a power of two.
  int groups_per_unit = 4;  ///< Work-groups that a reduction keeps on each compute unit.

  // The others leave every result's bits alone, and may be measured.
  int map_group_size = 256;      ///< Of a pass with no reduction and no product.
  int map_bytes = 32;            ///< What a thread of such a pass has in flight, over all its arrays.
  int reduction_bytes = 64;      ///< The same, with a reduction.
  int parallel_work = 16384;     ///< The host wakes its threads for a pass of this many operations.
  int streaming_megabytes = 32;  ///< The host writes a result of this size past its caches.

  constexpr int half_group() const { return (group_size + 1) / 2; }
};

/// A member of Tuning that may be measured, and the values that it may take.
struct Knob {
  std::string_view name;
  int Tuning::*member;
  std::vector<int> choices;
};

/// What decides a device's entry.
struct Hardware {
  const DeviceInfo& info;
  bool is_host;
  int largest_group;
};

std::vector<Knob> knobs_for(const Hardware& hardware);
/// The entry of the device's family.
Tuning family_tuning(const Hardware& hardware);
/// The same, with what was stored for this device. A stored value that is not among its choices is ignored.
Tuning stored_tuning(const Hardware& hardware);
/// Throws where it cannot be written.
void store_tuning(const Hardware& hardware, const Tuning& tuning);

}  // namespace spargo::detail
