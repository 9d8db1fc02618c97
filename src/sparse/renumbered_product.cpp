#include "sparse/renumbered_product.hpp"

#include "sparse/nodes.hpp"

namespace spargo::detail {
namespace {

/// Its product has x[source[i]] in row i.
MatrixPtr permutation_matrix(const Buffer<index_t>& source, Type type) {
  const QueuePtr& queue = source.queue();
  const auto start = buffer_of<offset_t>(evaluated(queue, positions(source.size() + 1)));
  return std::make_shared<Matrix>(std::make_shared<Structure>(source.size(), start, source),
                                  constant_array(queue, type, source.size(), 1));
}

}  // namespace

RenumberedProducts::RenumberedProducts(RenumberingPtr numbering, Type type)
    : numbering_(std::move(numbering)),
      into_(permutation_matrix(numbering_->order(), type)),
      out_of_(permutation_matrix(numbering_->place(), type)) {}

Term RenumberedProducts::formula(const Matrix& inward, Mode mode, const Term& x) const {
  return leaf_term(out_of_, inward.formula(mode, leaf_term(into_, x)));
}

std::shared_ptr<const RenumberedProducts> renumbered_products(const Matrix& matrix) {
  if (matrix.rows() != matrix.cols() || is_past_renumbering(matrix)) return nullptr;
  RenumberingPtr numbering = renumbering_by_nodes(matrix, unknowns_per_node(matrix, matrix.is_hermitian()));
  return numbering ? std::make_shared<RenumberedProducts>(std::move(numbering), matrix.type()) : nullptr;
}

}  // namespace spargo::detail
