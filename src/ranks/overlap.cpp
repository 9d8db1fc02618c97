#include "ranks/overlap.hpp"

namespace spargo::detail {
namespace {

RowFetch fetch_of(const Numbering& rows, const SplitStructure& matrix) {
  return {rows, Route::fetching(rows.split(), matrix.queue(), rows.others()), matrix.columns,
          *without_blocks(matrix.strip())};
}

// The rows of one layer were the columns of the layer before, so each holds the last.
Numbering rows_within(const SplitStructure& connections, int layers) {
  Numbering rows = layers > 0 ? connections.columns : Numbering(connections.rows, {});
  for (int layer = 1; layer < layers; ++layer) rows = fetch_of(rows, connections).columns();
  return rows;
}

}  // namespace

Overlap::Overlap(const SplitStructure& given, const SplitStructure& connections, int layers)
    : rows_(rows_within(connections, layers)), fetch_(fetch_of(rows_, given)) {
  const List row_of = rows_.all_global(), column_of = fetch_.columns().all_global();
  std::vector<index_t> place(column_of.size(), -1);
  for (std::size_t j = 0, i = 0; j < column_of.size(); ++j) {
    while (i < row_of.size() && row_of[i] < column_of[j]) ++i;
    if (i < row_of.size() && row_of[i] == column_of[j]) place[j] = static_cast<index_t>(i);
  }

  const StructurePtr on_host = sent_to(fetch_.structure(), host_queue());
  const GraphView fetched = graph_of(*on_host);
  Graph pattern;
  List kept;
  for (index_t row = 0; row < fetched.vertices(); ++row) {
    for (offset_t k = fetched.start[row]; k < fetched.start[row + 1]; ++k) {
      if (place[fetched.target[k]] < 0) continue;
      pattern.target.push_back(place[fetched.target[k]]);
      kept.push_back(k);
    }
    pattern.start.push_back(std::ssize(kept));
  }
  kept_ = on_device(given.queue(), kept);
  structure_ = structure_from(pattern, given.queue());
}

MatrixPtr Overlap::matrix(const SplitMatrix& given) const {
  return std::make_shared<Matrix>(
      structure_,
      evaluated(given.queue(), at_positions(fetch_.matrix(given.strip_values())->values(), kept_)));
}

}  // namespace spargo::detail
