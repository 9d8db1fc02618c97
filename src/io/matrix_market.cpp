// Reads Matrix Market (Boisvert, Pozo and Remington, 1996).

#include "io/data_lines.hpp"
#include "io/formats.hpp"
#include "io/numbers.hpp"

#include <algorithm>
#include <array>

namespace spargo::detail {
namespace {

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
