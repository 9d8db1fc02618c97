#pragma once

#include "io/text_file.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

enum class Symmetry { general, symmetric, skew, hermitian };

/// What a reader refuses beyond the format's own rules.
struct ReadLimits {
  /// Where set, NaN is refused, and so is any magnitude above it.
  std::optional<double> largest = std::nullopt;

  bool allows(double value) const { return !largest || std::abs(value) <= *largest; }
};

/// Why a value that the limits do not allow was refused.
std::string refusal(double value, std::string_view text);

/// A matrix's entries on the host, as a file lists them.
class Entries {
 public:
  /// Refuses, at the file's current line, a shape that is impossible or past the limits.
  Entries(const TextFile& file, offset_t rows, offset_t cols, offset_t declared, bool complex,
          Symmetry symmetry);

  offset_t rows() const { return rows_; }
  offset_t cols() const { return cols_; }
  offset_t size() const { return size_; }
  /// Numbers for each value.
  int parts() const { return parts_; }

  /// Keeps what is there. New entries are not initialised.
  void resize(offset_t size);
  void set_rows(offset_t rows) { rows_ = rows; }
  index_t* row() const { return row_.data(); }
  index_t* column() const { return column_.data(); }
  double* value() const { return value_.data(); }
  void add(offset_t i, offset_t j, const double* number);
  void drop_zeros();

  /// These two mirror a stored triangle, add up repeats, and use up the entries.
  MatrixPtr to_sparse();
  /// Column by column.
  Array to_dense();

 private:
  void mirror();

  offset_t rows_, cols_, size_ = 0;
  int parts_;
  Symmetry symmetry_;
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
