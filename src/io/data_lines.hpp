#pragma once

// The lines of numbers in a Matrix Market file or a plain column.

#include "io/entries.hpp"

namespace spargo::detail {

/// What one line of data holds.
struct LineShape {
  int indices = 0;  // Row, then column.
  int numbers = 1;  // 0 for a pattern, 2 for a complex value.
  offset_t limit[2] = {};
  FileSymmetry symmetry = FileSymmetry::general;
  std::string_view comment_marks = "%";
};

/// Reads to the end of the file, and gives the number of entries that it lists. More than `most` are refused.
offset_t read_lines(TextFile& file, const LineShape& shape, const ReadLimits& limits, offset_t most,
                    Entries& entries);

}  // namespace spargo::detail
