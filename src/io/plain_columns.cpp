// Columns of real numbers as text, with blanks or commas between them.

#include "core/log.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

std::string_view without_comment(std::string_view line) { return line.substr(0, line.find_first_of("%#")); }

/// Semicolons or commas separate only where no cell has several words. Otherwise they are left in the words,
/// and refused as decimal commas. A spreadsheet may quote a cell, and pad a line with empty ones.
std::vector<std::string_view> split_fields(std::string_view line) {
  const char separator = line.find(';') == std::string_view::npos ? ',' : ';';
  std::vector<std::string_view> fields;
  for (std::size_t first = 0; first <= line.size();) {
    const std::size_t end = std::min(line.find(separator, first), line.size());
    const std::vector<std::string_view> words = split_words(line.substr(first, end - first));
    if (words.size() > 1) return split_words(line);
    const std::string_view cell = words.empty() ? line.substr(first, 0) : words[0];
    const bool is_quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
    fields.push_back(is_quoted ? cell.substr(1, cell.size() - 2) : cell);
    first = end + 1;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

/// "4,8" and "1,234.5" may each be two numbers or one. Nobody writes "-0,5" or "1,05" for two.
class DecimalCommaCheck {
 public:
  void see(const std::vector<std::string_view>& fields, offset_t line) {
    may_be_decimal_ = may_be_decimal_ && fields.size() == 2 && fields[0].end() + 1 == fields[1].begin() &&
                      *fields[0].end() == ',' && parse_integer(fields[0]) && fields[1][0] != '-' &&
                      (fields[1].find('.') == std::string_view::npos || fields[1].find('.') == 3);
    if (!may_be_decimal_ || telltale_line_ > 0) return;
    if (fields[0] != "-0" && (fields[1].size() == 1 || fields[1][0] != '0')) return;
    telltale_line_ = line;
    telltale_.assign(fields[0].begin(), fields[1].end());
  }

  void conclude(const TextFile& file) const {
    if (!may_be_decimal_) return;
    if (telltale_line_ > 0) file.fail_at(telltale_line_, "{}", not_a_number(telltale_));
    warn(
        fmt::format("{} was read as two columns. If its commas are decimal commas or mark thousands, write "
                    "the numbers without them.",
                    file.path()));
  }

 private:
  bool may_be_decimal_ = true;
  offset_t telltale_line_ = 0;
  std::string telltale_;
};

}  // namespace

Entries read_plain_columns(TextFile& file, const ReadLimits& limits) {
  while (file.peek_line() && split_fields(without_comment(*file.peek_line())).empty()) file.next_line();
  const std::string_view first = without_comment(file.peek_line().value_or(""));
  const offset_t cols = std::ssize(split_fields(first));
  if (cols <= 1 && first.find_first_of(",;\"") == std::string_view::npos)
    return read_plain_column(file, limits);

  const offset_t first_line = file.line() + 1;
  std::vector<double> numbers;
  DecimalCommaCheck commas;
  while (const auto line = file.next_line()) {
    const std::vector<std::string_view> fields = split_fields(without_comment(*line));
    if (fields.empty()) continue;
    for (const std::string_view field : fields) {
      if (field.empty()) file.fail("a cell is empty; write 0 where that is meant");
      const std::optional<double> number = parse_real(field);
      if (!number) file.fail("{}", not_a_number(field));
      if (!limits.allows(*number)) file.fail("{}", refusal(*number, field));
      numbers.push_back(*number);
    }
    if (std::ssize(fields) != cols)
      file.fail("line {} has {} numbers, and this one has {}; a decimal comma would have to be a point",
                first_line, cols, fields.size());
    commas.see(fields, file.line());
  }
  commas.conclude(file);

  const offset_t count = std::ssize(numbers), rows = count / cols;
  Entries entries(file.origin(), rows, cols, count, false, FileSymmetry::general, limits.kept(rows, cols));
  for (offset_t k = 0; k < count; ++k)
    if (entries.kept().has(k / cols)) entries.add(k / cols, k % cols, &numbers[k]);
  return entries;
}

}  // namespace spargo::detail
