#include "io/numbers.hpp"

#include "io/text_file.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace spargo::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

}  // namespace

std::vector<std::string_view> split_words(std::string_view line) {
  std::vector<std::string_view> words;
  for (const char* next = line.begin();
       (next = std::find_if_not(next, line.end(), is_blank)) != line.end();) {
    const char* end = std::find_if(next, line.end(), is_blank);
    words.emplace_back(next, end);
    next = end;
  }
  return words;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return lower;
}

std::optional<offset_t> parse_integer(std::string_view text) {
  text = without_plus(text);
  offset_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_real(std::string_view text) {
  std::string plain = lower_case(without_plus(text));
  std::replace(plain.begin(), plain.end(), 'd', 'e');
  const std::size_t sign = plain.find_first_of("+-", 1);
  if (sign != std::string::npos && is_digit(plain[sign - 1]) && plain.find('.') < sign)
    plain.insert(sign, 1, 'e');

  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (end != plain.data() + plain.size() || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc::result_out_of_range) return value;
  const bool small = plain.find("e-") != std::string::npos ||
                     (plain.find('e') == std::string::npos && plain.find('.') < 300);
  return std::copysign(small ? 0 : HUGE_VAL, plain[0] == '-' ? -1 : 1);
}

std::string not_a_number(std::string_view text) {
  const bool has_comma = text.find(',') != std::string_view::npos;
  return fmt::format(
      "{} is not a number{}", quoted(text),
      has_comma ? "; write a decimal point instead of a decimal comma, and separate numbers by spaces" : "");
}

}  // namespace spargo::detail
