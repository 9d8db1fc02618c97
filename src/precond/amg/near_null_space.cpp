#include "precond/amg/near_null_space.hpp"

#include "core/error.hpp"
#include "precond/precond.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

/// Each unknown's translation, then the turns about the centre, in each plane of two axes.
Block body_modes(const Stored& matrix, int block, const Block& coordinates) {
  const offset_t axes = coordinates.cols, nodes = matrix.rows() / block;
  Block modes = make_block(matrix.queue(), matrix.type(), matrix.rows(), block + axes * (axes - 1) / 2,
                           Order::row_major);
  if (block > 1) evaluate(modes.values, 0.0);
  const auto part = [&](offset_t mode, offset_t unknown) {
    return slice(column_of(modes, mode), std::min(unknown, modes.rows), nodes, block);
  };
  const auto centred = [&](offset_t axis) {
    const Array along = column_of(coordinates, axis);
    return own_part(along) - evaluate_scalar(along, along.type, Reduction::mean);
  };
  offset_t mode = 0;
  for (; mode < block; ++mode) evaluate(part(mode, mode), 1.0);
  for (offset_t first = 0; first < axes; ++first) {
    for (offset_t second = first + 1; second < axes; ++second, ++mode) {
      evaluate(part(mode, first), -centred(second));
      evaluate(part(mode, second), centred(first));
    }
  }
  return modes;
}

/// The largest node that fits every rank's pattern.
int common_node(const Stored& matrix) {
  const bool hermitian = matrix.is_hermitian();
  const int own = matrix.rows() > 0 ? unknowns_per_node(*matrix.own_block(), hermitian) : 0;
  int node = 0;
  for (const int each : from_each_rank(matrix.height().split, own)) node = std::gcd(node, each);
  return node;
}

}  // namespace

NearNullSpace near_null_space(const Stored& matrix, const Array& diagonal, const Options& options) {
  const AmgOptions& amg = options.amg;
  const offset_t rows = matrix.rows(), nodes = amg.coordinates.rows(), axes = amg.coordinates.cols();
  const std::string_view holder = diagonal.split ? "the rank's share of the matrix" : "the matrix";
  if (axes > 0 && (nodes * axes != rows || amg.block_size.value_or(axes) != axes))
    fail("amg.coordinates is {} x {}, which gives {} unknowns in nodes of {}; {} has {} rows{}", nodes, axes,
         nodes * axes, axes, holder, rows,
         amg.block_size ? fmt::format(" in nodes of {}", *amg.block_size) : "");
  const int block = axes > 0         ? static_cast<int>(axes)
                    : amg.block_size ? *amg.block_size
                                     : common_node(matrix);
  if (rows % block != 0)
    fail("amg.block_size is {}, which does not divide the {} rows of {}", block, rows, holder);

  const auto given = [&](const ColumnSet& columns, std::string_view name) {
    Block modes = checked_columns(columns, matrix, matrix.height(), name);
    // Their squares must stay in range.
    for (offset_t j = 0; j < modes.cols; ++j) {
      const Array mode = column_of(modes, j),
                  largest = evaluate_scalar(mode, real_of(mode.type), Reduction::norm_inf);
      if (value_of(largest) == 0) fail("column {} of {} has only zeros", j, name);
      evaluate(mode, mode / largest);
    }
    return modes;
  };
  const Block modes = amg.near_null_space.cols() > 0 ? given(amg.near_null_space, "amg.near_null_space")
                      : axes > 0
                          ? body_modes(matrix, block,
                                       checked_columns(amg.coordinates, matrix,
                                                       extent_like(diagonal.split, nodes), "amg.coordinates"))
                      : options.null_space.cols() >= block && options.null_space.cols() <= most_modes
                          ? given(options.null_space, "null_space")
                          : body_modes(matrix, block, {});
  return {block, static_cast<int>(modes.cols), plain_block(modes, Order::row_major).values,
          evaluated(matrix.queue(), abs(diagonal))};
}

}  // namespace spargo::detail
