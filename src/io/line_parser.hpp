#pragma once

#include "core/threads.hpp"
#include "io/data_lines.hpp"
#include "io/numbers.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

namespace spargo::detail {

/// The entries of some lines. Line numbers count from the first of them, as 1.
struct alignas(64) Piece {
  std::string_view text;
  std::vector<index_t> index[2];
  std::vector<double> values;
  offset_t entries = 0, lines = 0;
  TriangleCheck triangles;
  std::string fault;  // Of the last line counted.
};

class PieceParser {
 public:
  PieceParser(const LineShape& shape, const ReadLimits& limits, Piece& piece)
      : shape_(shape),
        limits_{limits.largest},
        piece_(piece),
        next_(piece.text.begin()),
        end_(piece.text.end()) {}

  /// Stops at a fault, or at the line of entry number `most` + 1.
  void parse(offset_t most) {
    piece_.entries = piece_.lines = 0;
    piece_.triangles = {};
    piece_.fault.clear();
    piece_.values.clear();
    for (auto& list : piece_.index) list.clear();
    while (next_ != end_) {
      ++piece_.lines;
      skip_blanks();
      if (*next_ != '\n' && !at_comment()) {
        if (piece_.entries == most || !parse_entry()) return;
        ++piece_.entries;
      }
      next_ = (*next_ == '\n' ? next_ : static_cast<const char*>(std::memchr(next_, '\n', end_ - next_))) + 1;
    }
  }

 private:
  // Every line ends in '\n', so these loops need no other bound.
  void skip_blanks() {
    while (is_blank(*next_)) ++next_;
  }
  static bool ends_word(char c) { return is_blank(c) || c == '\n'; }
  bool at_comment() const {
    return *next_ == shape_.comment_marks.front() || *next_ == shape_.comment_marks.back();
  }

  std::string_view take_word() {
    const char* start = next_;
    while (!ends_word(*next_)) ++next_;
    return {start, next_};
  }

  bool refuse(std::string why) {
    piece_.fault = std::move(why);
    return false;
  }

  bool refuse_count(std::string_view found) {
    constexpr std::string_view indices[] = {"", "an index and ", "a row, a column and "};
    constexpr std::string_view numbers[] = {"no value", "one value", "a real and an imaginary part"};
    return refuse(fmt::format("each line should hold {}{}, and this one has {}", indices[shape_.indices],
                              numbers[shape_.numbers], found));
  }

  bool parse_index(int which, offset_t& index) {
    const char* start = next_;
    std::uint64_t digits = 0;
    while (static_cast<unsigned char>(*next_ - '0') < 10) digits = 10 * digits + (*next_++ - '0');
    index = static_cast<offset_t>(digits);
    if (next_ - start < 12 && ends_word(*next_) && index >= 1 && index <= shape_.limit[which]) [[likely]]
      return true;
    next_ = start;
    return parse_unusual_index(which, index);
  }

  [[gnu::noinline]] bool parse_unusual_index(int which, offset_t& index) {
    const std::string_view word = take_word(), kind = which == 0 ? "row" : "column";
    if (word.empty()) return refuse_count("less");
    const std::optional<double> number = parse_real(word);
    if (!number) return refuse(not_a_number(word));
    if (*number != std::floor(*number))
      return refuse(fmt::format("the {} {} is not a whole number", kind, quoted(word)));
    if (*number == 0) return refuse(fmt::format("the {} index is 0, but Matrix Market counts from 1", kind));
    if (*number < 1 || *number > static_cast<double>(shape_.limit[which]))
      return refuse(
          fmt::format("the {} index {} is outside 1 to {}", kind, quoted(word), shape_.limit[which]));
    index = static_cast<offset_t>(*number);
    return true;
  }

  bool parse_number(double& number) {
    const auto [end, error] = std::from_chars(next_, end_, number);
    if (error != std::errc() || !ends_word(*end) || !limits_.allows(number)) [[unlikely]]
      return parse_unusual_number(number);
    next_ = end;
    return true;
  }

  [[gnu::noinline]] bool parse_unusual_number(double& number) {
    const std::string_view word = take_word();
    if (word.empty()) return refuse_count("less");
    const std::optional<double> parsed = parse_real(word);
    if (!parsed) return refuse(not_a_number(word));
    number = *parsed;
    return limits_.allows(number) || refuse(refusal(number, word));
  }

  bool parse_entry() {
    offset_t index[2] = {1, 1};
    double number[2] = {1, 0};
    for (int which = 0; which < shape_.indices; ++which, skip_blanks())
      if (!parse_index(which, index[which])) return false;
    for (int part = 0; part < shape_.numbers; ++part, skip_blanks())
      if (!parse_number(number[part])) return false;
    if (*next_ != '\n' && !at_comment()) return refuse_count("more: " + quoted(take_word()));

    if (shape_.indices > 0) {
      piece_.index[0].push_back(static_cast<index_t>(index[0] - 1));
      piece_.index[1].push_back(static_cast<index_t>(index[1] - 1));
    }
    piece_.values.push_back(number[0]);
    if (shape_.numbers == 2) piece_.values.push_back(number[1]);
    if (shape_.symmetry == FileSymmetry::general || shape_.indices == 0) return true;
    piece_.triangles.see(index[0], index[1], piece_.lines);
    if (index[0] == index[1] && shape_.symmetry == FileSymmetry::skew && (number[0] != 0 || number[1] != 0))
      return refuse("a skew-symmetric matrix has a zero diagonal, and this entry is on it");
    return true;
  }

  const LineShape shape_;
  const ReadLimits limits_;
  Piece& piece_;
  const char *next_, *end_;
};

/// An array lists its columns in turn: whole, or from the diagonal down, or for skew from below it.
class ArrayPlaces {
 public:
  explicit ArrayPlaces(const LineShape& shape) : shape_(shape) {}

  /// Gives the next places to the entries from `first` on.
  void fill(Entries& entries, offset_t first) {
    for (offset_t k = first; k < entries.size(); ++k, ++i_) {
      while (i_ >= shape_.limit[0]) i_ = top(++j_);
      entries.row()[k] = i_;
      entries.column()[k] = j_;
    }
  }

  void skip(offset_t count) {
    for (; count > shape_.limit[0] - i_; i_ = top(++j_)) count -= shape_.limit[0] - i_;
    i_ += static_cast<index_t>(count);
  }

 private:
  index_t top(index_t j) const {
    return shape_.symmetry == FileSymmetry::general ? 0 : j + (shape_.symmetry == FileSymmetry::skew ? 1 : 0);
  }

  const LineShape& shape_;
  index_t j_ = 0, i_ = top(0);
};

}  // namespace spargo::detail
