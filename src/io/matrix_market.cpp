// Reads Matrix Market (Boisvert, Pozo and Remington, 1996). Each block of lines is parsed on all threads.

#include "core/threads.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace spargo::detail {
namespace {

/// What one line of data holds.
struct LineShape {
  int indices = 0;  // Row, then column.
  int numbers = 1;  // 0 for a pattern, 2 for a complex value.
  offset_t limit[2] = {};
  FileSymmetry symmetry = FileSymmetry::general;
  std::string_view comment_marks = "%";
};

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

 private:
  index_t top(index_t j) const {
    return shape_.symmetry == FileSymmetry::general ? 0 : j + (shape_.symmetry == FileSymmetry::skew ? 1 : 0);
  }

  const LineShape& shape_;
  index_t j_ = 0, i_ = top(0);
};

/// Reads to the end of the file, and gives the number of entries that it lists.
offset_t read_lines(TextFile& file, const LineShape& shape, const ReadLimits& limits, offset_t most,
                    Entries& entries) {
  constexpr std::size_t piece_size = std::size_t{1} << 16;
  std::vector<Piece> pieces;
  std::vector<offset_t> starts;
  TriangleCheck triangles;
  ArrayPlaces places(shape);
  offset_t listed = 0;
  for (std::string_view block = file.next_block(); !block.empty(); block = file.next_block()) {
    offset_t count = 0;
    for (; !block.empty(); block.remove_prefix(pieces[count++].text.size())) {
      if (count == std::ssize(pieces)) pieces.emplace_back();
      pieces[count].text = block.substr(0, block.find('\n', std::min(piece_size, block.size() - 1)) + 1);
    }
    parallel_tasks(count, [&](offset_t p) { PieceParser(shape, limits, pieces[p]).parse(-1); });

    starts.assign(1, entries.size());
    for (Piece& piece : std::span(pieces.data(), count)) {
      if (piece.entries > most - listed) {
        PieceParser(shape, limits, piece).parse(most - listed);
        piece.fault = fmt::format("there are more entries than the {} that were declared", most);
      }
      if (!piece.fault.empty()) file.fail_at(file.line() + piece.lines, "{}", piece.fault);
      if (piece.triangles.lower_line) triangles.see(1, 0, file.line() + piece.triangles.lower_line);
      if (piece.triangles.upper_line) triangles.see(0, 1, file.line() + piece.triangles.upper_line);
      triangles.check(file);
      file.count_lines(piece.lines);
      starts.push_back(starts.back() + piece.entries);
      listed += piece.entries;
    }
    entries.resize(starts.back());
    parallel_tasks(count, [&](offset_t p) {
      const Piece& piece = pieces[p];
      std::copy(piece.index[0].begin(), piece.index[0].end(), entries.row() + starts[p]);
      std::copy(piece.index[1].begin(), piece.index[1].end(), entries.column() + starts[p]);
      std::copy(piece.values.begin(), piece.values.end(), entries.value() + starts[p] * entries.parts());
    });
    if (shape.indices == 0) places.fill(entries, starts[0]);
    entries.sift(starts[0]);
  }
  return listed;
}

struct Banner {
  bool vector = false, array = false;
  int numbers = 1;
  FileSymmetry symmetry = FileSymmetry::general;
};

Banner read_banner(TextFile& file) {
  const std::string line = lower_case(file.next_line().value_or(""));
  const std::vector<std::string_view> words = split_words(line);
  if (words.size() < 5)
    file.fail("the banner needs four words after %%MatrixMarket, such as 'matrix coordinate real general'");
  const auto choice = [&](std::string_view word, std::string_view what,
                          std::initializer_list<std::string_view> known) {
    const auto* found = std::find(known.begin(), known.end(), word);
    if (found != known.end()) return static_cast<int>(found - known.begin());
    std::string choices;
    for (const std::string_view name : known) choices.append(choices.empty() ? "" : ", ").append(name);
    file.fail("the banner's {} is {}, which is none of {}", what, quoted(word), choices);
  };
  Banner banner;
  banner.vector = choice(words[1], "object", {"matrix", "vector"}) == 1;
  banner.array = choice(words[2], "format", {"coordinate", "array"}) == 1;
  const int field =
      choice(words[3], "field", {"pattern", "real", "complex", "integer", "double", "unsigned-integer"});
  banner.numbers = field <= 2 ? field : 1;
  banner.symmetry = static_cast<FileSymmetry>(
      choice(words[4], "symmetry", {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (banner.array && banner.numbers == 0) file.fail("an array has values, so its field cannot be pattern");
  if (banner.vector && banner.symmetry != FileSymmetry::general)
    file.fail("a vector's symmetry must be general");
  return banner;
}

/// Rows, columns and entries, whichever of them the line has to give.
std::array<offset_t, 3> read_sizes(TextFile& file, const Banner& banner) {
  std::vector<std::string_view> words;
  while (words.empty()) {
    const auto line = file.next_line();
    if (!line) file.fail("the file ends before the line that gives its size");
    words = split_words(line->substr(0, line->find('%')));
  }
  if (words.size() != (banner.vector ? 1U : 2U) + (banner.array ? 0U : 1U))
    file.fail("the size line should give {}{}, and has {} words",
              banner.vector ? "the length" : "rows and columns",
              banner.array ? "" : ", then the number of entries", words.size());
  std::vector<offset_t> sizes;
  for (const std::string_view word : words) {
    sizes.push_back(parse_integer(word).value_or(-1));
    if (sizes.back() < 0) file.fail("the size {} is not a whole number from 0 to 2^63", quoted(word));
  }
  const offset_t rows = sizes[0], cols = banner.vector ? 1 : sizes[1];
  if (!banner.array || std::max(rows, cols) > largest_index) return {rows, cols, sizes.back()};
  if (banner.symmetry == FileSymmetry::general) return {rows, cols, rows * cols};
  return {rows, cols, rows * (rows + (banner.symmetry == FileSymmetry::skew ? -1 : 1)) / 2};
}

}  // namespace

bool is_matrix_market(std::string_view first_line) {
  const std::vector<std::string_view> words = split_words(first_line);
  const std::string first = words.empty() ? "" : lower_case(words[0]);
  return first == "%%matrixmarket" || first == "%matrixmarket";
}

Entries read_matrix_market(TextFile& file, const ReadLimits& limits, bool keep_zeros) {
  const Banner banner = read_banner(file);
  const auto [rows, cols, declared] = read_sizes(file, banner);
  const offset_t size_line = file.line();
  Entries entries(file.origin(), rows, cols, declared, banner.numbers == 2, banner.symmetry,
                  limits.kept(rows, cols));
  const int indices = banner.array ? 0 : banner.vector ? 1 : 2;
  const offset_t listed =
      read_lines(file, {indices, banner.numbers, {rows, cols}, banner.symmetry}, limits, declared, entries);
  if (listed < declared)
    file.fail("the file ends after {} entries, fewer than the {} that line {} declares", listed, declared,
              size_line);

  if (banner.array && !keep_zeros) entries.drop_zeros();
  return entries;
}

Entries read_plain_column(TextFile& file, const ReadLimits& limits) {
  Entries entries(file.origin(), 0, 1, 0, false, FileSymmetry::general, limits.kept(largest_index, 1));
  entries.set_rows(largest_index);
  entries.set_rows(
      read_lines(file, {.limit = {largest_index, 1}, .comment_marks = "%#"}, limits, largest_index, entries));
  if (entries.rows() == 0) file.fail("the file holds no numbers");
  return entries;
}

}  // namespace spargo::detail
