#pragma once

// Compiled kernels and measured tunings on disk. Reading and writing never throw: a damaged, full or
// read-only cache only costs time.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spargo::detail {

enum class Cached { kernel, tuning };

/// Empty where there is no cache.
std::filesystem::path cache_folder();

std::optional<std::string> read_cached(Cached kind, const std::string& key);
/// Whether it was written.
bool write_cached(Cached kind, const std::string& key, const std::string& content);
/// The entries of that kind and their unfinished drafts, and nothing else that the folder may hold.
std::vector<std::filesystem::path> cached_files(Cached kind);

/// Writes the source into the folder that SPARGO_DUMP names, if it names one.
void dump_source(std::string_view name, std::string_view extension, const std::string& source);

}  // namespace spargo::detail
