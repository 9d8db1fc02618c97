#pragma once

#include "device/cuda/api.hpp"

#include <string>
#include <vector>

namespace spargo::detail::cuda {

/// Compiles CUDA source for one architecture. It needs no GPU.
class Compiler {
 public:
  /// Finds an NVRTC that knows `architecture` (90 for sm_90) and whose output a driver of that major
  /// version loads. Throws an Error that says what was tried.
  Compiler(int architecture, int driver_major);

  const std::string& identity() const { return identity_; }
  /// A cubin, or PTX for a GPU that is newer than NVRTC.
  std::string compile(const std::string& source) const;

 private:
  void open(const std::string& library, int architecture, int driver_major);

  NvrtcApi api_;
  bool cubin_ = true;
  std::vector<std::string> options_;
  std::string identity_;
};

}  // namespace spargo::detail::cuda
