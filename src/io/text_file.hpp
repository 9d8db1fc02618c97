#pragma once

#include "core/error.hpp"
#include "io/input_file.hpp"

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace spargo::detail {

/// Where entries are declared.
struct Origin {
  std::string place;  ///< For a message.
  offset_t room;      ///< The most entries that it is safe to make room for beforehand.
};

/// A text file, gzipped or not, read in blocks of whole lines. It knows which line it is at.
class TextFile {
 public:
  /// Refuses a file that is an archive or another binary format, and says what it is.
  explicit TextFile(InputFile file);
  ~TextFile();
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  /// These views last until the next call. A line comes without its ending.
  std::optional<std::string_view> next_line();
  std::optional<std::string_view> peek_line();
  /// Some whole lines, each ending in '\n'; none at the end of the file. The caller counts them.
  std::string_view next_block();
  void count_lines(offset_t lines) { line_ += lines; }

  /// The number of the last line that was read, from 1.
  offset_t line() const { return line_; }
  const InputFile& input() const { return file_; }
  const std::string& path() const { return file_.path(); }
  /// The present line. An entry takes at least two characters.
  Origin origin() const {
    return {fmt::format("{}:{}", path(), std::max<offset_t>(line_, 1)), file_.size() / 2};
  }

  template <class... Args>
  [[noreturn]] void fail_at(offset_t line, fmt::format_string<Args...> message, Args&&... args) const {
    detail::fail("{}:{}: {}", path(), std::max<offset_t>(line, 1),
                 fmt::format(message, std::forward<Args>(args)...));
  }
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) const {
    fail_at(line_, message, std::forward<Args>(args)...);
  }

 private:
  struct Block {
    std::unique_ptr<char[]> bytes;
    std::size_t size = 0;
    bool last = false;
    std::string error;
  };

  void read(Block& block, std::string_view unfinished_line);
  bool refill();

  InputFile file_;
  Block current_, next_;
  std::future<void> reading_;  // Fills next_ while current_ is parsed.
  std::string_view unread_;
  offset_t line_ = 0;
};

/// Text for a message: short, and with no control characters.
std::string quoted(std::string_view text);

}  // namespace spargo::detail
