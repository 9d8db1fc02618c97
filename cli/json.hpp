#pragma once

#include <nlohmann/json.hpp>

#include <iostream>

namespace spargo::cli {

using Json = nlohmann::ordered_json;

/// A file's name may be any bytes, and JSON must be UTF-8.
inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

inline std::string as_utf8(std::string_view bytes) { return Json::parse(text_of(bytes)).get<std::string>(); }

inline void print(const Json& json, std::ostream& out = std::cout) { out << text_of(json) << '\n'; }

}  // namespace spargo::cli
