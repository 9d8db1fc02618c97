#pragma once

// Compiled kernels on disk. Nothing here throws: a damaged, full or read-only cache only costs time.

#include <optional>
#include <string>
#include <string_view>

namespace spargo::detail {

std::optional<std::string> read_cached(const std::string& key);
void write_cached(const std::string& key, const std::string& binary);

/// Writes the source into the folder that SPARGO_DUMP names, if it names one.
void dump_source(std::string_view name, std::string_view extension, const std::string& source);

}  // namespace spargo::detail
