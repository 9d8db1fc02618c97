#pragma once

#include "direct/gpu/elimination.hpp"

namespace spargo::detail {

/// How a caller's rows pass into a substitution, or out of it: the position of each, and the factor that it
/// takes on.
struct DeviceLink {
  Buffer<index_t> position;
  Buffer<double> factor;
  bool conjugates;
};

/// Some right-hand sides by position, and the steps of a solve on them. The steps conjugate nothing.
class DeviceSubstitution {
 public:
  /// For at most `substitution_width` columns, which are in double precision.
  DeviceSubstitution(const DevicePanels& factors, const Block& b, const DeviceLink& link);

  /// With L or with Uᵀ.
  void forward(int side);
  /// With D. With `conjugates`, the result is then conjugated.
  void divide(bool conjugates) const;
  /// With Lᵀ or with U.
  void backward(int side);
  void give(const Block& x, const DeviceLink& link) const;

 private:
  /// Gives x new memory with that many more rows, and gives the arguments that follow the job and the step.
  Arguments start_pass(int side, offset_t more_rows);
  void run(const Kernel& kernel, JobRun jobs, int step, const Arguments& others) const;

  const DevicePanels& factors_;
  const DeviceAnalysis& analysis_;
  const QueuePtr& queue_;
  int width_;
  bool is_one_launch_;
  Module& kernels_;
  Array given_, x_;  ///< The last pass read the first, and wrote the second.
  Buffer<int> next_job_;
  Buffer<int> largest_;  ///< Of each column, in single precision.
};

}  // namespace spargo::detail
