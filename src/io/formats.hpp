#pragma once

#include "io/entries.hpp"

#include <string>

namespace spargo::detail {

/// Columns on the host, one after the other. No columns means that there are none.
struct Columns {
  Array values;
  offset_t rows = 0, cols = 0;
  offset_t rows_in_file = rows;  ///< More where only some were kept.
};

/// A copy of those rows.
Columns rows_of(const Columns& columns, RowRange range);

/// A file's or the gallery's contents on the host, in double precision.
struct Problem {
  MatrixPtr matrix;
  Columns right_sides = {};
  Columns coordinates = {};  ///< Of the nodes, a column for each axis.
};

/// A path, or "gallery:NAME:N".
Problem load_problem(const std::string& source, const ReadLimits& limits);
Columns load_columns(const std::string& path, const ReadLimits& limits);
/// Those rows of a file that must have `rows`. One row of that length counts as a column.
Columns load_columns(const std::string& path, ReadLimits limits, offset_t rows, RowRange kept);

/// Single precision refuses what would become Inf.
ReadLimits limits_for(Type type);
/// Throws for complex values that are wanted as real ones.
void check_fits(const std::string& path, Type found, Type wanted);

/// A Matrix Market array, or NumPy's where the path ends in ".npy", from parts of its columns in turn.
/// `produce` calls its argument with each.
void write_in_parts(const std::string& path, offset_t rows, offset_t cols, Type type,
                    const std::function<void(const std::function<void(const Array&)>&)>& produce);

bool is_matrix_market(std::string_view first_line);
Entries read_matrix_market(TextFile& file, const ReadLimits& limits, bool keep_zeros);
/// The first is for one number on a line, on all threads.
Entries read_plain_column(TextFile& file, const ReadLimits& limits);
Entries read_plain_columns(TextFile& file, const ReadLimits& limits);

/// An .npy file or a zip archive.
bool is_numpy(std::string_view start);
Entries read_numpy(InputFile& file, const ReadLimits& limits, bool keep_zeros);
/// What comes before the values, column by column. One column is a vector.
std::string npy_header(offset_t rows, offset_t cols, Type type);

/// A matrix, vectors, or the one and then the others. The vectors keep all their rows.
struct PetscObjects {
  std::optional<Entries> matrix;
  std::vector<Entries> vectors;
};
bool is_petsc(std::string_view start);
PetscObjects read_petsc(InputFile& file, const ReadLimits& limits, bool keep_zeros);

/// Also Rutherford-Boeing. The title line has been read.
Problem read_harwell_boeing(TextFile& file, const ReadLimits& limits);
/// From "NAME:N".
Problem make_gallery_problem(std::string_view name_and_size, const ReadLimits& limits);

}  // namespace spargo::detail
