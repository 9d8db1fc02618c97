#include "precond/amg/near_null_space.hpp"

#include "core/error.hpp"
#include "precond/column_set.hpp"
#include "ranks/redistribution.hpp"
#include "ranks/splits.hpp"
#include "sparse/nodes.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

/// A translation for each unknown of a node. With coordinates, there is also a rotation about the centre in
/// each plane of two axes.
Block rigid_body_modes(const SparseOperator& matrix, int node_size, const Block& coordinates) {
  const offset_t axes = coordinates.cols, nodes = matrix.rows() / node_size;
  const offset_t rotations = axes * (axes - 1) / 2;
  Block modes =
      make_block(matrix.queue(), matrix.type(), matrix.rows(), node_size + rotations, Order::row_major);
  if (node_size > 1) evaluate(modes.values, 0.0);
  const auto component = [&](offset_t mode, offset_t unknown) {
    return slice(column_of(modes, mode), std::min(unknown, modes.rows), nodes, node_size);
  };
  const auto centred = [&](offset_t axis) {
    const Array along = column_of(coordinates, axis);
    return own_part(along) - evaluate_scalar(along, along.type, Reduction::mean);
  };

  for (offset_t unknown = 0; unknown < node_size; ++unknown) evaluate(component(unknown, unknown), 1.0);
  offset_t mode = node_size;
  for (offset_t first = 0; first < axes; ++first) {
    for (offset_t second = first + 1; second < axes; ++second) {
      evaluate(component(mode, first), -centred(second));
      evaluate(component(mode, second), centred(first));
      ++mode;
    }
  }
  return modes;
}

/// The caller's vectors, each over its largest entry so that their squares stay in range.
Block given_modes(const SparseOperator& matrix, const ColumnSet& columns, std::string_view name) {
  Block modes = checked_column_set(columns, matrix, matrix.height(), name);
  for (offset_t j = 0; j < modes.cols; ++j) {
    const Array mode = column_of(modes, j);
    const Array largest = evaluate_scalar(mode, real_of(mode.type), Reduction::norm_inf);
    if (value_of(largest) == 0) fail("column {} of {} has only zeros", j, name);
    evaluate(mode, mode / largest);
  }
  return modes;
}

/// The largest node that fits every rank's part of the matrix.
int detected_node_size(const SparseOperator& matrix) {
  if (const SplitMatrix* split = as_split(matrix); split && split->structure()->nodes)
    return split->structure()->block_height();
  const bool hermitian = matrix.is_hermitian();
  const int own = matrix.rows() > 0 ? unknowns_per_node(*matrix.own_block(), hermitian) : 0;
  int size = 0;
  for (const int each : from_each_rank(matrix.height().split, own)) size = std::gcd(size, each);
  return size;
}

int checked_node_size(const SparseOperator& matrix, const AmgOptions& options, const Renumbering* numbering) {
  const offset_t rows = matrix.rows(), given_rows = given_extent(matrix.height()).size;
  const std::string_view holder = matrix.height().split ? "the rank's share of the matrix" : "the matrix";
  if (const offset_t axes = options.coordinates.cols(); axes > 0) {
    const offset_t nodes = options.coordinates.rows();
    if (nodes * axes != given_rows || options.block_size.value_or(axes) != axes)
      fail("amg.coordinates is {} x {}, which gives {} unknowns in nodes of {}; {} has {} rows{}", nodes,
           axes, nodes * axes, axes, holder, given_rows,
           options.block_size ? fmt::format(" in nodes of {}", *options.block_size) : "");
    return static_cast<int>(axes);
  }
  if (numbering) return numbering->node_size();
  const int size = options.block_size ? *options.block_size : detected_node_size(matrix);
  if (rows % size != 0)
    fail("amg.block_size is {}, which does not divide the {} rows of {}", size, rows, holder);
  return size;
}

Block node_coordinates(const SparseOperator& matrix, const ColumnSet& option) {
  const SplitPtr rows = matrix.height().split;
  Block given = checked_column_set(option, matrix, extent_like(rows, option.rows()), "amg.coordinates");
  if (!rows || !rows->origin()) return given;
  // Node by node they have a number for each row.
  Block moved{rows->origin()->moves->inward(plain_block(given, Order::row_major).values),
              rows->size() / given.cols, given.cols, Order::row_major};
  moved.row_split = nodes_of(rows, given.cols);
  return moved;
}

Block finest_modes(const SparseOperator& matrix, int node_size, const Options& options) {
  const AmgOptions& amg = options.amg;
  if (amg.near_null_space.cols() > 0) return given_modes(matrix, amg.near_null_space, "amg.near_null_space");
  if (amg.coordinates.cols() > 0)
    return rigid_body_modes(matrix, node_size, node_coordinates(matrix, amg.coordinates));
  const offset_t null_vectors = options.null_space.cols();
  if (null_vectors >= node_size && null_vectors <= most_modes)
    return given_modes(matrix, options.null_space, "null_space");
  return rigid_body_modes(matrix, node_size, {});
}

}  // namespace

NearNullSpace near_null_space(const SparseOperator& matrix, const Array& diagonal, const Options& options,
                              const Renumbering* numbering) {
  const int node_size = checked_node_size(matrix, options.amg, numbering);
  Block modes = finest_modes(matrix, node_size, options);
  const bool are_given =
      options.amg.near_null_space.cols() + options.amg.coordinates.cols() + options.null_space.cols() > 0;
  if (numbering && are_given) modes = numbering->inward(modes);
  return {.node_size = node_size,
          .modes = static_cast<int>(modes.cols),
          .vectors = plain_block(modes, Order::row_major).values,
          .scale = evaluated(matrix.queue(), abs(diagonal))};
}

}  // namespace spargo::detail
