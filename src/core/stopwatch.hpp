#pragma once

#include <chrono>
#include <string>

namespace spargo::detail {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// To three digits, with its unit.
std::string duration(double seconds);

}  // namespace spargo::detail
