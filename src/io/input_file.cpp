#include "io/input_file.hpp"

#include "core/error.hpp"

#include <sys/mman.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

namespace spargo::detail {

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) fail("{}: cannot open it: {}", path_, std::strerror(errno));
  std::error_code unknown;
  if (const auto size = std::filesystem::file_size(path_, unknown); !unknown)
    size_ = static_cast<offset_t>(size);
  gzbuffer(file_.get(), 1 << 17);
  char first[8];
  start_.assign(first, read(first, sizeof first));
}

std::size_t InputFile::read(char* target, std::size_t wanted) {
  const std::size_t known = start_.copy(target, wanted, start_used_);
  start_used_ += known;
  if (!error_.empty()) return known;
  const int got = gzread(file_.get(), target + known, static_cast<unsigned>(wanted - known));
  int status = Z_OK;
  const char* why = gzerror(file_.get(), &status);
  const std::size_t count = known + std::max(got, 0);
  if (status == Z_ERRNO) {
    error_ = fmt::format("cannot read it: {}", std::strerror(errno));
  } else if (status == Z_BUF_ERROR) {
    // zlib sees this while it reads ahead, and still has the bytes before it to give.
    if (count < wanted) error_ = "the gzip data is truncated; fetch or compress the file again";
  } else if (status != Z_OK) {
    error_ = fmt::format("the gzip data is damaged ({})", std::strrchr(why, ':') + 2);
  }
  return count;
}

void InputFile::share_among(const SplitPtr& ranks) {
  if (!ranks || ranks->ranks()->count() == 1) return;
  using Mark = std::array<std::size_t, 2>;
  const Mark own = {gzdirect(file_.get()) ? static_cast<std::size_t>(size_) : 0,
                    std::hash<std::string>()(start_)};
  const std::vector<Mark> all = from_each_rank(ranks, own);
  if (own[0] == 0 || std::ranges::count(all, own) < std::ssize(all)) return;

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "rb"), std::fclose);
  void* bytes = file ? mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0) : MAP_FAILED;
  if (bytes == MAP_FAILED) fail("{}: cannot map it into memory: {}", path_, std::strerror(errno));
  mapping_.reset(static_cast<const char*>(bytes),
                 [bytes, size = size_](const char*) { munmap(bytes, size); });
  readers_ = ranks;
}

std::string_view InputFile::whole() {
  if (readers_) return mapped();
  constexpr std::size_t step = std::size_t{1} << 20;
  std::string& bytes = content_;
  bytes.reserve(size_ + step);
  for (std::size_t got = step; got == step;) {
    const std::size_t held = bytes.size();
    bytes.resize(held + step);
    got = read(&bytes[held], step);
    bytes.resize(held + got);
  }
  if (!error_.empty()) fail("{}: {}", path_, error_);
  return bytes;
}

}  // namespace spargo::detail
