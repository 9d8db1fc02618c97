#pragma once

// A loop is written once in plain C++, compiled for each instruction set, and chosen at run time.
// Its sums have a fixed shape and its fma is explicit, so every set gives the same bits.

#include <string_view>

namespace spargo::detail {

enum class Simd { baseline, avx2, avx512 };

/// The best that the processor has, or a lower one that SPARGO_SIMD names.
Simd simd_level();
std::string_view to_string(Simd level);

template <auto loop>
struct Vectorised;

template <class Result, class... Args, Result (*loop)(Args...)>
struct Vectorised<loop> {
  [[gnu::flatten]] static Result baseline(Args... args) { return loop(args...); }
#ifdef __x86_64__
  [[gnu::flatten, gnu::target("avx2,fma")]] static Result avx2(Args... args) { return loop(args...); }
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,avx2,fma")]] static Result avx512(
      Args... args) {
    return loop(args...);
  }
#endif
};

/// `loop`, as compiled for this processor.
template <auto loop>
auto vectorised() {
#ifdef __x86_64__
  if (simd_level() == Simd::avx512) return &Vectorised<loop>::avx512;
  if (simd_level() == Simd::avx2) return &Vectorised<loop>::avx2;
#endif
  return &Vectorised<loop>::baseline;
}

}  // namespace spargo::detail
