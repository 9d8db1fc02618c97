#include "io/text_file.hpp"

#include <algorithm>
#include <span>

namespace spargo::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_size = std::size_t{4} << 20;
constexpr std::size_t longest_line = std::size_t{1} << 20;

/// What to tell someone who passed a file that is not text; "" for text.
std::string_view foreign_format(std::string_view start) {
  constexpr std::size_t tar_magic_at = 257;
  if (start.size() > tar_magic_at && start.substr(tar_magic_at).starts_with("ustar") &&
      start.find('\0') < tar_magic_at)
    return "this is a tar archive; unpack it with `tar xf` and pass the .mtx or .rb file inside";
  if (start.starts_with("MATLAB "))
    return "this is a MATLAB file; download the Matrix Market form instead, or convert it with SciPy's "
           "loadmat "
           "and mmwrite";
  if (start.substr(0, 4096).find('\0') != std::string_view::npos)
    return "this is UTF-16 text, or binary data that is neither NumPy's nor PETSc's; pass Matrix Market or "
           "Harwell-Boeing as plain or gzipped text";
  return "";
}

}  // namespace

TextFile::TextFile(InputFile file) : file_(std::move(file)) {
  read(next_, "");
  const std::string_view start(next_.bytes.get(), next_.size);
  if (const std::string_view what = foreign_format(start); !what.empty())
    detail::fail("{}: {}", path(), what);
  if (refill() && unread_.starts_with("\xEF\xBB\xBF")) unread_.remove_prefix(3);
}

TextFile::~TextFile() {
  if (reading_.valid()) reading_.wait();
}

void TextFile::read(Block& block, std::string_view unfinished_line) {
  if (!block.bytes) block.bytes = std::make_unique_for_overwrite<char[]>(longest_line + block_size + 1);
  char* end = std::copy(unfinished_line.begin(), unfinished_line.end(), block.bytes.get());
  const std::size_t got = file_.read(end, block_size);
  block.size = unfinished_line.size() + got;
  block.error = file_.error();
  block.last = got < block_size || !block.error.empty();
  // Lines may also end in a lone CR.
  const std::span<char> text(block.bytes.get(), block.size);
  if (std::find(text.begin(), text.end(), '\n') == text.end())
    std::replace(text.begin(), text.end(), '\r', '\n');
  if (block.last && block.size > 0 && block.bytes[block.size - 1] != '\n') block.bytes[block.size++] = '\n';
}

bool TextFile::refill() {
  if (!unread_.empty()) return true;
  if (current_.last) return false;
  if (reading_.valid()) reading_.get();
  std::swap(current_, next_);
  const std::string_view text(current_.bytes.get(), current_.size);
  if (!current_.error.empty())
    fail_at(line_ + std::count(text.begin(), text.end(), '\n'), "{}", current_.error);
  unread_ = text.substr(0, text.rfind('\n') + 1);
  const std::string_view rest = text.substr(unread_.size());
  if (rest.size() > longest_line)
    fail_at(line_ + 1 + std::count(text.begin(), text.end(), '\n'), "a line is longer than {} bytes",
            longest_line);
  if (!current_.last) reading_ = std::async(std::launch::async, [this, rest] { read(next_, rest); });
  return !unread_.empty();
}

std::optional<std::string_view> TextFile::peek_line() {
  if (!refill()) return std::nullopt;
  std::string_view line = unread_.substr(0, unread_.find('\n'));
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::optional<std::string_view> TextFile::next_line() {
  const auto line = peek_line();
  if (!line) return std::nullopt;
  unread_.remove_prefix(unread_.find('\n') + 1);
  ++line_;
  return line;
}

std::string_view TextFile::next_block() { return refill() ? std::exchange(unread_, {}) : ""sv; }

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

}  // namespace spargo::detail
