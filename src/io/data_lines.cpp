// Each block of lines is parsed on all threads. Ranks that share a file each take a run of its bytes, and
// send the entries to those that keep them.

#include "io/data_lines.hpp"

#include "io/line_parser.hpp"
#include "ranks/exchange.hpp"

namespace spargo::detail {
namespace {

/// Whole lines, each ending in '\n'. Gives those of the pieces that it has used.
std::span<Piece> parse_block(std::string_view block, const LineShape& shape, const ReadLimits& limits,
                             std::vector<Piece>& pieces) {
  constexpr std::size_t piece_size = std::size_t{1} << 16;
  std::size_t count = 0;
  for (; !block.empty(); block.remove_prefix(pieces[count++].text.size())) {
    if (count == pieces.size()) pieces.emplace_back();
    pieces[count].text = block.substr(0, block.find('\n', std::min(piece_size, block.size() - 1)) + 1);
  }
  parallel_tasks(static_cast<offset_t>(count),
                 [&](offset_t p) { PieceParser(shape, limits, pieces[p]).parse(-1); });
  return {pieces.data(), count};
}

void append_pieces(std::span<const Piece> pieces, Entries& entries) {
  std::vector<offset_t> starts = {entries.size()};
  for (const Piece& piece : pieces) starts.push_back(starts.back() + piece.entries);
  entries.resize(starts.back());
  parallel_tasks(std::ssize(pieces), [&](offset_t p) {
    const Piece& piece = pieces[p];
    std::ranges::copy(piece.index[0], entries.row() + starts[p]);
    std::ranges::copy(piece.index[1], entries.column() + starts[p]);
    std::ranges::copy(piece.values, entries.value() + starts[p] * entries.parts());
  });
}

offset_t read_all_lines(TextFile& file, const LineShape& shape, const ReadLimits& limits, offset_t most,
                        Entries& entries) {
  std::vector<Piece> pieces;
  TriangleCheck triangles;
  ArrayPlaces places(shape);
  offset_t listed = 0;
  for (std::string_view block = file.next_block(); !block.empty(); block = file.next_block()) {
    const std::span<Piece> parsed = parse_block(block, shape, limits, pieces);
    for (Piece& piece : parsed) {
      if (piece.entries > most - listed) {
        PieceParser(shape, limits, piece).parse(most - listed);
        piece.fault = fmt::format("there are more entries than the {} that were declared", most);
      }
      if (!piece.fault.empty()) file.fail_at(file.line() + piece.lines, "{}", piece.fault);
      if (piece.triangles.lower_line) triangles.see(1, 0, file.line() + piece.triangles.lower_line);
      if (piece.triangles.upper_line) triangles.see(0, 1, file.line() + piece.triangles.upper_line);
      triangles.check(file);
      file.count_lines(piece.lines);
      listed += piece.entries;
    }
    const offset_t first = entries.size();
    append_pieces(parsed, entries);
    if (shape.indices == 0) places.fill(entries, first);
    entries.sift(first);
  }
  return listed;
}

/// Null unless the ranks keep runs of rows that follow each other.
SplitPtr split_of_kept_rows(const SplitPtr& readers, RowRange own) {
  List starts = {0};
  for (const RowRange kept : from_each_rank(readers, own)) {
    if (kept.first != starts.back()) return nullptr;
    starts.push_back(kept.end);
  }
  return std::make_shared<Split>(readers->ranks(), std::move(starts));
}

/// Of the lines that the file has left, those that start in this rank's share of the bytes.
std::string_view own_lines(const TextFile& file) {
  const Ranks& ranks = *file.input().readers()->ranks();
  std::string_view text = file.input().mapped();
  const auto line_after = [&](std::size_t at) { return std::min(text.find('\n', at), text.size() - 1) + 1; };
  for (offset_t line = 0; line < file.line() && !text.empty(); ++line) text.remove_prefix(line_after(0));
  const auto line_from = [&](offset_t at) { return at == 0 ? 0 : line_after(at - 1); };
  const Share share{ranks.rank(), ranks.count()};
  const std::size_t first = line_from(share.begin(std::ssize(text)));
  return text.substr(first, line_from(share.end(std::ssize(text))) - first);
}

struct LineFindings {
  bool has_fault = false, has_lower = false, has_upper = false;
};

LineFindings parse_own_lines(std::string_view text, const LineShape& shape, const ReadLimits& limits,
                             Entries& entries) {
  constexpr std::size_t block_size = std::size_t{4} << 20;
  LineFindings found;
  std::vector<Piece> pieces;
  while (!text.empty() && !found.has_fault) {
    const std::size_t length = text.rfind('\n', block_size) + 1;
    const std::string last_line = length == 0 ? std::string(text.substr(0, block_size)) + '\n' : "";
    const std::span<Piece> parsed =
        parse_block(length > 0 ? text.substr(0, length) : last_line, shape, limits, pieces);
    found.has_fault = length == 0 && text.size() > block_size;
    text.remove_prefix(length > 0 ? length : text.size());
    for (const Piece& piece : parsed) {
      found.has_fault |= !piece.fault.empty();
      found.has_lower |= piece.triangles.lower_line > 0;
      found.has_upper |= piece.triangles.upper_line > 0;
    }
    if (!found.has_fault) append_pieces(parsed, entries);
  }
  return found;
}

/// Entries arrive in the order of the file, so repeats add up as they do for one process.
void send_to_keepers(Entries& entries, const SplitPtr& kept) {
  const auto keeper = [&](index_t row) { return row < kept->total() ? kept->owner(row) : -1; };
  std::vector<List> for_rank(kept->ranks()->count());
  for (offset_t k = 0; k < entries.size(); ++k) {
    const int of_row = keeper(entries.row()[k]);
    const int of_mirror = entries.symmetry() == FileSymmetry::general ? -1 : keeper(entries.column()[k]);
    if (of_row >= 0) for_rank[of_row].push_back(k);
    if (of_mirror >= 0 && of_mirror != of_row) for_rank[of_mirror].push_back(k);
  }
  List counts(for_rank.size());
  std::ranges::transform(for_rank, counts.begin(), [](const List& taken) { return std::ssize(taken); });
  const Exchange exchange(kept, counts);
  const auto carried = [&]<class T>(const T* numbers, int width) {
    std::vector<T> leaving;
    for (const List& taken : for_rank)
      for (const offset_t k : taken)
        leaving.insert(leaving.end(), numbers + k * width, numbers + (k + 1) * width);
    return exchange.widened(width).carry(std::move(leaving));
  };
  const std::vector rows = carried(entries.row(), 1), columns = carried(entries.column(), 1);
  const std::vector values = carried(entries.value(), entries.parts());
  entries.resize(0);
  entries.resize(std::ssize(rows));
  std::ranges::copy(rows, entries.row());
  std::ranges::copy(columns, entries.column());
  std::ranges::copy(values, entries.value());
}

/// Gives nothing where the file is at fault. All ranks then read all of it, which finds the first fault and
/// its line.
std::optional<offset_t> read_lines_in_shares(const TextFile& file, const LineShape& shape,
                                             const ReadLimits& limits, offset_t most, Entries& entries) {
  const SplitPtr kept = split_of_kept_rows(file.input().readers(), entries.kept());
  if (!kept) return std::nullopt;
  const LineFindings found = parse_own_lines(own_lines(file), shape, limits, entries);
  const SplitPtr listed = extent_like(kept, entries.size()).split;
  const bool has_right_count =
      most == largest_index ? listed->total() > 0 && listed->total() <= most : listed->total() == most;
  if (on_any_rank(kept, found.has_fault) || !has_right_count ||
      (on_any_rank(kept, found.has_lower) && on_any_rank(kept, found.has_upper))) {
    entries.resize(0);
    return std::nullopt;
  }
  if (shape.indices == 0) {
    ArrayPlaces places(shape);
    places.skip(listed->first());
    places.fill(entries, 0);
  }
  send_to_keepers(entries, kept);
  return listed->total();
}

}  // namespace

offset_t read_lines(TextFile& file, const LineShape& shape, const ReadLimits& limits, offset_t most,
                    Entries& entries) {
  if (file.input().readers())
    if (const std::optional<offset_t> listed = read_lines_in_shares(file, shape, limits, most, entries))
      return *listed;
  return read_all_lines(file, shape, limits, most, entries);
}

}  // namespace spargo::detail
