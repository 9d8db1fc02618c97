// An entry is a CRC-32 in 8 hexadecimal digits, the whole key, then the content. Holding the key means
// that two keys with one file name can never be mistaken for each other.

#include "device/disk_cache.hpp"

#include "core/log.hpp"

#include <fnmatch.h>
#include <zlib.h>

#include <fstream>
#include <random>
#include <sstream>

namespace spargo::detail {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t checksum_digits = 8;

std::string checksum(std::string_view text) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::string file_name(const std::string& key) {
  return fmt::format("{:016x}", std::hash<std::string>{}(key));
}

std::string prefix_of(Cached kind) { return kind == Cached::tuning ? "tuning-" : ""; }

/// Other processes see the old file or the new one, never a part.
bool replace_file(const fs::path& path, const std::string& content) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  std::random_device random;
  const fs::path draft = fmt::format("{}.{:08x}{:08x}.part", path.string(), random(), random());
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (file) fs::rename(draft, path, error);
  const bool written = file && !error;
  if (!written) fs::remove(draft, error);
  return written;
}

}  // namespace

fs::path cache_folder() {
  if (const auto named = environment("SPARGO_CACHE"); !named.empty()) return named == "off" ? "" : named;
  if (const auto cache = environment("XDG_CACHE_HOME"); !cache.empty()) return fs::path(cache) / "spargo";
  if (const auto home = environment("HOME"); !home.empty()) return fs::path(home) / ".cache/spargo";
  return {};
}

std::optional<std::string> read_cached(Cached kind, const std::string& key) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return std::nullopt;
  std::ostringstream content;
  content << std::ifstream(folder / (prefix_of(kind) + file_name(key)), std::ios::binary).rdbuf();
  const std::string entry = content.str();
  if (entry.size() <= checksum_digits + key.size()) return std::nullopt;
  const std::string_view body = std::string_view(entry).substr(checksum_digits);
  if (!body.starts_with(key) || !entry.starts_with(checksum(body))) return std::nullopt;
  return std::string(body.substr(key.size()));
}

bool write_cached(Cached kind, const std::string& key, const std::string& content) {
  const fs::path folder = cache_folder();
  if (folder.empty()) return false;
  const std::string body = key + content;
  const bool written = replace_file(folder / (prefix_of(kind) + file_name(key)), checksum(body) + body);
  if (!written) log(Level::info, "cannot write to the cache in {}", folder.string());
  return written;
}

std::vector<fs::path> cached_files(Cached kind) {
  std::string digits;
  for (int k = 0; k < 16; ++k) digits += "[0-9a-f]";
  const std::string whole = prefix_of(kind) + digits, draft = whole + "." + digits + ".part";
  std::vector<fs::path> files;
  if (!fs::exists(cache_folder())) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(cache_folder()))
    for (const std::string& pattern : {whole, draft})
      if (entry.is_regular_file() && fnmatch(pattern.c_str(), entry.path().filename().c_str(), 0) == 0)
        files.push_back(entry.path());
  return files;
}

void dump_source(std::string_view name, std::string_view extension, const std::string& source) {
  const fs::path folder = environment("SPARGO_DUMP");
  if (folder.empty()) return;
  const fs::path path = folder / fmt::format("{}-{}{}", name, file_name(source), extension);
  if (!replace_file(path, source)) log(Level::warn, "cannot write {}", path.string());
}

}  // namespace spargo::detail
