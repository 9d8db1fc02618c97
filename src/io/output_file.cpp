#include "io/output_file.hpp"

#include "core/error.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

namespace spargo::detail {

namespace fs = std::filesystem;

namespace {

/// A pipe, a device, or an open descriptor, whose file belongs to whoever opened it.
bool is_stream(const std::string& path) {
  std::error_code error;
  return fs::is_other(path, error) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code error;
  const fs::file_status existing = fs::status(path_, error);
  if (!is_stream(path_) && !fs::is_directory(existing)) {
    target_ = fs::exists(existing) ? fs::canonical(path_, error).string() : path_;  // A link stays a link.
    draft_.emplace(fmt::format("{}.{:08x}.part", target_, std::random_device()()));
  }
  const char* mode = path_.ends_with(".gz") ? "ab" : "abT";
  // Standard output may be a socket, which cannot be opened by name.
  file_ = path_ == "/dev/stdout" ? gzdopen(dup(STDOUT_FILENO), mode)
                                 : gzopen((draft_ ? draft_->path() : path_).c_str(), mode);
  if (!file_) fail_to_write();
  if (draft_ && fs::is_regular_file(existing)) fs::permissions(draft_->path(), existing.permissions(), error);
}

OutputFile::~OutputFile() {
  if (file_) gzclose(file_);
}

void OutputFile::check(const std::string& path) {
  // Opening a pipe and closing it would end its reader's input.
  if (!is_stream(path)) const OutputFile trial(path);
}

void OutputFile::write(std::string_view text) {
  if (gzfwrite(text.data(), 1, text.size(), file_) != text.size()) fail_to_write();
}

void OutputFile::commit() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) fail_to_write();
  if (draft_ && std::rename(draft_->path().c_str(), target_.c_str()) != 0) fail_to_write();
  draft_.reset();
}

void OutputFile::fail_to_write() const { fail("{}: cannot write it: {}", path_, std::strerror(errno)); }

}  // namespace spargo::detail
