#pragma once

#include <nlohmann/json.hpp>

#include <iostream>

namespace spargo::cli {

using Json = nlohmann::ordered_json;

/// A file's name may be any bytes, and JSON must be UTF-8.
inline void print(const Json& json) {
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace spargo::cli
