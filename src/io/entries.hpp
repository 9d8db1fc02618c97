#pragma once

#include "io/text_file.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

enum class FileSymmetry { general, symmetric, skew, hermitian };

/// From `first` up to, but not including, `end`.
struct RowRange {
  offset_t first = 0, end = largest_index;

  offset_t size() const { return end - first; }
  bool has(offset_t row) const { return row >= first && row < end; }
  RowRange within(offset_t rows) const { return {std::min(first, rows), std::min(end, rows)}; }
};

inline RowRange own_range(const Split& split) { return {split.first(), split.first() + split.size()}; }

/// What a reader refuses beyond the format's own rules, and what it keeps.
struct ReadLimits {
  /// Where set, NaN is refused, and so is any magnitude above it.
  std::optional<double> largest = std::nullopt;

  /// Where set, only those rows are kept, and they then count from 0. `node` rows belong together.
  std::function<RowRange(offset_t rows, offset_t cols, int node)> keep = nullptr;

  /// Where set, these ranks all read the file, and share the work where they can.
  SplitPtr readers = nullptr;

  RowRange kept(offset_t rows, offset_t cols, int node = 1) const {
    return (keep ? keep(rows, cols, node) : RowRange{}).within(rows);
  }
  bool allows(double value) const { return !largest || std::abs(value) <= *largest; }
};

/// Why a value that the limits do not allow was refused.
std::string refusal(double value, std::string_view text);

/// A matrix's entries on the host, as a file lists them.
class Entries {
 public:
  /// Refuses a shape that is impossible or past the limits.
  Entries(const Origin& origin, offset_t rows, offset_t cols, offset_t declared, bool complex,
          FileSymmetry symmetry, RowRange kept = {});

  offset_t rows() const { return rows_; }
  offset_t cols() const { return cols_; }
  offset_t size() const { return size_; }
  RowRange kept() const { return kept_.within(rows_); }
  /// Numbers for each value.
  int parts() const { return parts_; }
  FileSymmetry symmetry() const { return symmetry_; }

  /// Keeps what is there. New entries are not initialised.
  void resize(offset_t size);
  void set_rows(offset_t rows) { rows_ = rows; }
  index_t* row() const { return row_.data(); }
  index_t* column() const { return column_.data(); }
  double* value() const { return value_.data(); }
  void add(offset_t i, offset_t j, const double* number);
  void drop_zeros();
  /// Drops the entries from `first` on that have no place in the kept rows, even when mirrored.
  void sift(offset_t first);

  /// These two mirror a stored triangle, add up repeats, and use up the entries.
  MatrixPtr to_sparse();
  /// Column by column.
  Array to_dense();

 private:
  void mirror();
  /// Leaves the entries of the kept rows, which then count from 0.
  void complete();
  template <class Keep>
  void keep_where(offset_t first, const Keep& keep);

  offset_t rows_, cols_, size_ = 0;
  int parts_;
  FileSymmetry symmetry_;
  RowRange kept_;
  Buffer<index_t> row_, column_;
  Buffer<double> value_;
};

/// Holds a file with a symmetric banner to one triangle.
struct TriangleCheck {
  offset_t lower_line = 0, upper_line = 0;  ///< The first of each; 0 for none.

  void see(offset_t i, offset_t j, offset_t line) {
    offset_t& first = i > j ? lower_line : upper_line;
    if (first == 0 && i != j) first = line;
  }
  void check(const TextFile& file) const;
};

}  // namespace spargo::detail
