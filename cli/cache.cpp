#include "api/cache.hpp"

#include "commands.hpp"
#include "json.hpp"

namespace spargo::cli {

void show_cache(bool json) {
  const api::CacheUse use = api::cache_use();
  const bool is_off = use.folder.empty();
  if (json) {
    print({{"folder", is_off ? Json() : Json(use.folder)}, {"kernels", use.kernels}, {"bytes", use.bytes}});
  } else if (is_off) {
    std::cout << "the cache is off\n";
  } else {
    std::cout << fmt::format("{}: {} kernels, {:.1f} MB\n", use.folder, use.kernels,
                             static_cast<double>(use.bytes) / 1e6);
  }
}

void warm_cache(const std::string& name, const std::string& precision, std::vector<std::string> matrices) {
  const Device device(name);
  api::warm_cache(device, api::parse_precision(precision), std::move(matrices));
  if (!api::compiles_kernels(device)) std::cerr << "the CPU needs no compiled kernels\n";
}

}  // namespace spargo::cli
