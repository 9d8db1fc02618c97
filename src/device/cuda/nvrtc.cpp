#include "device/cuda/nvrtc.hpp"

#include "core/log.hpp"
#include "device/shared_library.hpp"

#include <algorithm>
#include <memory>

namespace spargo::detail::cuda {
namespace {

std::vector<std::string> candidates() {
  if (const std::string named = environment("SPARGO_NVRTC"); !named.empty()) return {named};
  return {"libnvrtc.so.13", "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so"};
}

void check(int status) {
  if (status != 0) fail("NVRTC failed with status {}", status);
}

}  // namespace

Compiler::Compiler(int architecture, int driver_major) {
  std::string tried;
  for (const std::string& library : candidates()) {
    try {
      open(library, architecture, driver_major);
      return;
    } catch (const Error& error) {
      tried += fmt::format("{}{}", tried.empty() ? "" : "; ", error.what());
    }
  }
  fail("no usable NVRTC was found; install NVRTC 12 or 13, or give its path in SPARGO_NVRTC ({})", tried);
}

void Compiler::open(const std::string& library, int architecture, int driver_major) {
  const SharedLibrary nvrtc(library);
#define SPARGO_FIND(name, symbol, parameters) nvrtc.find(api_.name, #symbol);
  SPARGO_NVRTC(SPARGO_FIND)
#undef SPARGO_FIND
  int major = 0, minor = 0, count = 0;
  check(api_.nvrtcVersion(&major, &minor));
  if (major > driver_major) fail("{} is newer than the driver, which runs CUDA {}", library, driver_major);
  // NVRTC opens this by name, and the wheel of 13.0 does not tell the loader where it lies.
  nvrtc.load_neighbour(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  check(api_.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(api_.nvrtcGetSupportedArchs(known.data()));
  const auto newer = std::upper_bound(known.begin(), known.end(), architecture);
  if (newer == known.begin()) fail("{} does not know sm_{}", library, architecture);

  const int target = newer[-1];
  cubin_ = target == architecture;
  options_ = {fmt::format("--gpu-architecture={}_{}", cubin_ ? "sm" : "compute", target), "--fmad=false",
              "--disable-warnings"};
  if (major > 12 || minor >= 4) options_.emplace_back("--minimal");  // It parses fewer declarations.
  identity_ = fmt::format("nvrtc {}.{} {} {}", major, minor, options_[0], options_[1]);
}

std::string Compiler::compile(const std::string& source) const {
  _nvrtcProgram* program = nullptr;
  check(api_.nvrtcCreateProgram(&program, source.c_str(), "spargo.cu", 0, nullptr, nullptr));
  const std::unique_ptr<_nvrtcProgram*, int (*)(_nvrtcProgram**)> owner(&program, api_.nvrtcDestroyProgram);
  const auto fetch = [&](auto get_size, auto get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };
  std::vector<const char*> options;
  options.reserve(options_.size());
  for (const std::string& option : options_) options.push_back(option.c_str());
  if (api_.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) != 0)
    fail("NVRTC could not compile a kernel: {}",
         fetch(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog).c_str());
  return cubin_ ? fetch(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN)
                : fetch(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
}

}  // namespace spargo::detail::cuda
