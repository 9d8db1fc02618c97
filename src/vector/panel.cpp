#include "vector/panel.hpp"

#include <optional>

namespace spargo::detail {
namespace {

std::optional<Array> view_of(std::span<const Array> vectors, int columns) {
  Array panel = vectors[0];
  if (columns == 1) return panel;
  if (std::ssize(vectors) != columns || panel.places) return std::nullopt;
  panel.columns = columns;
  panel.pitch = vectors[1].offset - panel.offset;
  if (panel.pitch <= 0) return std::nullopt;
  for (int column = 1; column < columns; ++column)
    if (!same(column_of(panel, column), vectors[column])) return std::nullopt;
  return panel;
}

/// Copies of its columns go at full speed, unlike those of an interleaved panel's.
Array column_major_like(const Array& vector, int columns) {
  const Array entries = make_array(queue_of(vector), vector.type, vector.size * columns);
  return with_split(as_panel(entries, columns, Order::column_major), vector.split);
}

}  // namespace

std::vector<Array> separate_columns(const Block& block) {
  std::vector<Array> columns(block.cols);
  for (offset_t j = 0; j < block.cols; ++j) columns[j] = column_of(block, j);
  return columns;
}

Array joined(std::span<const Array> vectors, int columns) {
  if (const std::optional<Array> view = view_of(vectors, columns)) return *view;
  Array copy = column_major_like(vectors[0], columns);
  for (int column = 0; column < columns; ++column)
    evaluate(column_of(copy, column), vectors[column < std::ssize(vectors) ? column : 0]);
  return copy;
}

Array interleaved(std::span<const Array> vectors, int columns) {
  const Array panel = joined(vectors, columns);
  return columns == 1 ? panel : evaluated(queue_of(panel), panel);
}

void scatter_columns(std::span<const Array> vectors, const Array& panel) {
  if (const std::optional<Array> view = view_of(vectors, panel.columns)) {
    if (!same(*view, panel)) evaluate(*view, panel);
    return;
  }
  const Array copy = column_major_like(vectors[0], panel.columns);
  evaluate(copy, panel);
  for (int column = 0; column < std::ssize(vectors); ++column)
    evaluate(vectors[column], column_of(copy, column));
}

}  // namespace spargo::detail
