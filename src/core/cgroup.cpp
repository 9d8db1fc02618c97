// Linux's control groups, versions 1 and 2: see cgroups(7).

#include "core/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <string>

namespace spargo::detail {
namespace {

/// The file's number at that place. A missing file, "max" and -1 all mean no limit.
double limit_in(const std::filesystem::path& file, int place = 0) {
  std::ifstream text(file);
  double number = 0;
  for (int k = 0; k <= place; ++k) text >> number;
  return text && number > 0 ? number : std::numeric_limits<double>::infinity();
}

void tighten(CgroupLimits& limits, const std::filesystem::path& group) {
  const auto take_quota = [&](double microseconds, double period) {
    if (period < std::numeric_limits<double>::infinity())
      limits.cores = std::min(limits.cores, microseconds / period);
  };
  take_quota(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1));
  take_quota(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us"));
  limits.bytes =
      std::min({limits.bytes, limit_in(group / "memory.max"), limit_in(group / "memory.limit_in_bytes")});
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is "number:controllers:path". Version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool has_limits = controllers.empty() || controllers == "memory" || controllers.starts_with("cpu");
    if (!has_limits) continue;
    // A container mounts its own group at the top, so the folders below that may be missing.
    std::filesystem::path group = root / "sys/fs/cgroup" / controllers;
    tighten(limits, group);
    for (const auto& part : std::filesystem::path(path).relative_path()) tighten(limits, group /= part);
  }
  return limits;
}

const CgroupLimits& cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("/");
  return limits;
}

}  // namespace spargo::detail
