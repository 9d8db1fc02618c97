#pragma once

#include "device/split.hpp"

#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

namespace spargo::detail {

/// The bytes of a file or a pipe, gzipped or not.
class InputFile {
 public:
  explicit InputFile(std::string path);

  const std::string& path() const { return path_; }
  /// As it is stored; 0 for a pipe.
  offset_t size() const { return size_; }
  /// The first few bytes, which tell the format. They are still to be read.
  std::string_view start() const { return start_; }

  /// Gives fewer bytes than were wanted only at the end, or after an error.
  std::size_t read(char* target, std::size_t wanted);
  /// Why reading stopped early, or nothing.
  const std::string& error() const { return error_; }
  /// All of it, where none has been read yet. It lasts as long as this does. Throws after an error.
  std::string_view whole();

  /// It is collective, unless `ranks` is null. Where all of them have the same uncompressed file, it is
  /// mapped into memory, and a rank then reads only the bytes of `mapped` that it looks at.
  void share_among(const SplitPtr& ranks);
  /// Null unless it is shared.
  const SplitPtr& readers() const { return readers_; }
  std::string_view mapped() const { return {mapping_.get(), static_cast<std::size_t>(size_)}; }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  offset_t size_ = 0;
  std::string start_, error_;
  std::size_t start_used_ = 0;
  std::string content_;
  SplitPtr readers_;
  std::shared_ptr<const char> mapping_;
};

}  // namespace spargo::detail
