#pragma once

#include <filesystem>
#include <limits>

namespace spargo::detail {

/// What a container or a batch system allows a process. Infinity stands for no limit.
struct CgroupLimits {
  double cores = std::numeric_limits<double>::infinity();
  double bytes = std::numeric_limits<double>::infinity();
};

/// The tightest limits of this process's control groups and their parents, under a file system's root.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root);
/// Those of the real root, read once.
const CgroupLimits& cgroup_limits();

}  // namespace spargo::detail
