#include "input.hpp"

#include "core/error.hpp"

#include <numeric>

namespace spargo::cli {
namespace {

using detail::Access, detail::Columns, detail::fail;

Columns read_columns(const std::string& path, const Input& input, const detail::ReadLimits& limits) {
  return detail::load_columns(path, limits, input.rows, input.own());
}

Columns ones_for(const Input& input) {
  const Vector<double> ones(Device("cpu"), input.own().size(), 1.0);
  return {Access::inner(ones), ones.size(), 1};
}

/// The options' offsets are over all rows. A block that two ranks share is cut in two.
void confine_blocks(const Input& input, std::vector<std::int64_t>& offsets) {
  if (offsets.empty()) return;
  if (offsets.back() != input.rows)
    fail("the blocks' offsets end at {}, and must end at the matrix's {} rows", offsets.back(), input.rows);
  const detail::RowRange own = input.own();
  for (std::int64_t& offset : offsets) offset = std::clamp(offset, own.first, own.end) - own.first;
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
}

Columns read_coordinates(const std::string& path, const Input& input) {
  detail::ReadLimits limits;
  limits.keep = [&](std::int64_t nodes, std::int64_t axes, int) {
    if (nodes * axes != input.rows)
      fail("{}: amg.coordinates is {} x {}, which gives {} unknowns; the matrix has {} rows", path, nodes,
           axes, nodes * axes, input.rows);
    const detail::RowRange own = input.own();
    return axes > 0 ? detail::RowRange{own.first / axes, own.end / axes} : detail::RowRange{};
  };
  return detail::load_columns(path, limits);
}

ColumnSet as_option(const Columns& columns) {
  const detail::Block block{columns.values, columns.rows, columns.cols};
  if (is_complex(columns.values.type)) return Access::make<DenseMatrix<std::complex<double>>>(block);
  return Access::make<DenseMatrix<double>>(block);
}

void read_tangents(const SolveRequest& request, detail::ReadLimits limits, Input& input) {
  for (const std::string& path : request.dA) {
    limits.keep = [&](std::int64_t rows, std::int64_t cols, int) {
      if (rows != input.rows || cols != input.rows)
        fail("{}: it is {} x {}, and the matrix is {} x {}", path, rows, cols, input.rows, input.rows);
      return input.own();
    };
    input.dA.push_back(detail::load_problem(path, limits).matrix);
  }
  if (request.db) input.db = read_columns(*request.db, input, limits);
  if (request.db && !input.dA.empty() && input.db.cols != std::ssize(input.dA))
    fail("{}: it has {} columns, and there are {} of --dA; give one of each for each tangent", *request.db,
         input.db.cols, input.dA.size());
  if (input.tangents() > 0 && input.b.cols != 1)
    fail("derivatives need one right-hand side, and b has {} columns", input.b.cols);
}

}  // namespace

bool Input::is_complex() const {
  using detail::is_complex;
  return is_complex(matrix->type()) || is_complex(b.values.type) || is_complex(x0.values.type) ||
         is_complex(db.values.type) ||
         std::any_of(dA.begin(), dA.end(), [](const auto& tangent) { return is_complex(tangent->type()); });
}

Input read_input(const SolveRequest& request, bool single, const Team& team) {
  Input input;
  detail::ReadLimits limits{detail::largest_of(single ? detail::Type::f32 : detail::Type::f64)};
  const Settings& settings = request.settings;
  for (const auto& path : {std::optional(request.matrix), request.b, request.x0, request.db,
                           settings.null_space, settings.near_null_space, settings.coordinates})
    if (path) team.check_source(*path);
  for (const std::string& path : request.dA) team.check_source(path);
  const std::int64_t named_node = settings.options.amg.block_size.value_or(settings.coordinates ? 6 : 1);
  std::int64_t cols = 0;
  limits.keep = [&](std::int64_t height, std::int64_t width, int node) {
    input.rows = height, cols = width;
    if (const int block = settings.options.amg.block_size.value_or(1); height % block != 0)
      fail("amg.block_size is {}, which does not divide the {} rows of the matrix", block, height);
    input.split = team.share_out(height, std::lcm<std::int64_t>(node, named_node));
    return input.own();
  };
  const detail::Problem problem = detail::load_problem(request.matrix, limits);
  if (input.rows != cols)
    fail("{}: the matrix is {} x {}, and only a square one can be solved", request.matrix, input.rows, cols);
  input.matrix = problem.matrix;
  input.b = problem.right_sides;
  input.coordinates = problem.coordinates;
  if (request.b) {
    input.b = read_columns(*request.b, input, limits);
    input.b_source = *request.b;
  } else if (input.b.cols == 0) {
    input.b = ones_for(input);
    input.b_source = "all ones";
  }
  if (request.x0) input.x0 = read_columns(*request.x0, input, limits);
  if (request.x0 && input.x0.cols != input.b.cols)
    fail("{}: it has {} columns, and b has {}", *request.x0, input.x0.cols, input.b.cols);
  read_tangents(request, limits, input);
  return input;
}

void read_option_files(const Settings& settings, const Input& input, Options& options) {
  confine_blocks(input, options.block_jacobi.offsets);
  confine_blocks(input, options.block_ilu.offsets);
  if (settings.null_space == "constant") {
    options.null_space = as_option(ones_for(input));
  } else if (settings.null_space) {
    options.null_space = as_option(read_columns(*settings.null_space, input, {}));
  }
  if (settings.near_null_space)
    options.amg.near_null_space = as_option(read_columns(*settings.near_null_space, input, {}));
  if (settings.coordinates) {
    options.amg.coordinates = as_option(read_coordinates(*settings.coordinates, input));
  } else if (input.coordinates.cols > 0 && !settings.near_null_space && !options.amg.block_size) {
    options.amg.coordinates = as_option(input.coordinates);
  }
}

}  // namespace spargo::cli
