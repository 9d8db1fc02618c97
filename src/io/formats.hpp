#pragma once

#include "io/entries.hpp"

#include <string>

namespace spargo::detail {

/// Columns on the host, one after the other. No columns means that there are none.
struct Columns {
  Array values;
  offset_t rows = 0, cols = 0;
};

/// A file's or the gallery's contents on the host, in double precision.
struct Problem {
  MatrixPtr matrix;
  Columns right_sides = {};
  Columns coordinates = {};  ///< Of the nodes, a column for each axis.
};

/// A path, or "gallery:NAME:N".
Problem load_problem(const std::string& source, const ReadLimits& limits);
Columns load_columns(const std::string& path, const ReadLimits& limits);

bool is_matrix_market(std::string_view first_line);
Entries read_matrix_market(TextFile& file, const ReadLimits& limits, bool keep_zeros);
Entries read_plain_column(TextFile& file, const ReadLimits& limits);
/// Also Rutherford-Boeing. The title line has been read.
Problem read_harwell_boeing(TextFile& file, const ReadLimits& limits);
/// From "NAME:N".
Problem make_gallery_problem(std::string_view name_and_size);

}  // namespace spargo::detail
