#include "device/cpu/simd.hpp"

#include "core/log.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

Simd best_level() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Simd::baseline;
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return wide ? Simd::avx512 : Simd::avx2;
#else
  return Simd::baseline;
#endif
}

}  // namespace

Simd simd_level() {
  static const Simd level = [] {
    const std::string named = environment("SPARGO_SIMD");
    for (const Simd cap : {Simd::baseline, Simd::avx2, Simd::avx512})
      if (named == to_string(cap)) return std::min(cap, best_level());
    if (!named.empty()) log(Level::warn, "SPARGO_SIMD is '{}', which is not baseline, avx2 or avx512", named);
    return best_level();
  }();
  return level;
}

std::string_view to_string(Simd level) {
  return level == Simd::avx512 ? "avx512" : level == Simd::avx2 ? "avx2" : "baseline";
}

}  // namespace spargo::detail
