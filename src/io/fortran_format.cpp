// Format control as in the Fortran standard's chapter on input and output editing.

#include "io/fortran_format.hpp"

#include "io/numbers.hpp"

#include <algorithm>
#include <string>

namespace spargo::detail {
namespace {

/// Lays out one line, by going through the items of a format.
class LineLayout {
 public:
  LineLayout(std::string_view items, offset_t scale) : rest_(items), scale_(scale) {}

  /// The items up to the parenthesis that closes them. False where they cannot be read.
  bool group(int depth) {
    while (!take(")")) {
      if (take(",")) continue;
      if (++steps_ > most_steps || !item(depth)) return false;
    }
    return true;
  }

  const std::vector<FortranField>& fields() const { return fields_; }
  offset_t scale() const { return scale_; }
  bool skips_columns() const { return skips_columns_; }
  /// The items from the last group of the outermost level on; nothing where there is none.
  std::string_view last_group() const { return last_group_; }

 private:
  static constexpr offset_t most = 1000, most_steps = 10000, deepest = 8;

  bool take(std::string_view letters) {
    const bool found = !rest_.empty() && letters.find(rest_[0]) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  /// Digits that are no number give one that is past every limit.
  offset_t number(offset_t otherwise) {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("+-0123456789"));
    rest_.remove_prefix(digits.size());
    return digits.empty() ? otherwise
                          : std::clamp(parse_integer(digits).value_or(most + 1), -most - 1, most + 1);
  }

  bool item(int depth) {
    const std::string_view start = rest_;
    const offset_t count = number(1);
    if (take("p")) return std::abs(scale_ = count) <= most;
    if (count < 1 || count > most) return false;
    if (take("x")) {
      column_ += count;
      return skips_columns_ = true;
    }
    if (take("(")) {
      if (depth == 0) last_group_ = start;
      const std::string_view inner = rest_;
      for (offset_t turn = 0; turn < count; ++turn) {
        rest_ = inner;
        if (depth == deepest || !group(depth + 1)) return false;
      }
      return true;
    }
    return numbers(count);
  }

  bool numbers(offset_t count) {
    const bool is_integer = take("i");
    if (!is_integer && !take("edfg")) return false;
    take("sn");
    const offset_t width = number(0), decimals = take(".") ? number(0) : 0;
    if (take("e")) number(0);
    if (width < 1 || width > most || decimals < 0 || decimals > most || std::ssize(fields_) + count > most)
      return false;
    for (offset_t k = 0; k < count; ++k, column_ += width)
      fields_.push_back({column_, width, is_integer ? 0 : decimals, is_integer ? 0 : scale_});
    return true;
  }

  std::string_view rest_, last_group_;
  offset_t scale_, column_ = 0, steps_ = 0;
  bool skips_columns_ = false;
  std::vector<FortranField> fields_;
};

}  // namespace

std::optional<FortranFormat> parse_fortran_format(std::string_view text) {
  std::string plain = lower_case(text);
  std::erase(plain, ' ');
  if (!plain.starts_with('(')) return std::nullopt;
  const std::string_view items = std::string_view(plain).substr(1);
  LineLayout first(items, 0);
  if (!first.group(0)) return std::nullopt;
  // A scale factor stays in force from one line to the next.
  LineLayout later(first.last_group().empty() ? items : first.last_group(), first.scale());
  if (!later.group(0) || later.fields().empty()) return std::nullopt;
  return FortranFormat{first.fields(), later.fields(), first.skips_columns()};
}

}  // namespace spargo::detail
