// Reads Harwell-Boeing (Duff, Grimes and Lewis, 1992) and Rutherford-Boeing (1997): compressed columns or
// finite elements, in the fixed-width fields of Fortran formats.

#include "io/formats.hpp"
#include "io/fortran_format.hpp"
#include "io/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {
namespace {

FortranFormat parse_format(const TextFile& file, std::string_view text) {
  std::optional<FortranFormat> format = parse_fortran_format(text);
  if (!format) file.fail("cannot read the Fortran format {}", quoted(text));
  return std::move(*format);
}

/// Splits at blanks, and at a sign that follows a whole exponent, as in 1.0E+00-2.0E+00.
std::vector<std::string_view> split_numbers(std::string_view line) {
  std::vector<std::string_view> numbers;
  for (std::string_view word : split_words(line)) {
    while (!word.empty()) {
      const std::size_t letter = word.find_first_of("eEdD");
      numbers.push_back(
          word.substr(0, letter == std::string_view::npos ? letter : word.find('-', letter + 2)));
      word.remove_prefix(numbers.back().size());
    }
  }
  return numbers;
}

/// The fields of one section, which starts on a new line.
class Fields {
 public:
  Fields(TextFile& file, const FortranFormat& format, std::string_view section)
      : file_(file), format_(format), section_(section) {}

  /// A number from `least` to `most`, less one.
  offset_t index(offset_t least, offset_t most) {
    const std::string text = next();
    const std::optional<offset_t> number = parse_integer(text);
    if (!number || *number < least || *number > most)
      file_.fail("{} among the {} is not a whole number from {} to {}", quoted(text), section_, least, most);
    return *number - 1;
  }

  double real(const ReadLimits& limits) {
    std::string text = next();
    const FortranField& field = layout()[used_ - 1];
    const bool has_exponent = text.find_first_of("eEdD+-", 1) != std::string::npos;
    const offset_t shift =
        (text.find('.') == std::string::npos ? field.decimals : 0) + (has_exponent ? 0 : field.scale);
    const std::optional<double> number = parse_real(text);
    if (!number) file_.fail("{}", not_a_number(text));
    const double value = *number / std::pow(10.0, shift);
    if (!limits.allows(value)) file_.fail("{}", refusal(value, text));
    return value;
  }

 private:
  const std::vector<FortranField>& layout() const {
    return lines_ > 1 ? format_.later_lines : format_.first_line;
  }

  std::string next() {
    if (used_ == fields_.size()) read_line();
    std::string text(fields_[used_++]);
    std::erase_if(text, is_blank);
    return text;
  }

  // Some writers, SciPy among them, use fields narrower than they declare. So the text decides where
  // it splits into whole numbers, and the declared width where it does not.
  void read_line() {
    std::optional<std::string_view> line;
    for (fields_.clear(), used_ = 0; fields_.empty(); fields_ = split_numbers(*line))
      if (!(line = file_.next_line())) file_.fail("the file ends in the middle of the {}", section_);
    ++lines_;
    bool splits_well = !format_.skips_columns && fields_.size() <= layout().size();
    for (std::size_t k = 0; splits_well && k < fields_.size(); ++k)
      splits_well = std::ssize(fields_[k]) <= layout()[k].width && parse_real(fields_[k]);
    if (splits_well) return;
    fields_.clear();
    const auto end = static_cast<offset_t>(line->find_last_not_of(' ') + 1);
    for (const FortranField& field : layout())
      if (field.start < end) fields_.push_back(line->substr(field.start, field.width));
    if (fields_.empty()) file_.fail("this line of the {} has text only where its format skips", section_);
  }

  TextFile& file_;
  const FortranFormat& format_;
  std::string_view section_;
  std::vector<std::string_view> fields_;
  std::size_t used_ = 0, lines_ = 0;
};

class Reader {
 public:
  Reader(TextFile& file, const ReadLimits& limits) : file_(file), limits_(limits) { read_header(); }

  Problem read() {
    const FileSymmetry symmetry = type_[1] == 's'   ? FileSymmetry::symmetric
                                  : type_[1] == 'z' ? FileSymmetry::skew
                                  : type_[1] == 'h' ? FileSymmetry::hermitian
                                                    : FileSymmetry::general;
    Entries entries(file_.origin(), rows_, is_elemental() ? rows_ : cols_, indices_, type_[0] == 'c',
                    symmetry, limits_.kept(rows_, is_elemental() ? rows_ : cols_));
    if (is_elemental()) {
      read_elements(entries, symmetry);
    } else {
      TriangleCheck triangles;
      read_columns(entries, indices_, triangles);
      if (symmetry != FileSymmetry::general) triangles.check(file_);
    }
    read_values(entries, type_[0] == 'p' || type_[0] == 'q' ? nullptr : &formats_[2]);
    const RowRange kept = entries.kept();
    Problem problem{entries.to_sparse()};
    if (side_count_ > 0) problem.right_sides = rows_of(read_right_sides(), kept);
    return problem;
  }

 private:
  bool is_elemental() const { return type_[2] == 'e'; }

  [[noreturn]] void not_this_format() const {
    file_.fail_at(
        1,
        "the file has no %%MatrixMarket banner, and no Harwell-Boeing or Rutherford-Boeing header; a "
        "coordinate file starts with '%%MatrixMarket matrix coordinate real general'");
  }

  /// The whole numbers of a header line after `skipped` words, padded with zeros.
  std::vector<offset_t> counts(std::vector<std::string_view> words, std::size_t skipped,
                               std::size_t least) const {
    std::vector<offset_t> numbers;
    for (std::size_t k = skipped; k < words.size(); ++k)
      numbers.push_back(parse_integer(words[k]).value_or(-1));
    if (numbers.size() < least || *std::min_element(numbers.begin(), numbers.end()) < 0) not_this_format();
    numbers.resize(5);
    return numbers;
  }

  void read_header() {
    const auto next_words = [&] { return split_words(file_.next_line().value_or("")); };
    const bool has_sides = counts(next_words(), 0, 4)[4] > 0;
    const std::vector<std::string_view> words = next_words();
    const std::vector<offset_t> sizes = counts(words, 1, 3);
    type_ = lower_case(words[0]);
    const auto is_one_of = [](char c, std::string_view letters) {
      return letters.find(c) != std::string_view::npos;
    };
    if (type_.size() != 3 || !is_one_of(type_[0], "rcipq") || !is_one_of(type_[1], "suhzr") ||
        !is_one_of(type_[2], "ae"))
      file_.fail("{} is not a Harwell-Boeing matrix type, such as RUA or RSA", quoted(words[0]));
    if (is_elemental() && type_[1] == 'r')
      file_.fail("rectangular elements are not supported; assemble the matrix first");
    rows_ = sizes[0], cols_ = sizes[1], indices_ = sizes[2], element_values_ = sizes[3];

    std::string_view line = file_.next_line().value_or("");
    for (std::size_t open = line.find('('); open != std::string_view::npos; open = line.find('(')) {
      std::size_t close = open;
      for (int depth = 1; depth > 0 && close + 1 < line.size();) {
        ++close;
        depth += (line[close] == '(') - (line[close] == ')');
      }
      formats_.push_back(parse_format(file_, line.substr(open, close + 1 - open)));
      line.remove_prefix(close + 1);
    }
    const bool has_values = type_[0] != 'p' && type_[0] != 'q';
    if (formats_.size() < 2U + has_values + has_sides) file_.fail("this line lacks the format of a section");
    if (!has_sides) return;
    const std::vector<std::string_view> side_words = next_words();
    const std::vector<offset_t> side_sizes = counts(side_words, 1, 1);
    sparse_sides_ = lower_case(side_words[0])[0] == 'm';
    side_count_ = side_sizes[0], side_indices_ = side_sizes[1];
  }

  std::vector<offset_t> read_pointers(offset_t count, offset_t indices) {
    Fields fields(file_, formats_[0], "column pointers");
    std::vector<offset_t> starts = {fields.index(1, 1)};
    const offset_t end = std::min(indices, std::numeric_limits<offset_t>::max() - 1) + 1;
    for (offset_t j = 1; j <= count; ++j)
      starts.push_back(fields.index(j == count ? end : starts.back() + 1, end));
    return starts;
  }

  void read_columns(Entries& entries, offset_t indices, TriangleCheck& triangles) {
    const std::vector<offset_t> starts = read_pointers(entries.cols(), indices);
    Fields fields(file_, formats_[1], "row indices");
    for (offset_t j = 0; j < entries.cols(); ++j) {
      for (offset_t k = starts[j]; k < starts[j + 1]; ++k) {
        const offset_t i = fields.index(1, rows_);
        triangles.see(i, j, file_.line());
        entries.add(i, j, one);
      }
    }
  }

  /// Each element is a dense matrix over its variables, by columns; only the lower triangle where symmetric.
  void read_elements(Entries& entries, FileSymmetry symmetry) {
    const std::vector<offset_t> starts = read_pointers(cols_, indices_);
    Fields fields(file_, formats_[1], "variable indices");
    for (offset_t k = 0; k < starts.back(); ++k) variables_.push_back(fields.index(1, rows_));
    const bool is_pattern = type_[0] == 'p' || type_[0] == 'q';
    for (offset_t e = 0; e < cols_; ++e) {
      const offset_t first = starts[e], end = starts[e + 1];
      for (offset_t j = first; j < end; ++j) {
        const offset_t top =
            symmetry == FileSymmetry::general ? first : j + (symmetry == FileSymmetry::skew ? 1 : 0);
        for (offset_t i = top; i < end; ++i) entries.add(variables_[i], variables_[j], one);
        if (!is_pattern && entries.size() > element_values_)
          file_.fail("the elements have more values than the {} that were declared", element_values_);
      }
    }
  }

  void read_values(Entries& entries, const FortranFormat* format) {
    if (!format) return;
    Fields fields(file_, *format, "values");
    for (offset_t k = 0; k < entries.size() * entries.parts(); ++k) entries.value()[k] = fields.real(limits_);
  }

  /// Any starting guesses and solutions after them are left unread.
  Columns read_right_sides() {
    const offset_t length = sparse_sides_ && is_elemental() ? indices_ : rows_;
    Entries sides(file_.origin(), rows_, side_count_, length, type_[0] == 'c', FileSymmetry::general);
    if (sparse_sides_ && !is_elemental()) {
      TriangleCheck unused;
      read_columns(sides, side_indices_, unused);
      read_values(sides, &formats_.back());
    } else {
      Fields fields(file_, formats_.back(), "right-hand sides");
      for (offset_t k = 0; k < length * side_count_; ++k) {
        double number[2] = {};
        for (int part = 0; part < sides.parts(); ++part) number[part] = fields.real(limits_);
        sides.add(sparse_sides_ ? variables_[k % length] : k % length, k / length, number);
      }
    }
    return {sides.to_dense(), rows_, side_count_};
  }

  static constexpr double one[2] = {1, 0};
  TextFile& file_;
  const ReadLimits& limits_;
  std::string type_;
  offset_t rows_ = 0, cols_ = 0, indices_ = 0, element_values_ = 0, side_count_ = 0, side_indices_ = 0;
  bool sparse_sides_ = false;
  std::vector<FortranFormat> formats_;  // Pointers, indices, values, right-hand sides.
  std::vector<offset_t> variables_;
};

}  // namespace

Problem read_harwell_boeing(TextFile& file, const ReadLimits& limits) { return Reader(file, limits).read(); }

}  // namespace spargo::detail
