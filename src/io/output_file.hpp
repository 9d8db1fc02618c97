#pragma once

#include "io/draft.hpp"

#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

namespace spargo::detail {

/// A file that takes its name only when it is complete. Gzipped where the name ends in ".gz".
/// A pipe, a device or /dev/stdout is appended to directly.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  /// Removes what was written, unless commit succeeded.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Throws now if the file could not be made later. It leaves nothing behind.
  static void check(const std::string& path);

  void write(std::string_view text);
  void commit();

 private:
  [[noreturn]] void fail_to_write() const;

  std::string path_, target_;
  std::optional<Draft> draft_;
  gzFile_s* file_ = nullptr;
};

}  // namespace spargo::detail
