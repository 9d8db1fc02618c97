#include "api/options_json.hpp"
#include "settings.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace spargo::cli {

Settings read_config(const std::string& path) {
  std::ifstream file(path);
  if (!file) api::fail("{}: cannot open it: {}", path, std::strerror(errno));
  try {
    return {api::JsonOptions(own_settings()).read(file)};
  } catch (const Error& error) {
    api::fail("{}: {}", path, error.what());
  }
}

}  // namespace spargo::cli
