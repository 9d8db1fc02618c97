// Each node goes to the rank of its first edge. A rank then has its nodes' unknowns of all the problems, one
// problem after the other.

#include "core/error.hpp"
#include "precond/column_set.hpp"
#include "precond/nodal_space.hpp"
#include "ranks/redistribution.hpp"
#include "ranks/row_fetch.hpp"
#include "ranks/split_toolbox.hpp"
#include "ranks/splits.hpp"
#include "sparse/product.hpp"

namespace spargo::detail {
namespace {

/// Every rank gives all of them, or a run in the order of the ranks.
Block coordinates_of_nodes(const PreconditionerInput& input, offset_t nodes) {
  const ColumnSet& option = input.options.ams.coordinates;
  const SplitPtr among = input.matrix->height().split;
  if (!on_any_rank(among, option.rows() != nodes)) {
    const SplitPtr shares = even_split(among->ranks(), nodes, 1);
    const Block all = checked_column_set(option, *input.matrix, nodes, "ams.coordinates");
    Block own =
        make_block(input.matrix->queue(), all.values.type, shares->size(), all.cols, Order::column_major);
    for (offset_t axis = 0; axis < all.cols; ++axis)
      evaluate(column_of(own, axis), slice(column_of(all, axis), shares->first(), shares->size()));
    own.row_split = shares;
    return own;
  }
  const Extent given = extent_like(among, option.rows());
  if (given.total() != nodes)
    fail(
        "ams.coordinates has {} rows on all ranks together, and ams.gradient has {} columns; each must have "
        "one for each node",
        given.total(), nodes);
  return checked_column_set(option, *input.matrix, given, "ams.coordinates");
}

Dealt deal_nodes(const SplitStructure& gradient, const List& new_edge, const SplitPtr& edges) {
  const SplitStructure& by_node = *gradient.transposed();
  const List edge_of_column = by_node.over_columns(new_edge);
  const StructurePtr strip = sent_to(by_node.strip(), host_queue());
  std::vector<DealtItem> nodes;
  for (index_t node = 0; node < strip->rows(); ++node) {
    offset_t first = edges->total() - 1;
    for (const index_t column : graph_of(*strip).neighbours(node))
      first = std::min(first, edge_of_column[column]);
    nodes.push_back({first, edges->owner(first), 1});
  }
  return deal(edges, nodes);
}

class SplitNodalSpace final : public NodalSpace {
 public:
  explicit SplitNodalSpace(const PreconditionerInput& input) {
    make_maps(input);
    const SplitStructure& map = *map_;
    const SplitPtr& edges = map.rows;
    const SplitStructure& matrix = *as_split(*input.matrix)->structure();
    const std::size_t value_size = size_of(input.matrix->type());
    const SplitPtr unknowns = widened(map.columns.split(), std::ssize(strips_));

    const MatrixPtr all = side_by_side(strips_);
    interpolation_ = RowTransfer(all->structure(), counting(edges->first(), edges->size()),
                                 of_all_problems(map.columns), {edges, unknowns})
                         .matrix(all->values());
    strip_ = without_blocks(matrix.strip());
    rows_.emplace(matrix.columns, matrix.route, map.columns, *strips_[0]->structure());
    right_product_ = product_structure(*strip_, *rows_->structure(), value_size);
    galerkin_ =
        product_structure(*strips_[0]->structure()->transposed_positions(), *right_product_, value_size);
    sums_.emplace(own_parts(*as_split(*input.matrix))->structure(), of_all_problems(map.columns),
                  of_all_problems(rows_->columns()), RowTransfer::Target{unknowns, unknowns});
  }

  SparseOperatorPtr interpolation() const override { return interpolation_; }

  SparseOperatorPtr galerkin(const SparseOperator& matrix) const override {
    return sums_->matrix(own_parts(*as_split(matrix))->values());
  }

 private:
  void make_maps(const PreconditionerInput& input) {
    const QueuePtr& queue = input.matrix->queue();
    const SplitPtr edges = input.matrix->height().split, given_edges = given_extent(edges).split;
    const MatrixPtr own =
        checked_gradient(own_rows_of(input.options.ams.gradient, *input.matrix, given_edges, "ams.gradient"),
                         given_edges->first());
    const Block coordinates = coordinates_of_nodes(input, own->cols());
    const SplitMatrixPtr given = SplitMatrix::of_rows(given_edges, coordinates.row_split, own);
    const SplitStructure& structure = *given->structure();

    const List new_edge = in_given_distribution(edges, queue, counting(edges->first(), edges->size()));
    const Dealt nodes = deal_nodes(structure, new_edge, edges);
    const RowTransfer move(structure.strip(), new_edge, structure.over_columns(nodes.first),
                           {edges, nodes.split});
    map_ = move.structure();
    strips_ = {move.matrix(given->strip_values())->strip().matrix};
    for (offset_t axis = 0; axis < coordinates.cols; ++axis) {
      const Array values =
          values_along_axis(evaluated(queue, given->formula(Mode::plain, column_of(coordinates, axis))));
      strips_.push_back(
          std::make_shared<Matrix>(strips_[0]->structure(), move.matrix(values)->strip_values()));
    }
  }

  /// The global unknown for each node of the numbering, in one problem after the other.
  List of_all_problems(const Numbering& nodes) const {
    const Split& split = *nodes.split();
    const offset_t problems = std::ssize(strips_);
    List unknowns;
    for (offset_t problem = 0; problem < problems; ++problem) {
      for (const offset_t node : nodes.all_global()) {
        const int owner = split.owner(node);
        unknowns.push_back((problems - 1) * split.starts()[owner] + problem * split.size_on(owner) + node);
      }
    }
    return unknowns;
  }

  /// What this rank's edges add to the Galerkin products.
  MatrixPtr own_parts(const SplitMatrix& matrix) const {
    const Matrix strip(strip_, matrix.strip_values());
    std::vector<MatrixPtr> blocks;
    for (const MatrixPtr& map : strips_)
      blocks.push_back(product_on(galerkin_, *map->in_mode(Mode::transposed),
                                  *product_on(right_product_, strip, *rows_->matrix(map->values()))));
    return along_diagonal(blocks);
  }

  SplitStructurePtr map_;
  std::vector<MatrixPtr> strips_;  ///< Of the maps, which are all on that structure.
  SparseOperatorPtr interpolation_;
  StructurePtr strip_, right_product_, galerkin_;
  std::optional<RowFetch> rows_;
  std::optional<RowTransfer> sums_;
};

}  // namespace

std::unique_ptr<const NodalSpace> split_nodal_space(const PreconditionerInput& input) {
  return std::make_unique<SplitNodalSpace>(input);
}

}  // namespace spargo::detail
