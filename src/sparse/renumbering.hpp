#pragma once

#include "sparse/matrix.hpp"

namespace spargo::detail {

class Renumbering;
using RenumberingPtr = std::shared_ptr<const Renumbering>;

/// The library's own numbering of a square matrix's rows and columns, and the structure that goes with it.
class Renumbering {
 public:
  /// Node k is the given node order[k]; with no order, they stay as they are. `nodes` has their connections.
  /// The structure has blocks, unless it would then hold many more entries than the given one.
  Renumbering(const Structure& given, const StructurePtr& nodes, const Buffer<index_t>& order);

  int node_size() const { return node_size_; }
  /// For each own row the given one, and the reverse.
  const Buffer<index_t>& order() const { return order_; }
  const Buffer<index_t>& place() const { return place_; }
  const StructurePtr& structure() const { return structure_; }

  /// Views of a vector in the other numbering.
  Array inward(const Array& given) const { return at_positions(given, as_array(order_)); }
  Array outward(const Array& own) const { return at_positions(own, as_array(place_)); }
  /// A copy of columns that have a row for each row of the matrix.
  Block inward(const Block& given) const;
  /// For a matrix with the given positions. While a caller holds the result, it is not made again.
  MatrixPtr inward(const MatrixPtr& given) const;
  /// An operator in the own numbering, for vectors in the given one.
  OperatorPtr outward(OperatorPtr own) const;

 private:
  int node_size_;
  Buffer<index_t> order_, place_;
  StructurePtr structure_;
  mutable Mutex mutex_;
  mutable std::weak_ptr<const Matrix> last_given_, last_made_;
};

/// Whether a matrix is so small or so regular that no numbering would make its products faster.
bool is_past_renumbering(const Matrix& matrix);
/// Whether its products wait for entries of x that lie far apart.
bool is_scattered(const Structure& structure);
/// Puts neighbours together, and the unknowns of a node into blocks. It is null where neither would pay.
RenumberingPtr renumbering_by_nodes(const Matrix& matrix, int node_size);

/// Row i is the given row order[i], or row i with no order. Column j becomes place[j], and the same with
/// none.
MatrixPtr renumbered(const Matrix& matrix, const Buffer<index_t>& order, const Buffer<index_t>& place);

}  // namespace spargo::detail
