#pragma once

// Making a matrix ready for a factorisation on the host.

#include "sparse/matrix.hpp"

#include <vector>

namespace spargo::detail {

/// An order for elimination, with what it predicts while all pivots stay on the diagonal.
struct FillOrder {
  std::vector<index_t> order;
  double entries = 0;  ///< Of one triangular factor.
  double work = 0;     ///< Multiplications for the Cholesky factor. LU takes twice as many.
};

/// Approximate minimum degree orders for one pattern. It keeps the latest few.
class Orders {
 public:
  /// For the structure, on the host, with its columns moved so that row i has column_of_row[i] on the
  /// diagonal.
  std::shared_ptr<const FillOrder> of(const Structure& structure,
                                      const std::vector<index_t>& column_of_row) const;

 private:
  mutable Mutex mutex_;
  mutable std::vector<std::pair<std::vector<index_t>, std::shared_ptr<const FillOrder>>> known_;
};

struct Arrangement {
  bool scale, match, reorder;
};

/// Entry (i, j) of `matrix` is entry (row_order[i], column_order[j]) of the original, times row_factor[i] and
/// column_factor[j]. All of it is on the host, and in double precision.
struct Arranged {
  MatrixPtr matrix;
  Buffer<index_t> row_order, column_order;
  std::vector<double> row_factor, column_factor;
  std::shared_ptr<const FillOrder> fill;  ///< Where it was reordered.
  index_t unmatched_row = -1;             ///< Where matching showed the matrix to be singular.
};

Arranged arranged(const Matrix& matrix, const Arrangement& steps, const Orders& orders);

/// For a Report, where it has an unmatched row.
std::string singular_pattern_note(const Arranged& arranged);

/// Throws OutOfMemory unless the device "cpu" could still give that many bytes.
void check_room_on_host(std::string_view what, double bytes);

}  // namespace spargo::detail
