#pragma once

// The compiled kernels on disk.

#include "api/support.hpp"

#include <vector>

namespace spargo::api {

struct CacheUse {
  std::string folder;  ///< Empty where the cache is off.
  std::size_t kernels = 0;
  std::uintmax_t bytes = 0;
};

CacheUse cache_use();
void clear_cache();

/// False for the CPU.
bool compiles_kernels(const Device& device);
/// Compiles what solves with those matrices need; with none, for a few from the gallery.
void warm_cache(const Device& device, Precision precision, std::vector<std::string> matrices);

}  // namespace spargo::api
