#include "input.hpp"

#include "core/error.hpp"

namespace spargo::cli {
namespace {

using detail::Access, detail::Columns, detail::fail;

/// One row of the right length counts as a column.
Columns read_columns(const std::string& path, std::int64_t rows, const detail::ReadLimits& limits) {
  Columns columns = detail::load_columns(path, limits);
  if (columns.rows == 1 && columns.cols == rows) std::swap(columns.rows, columns.cols);
  if (columns.rows != rows) fail("{}: it has {} rows, and the matrix has {}", path, columns.rows, rows);
  if (columns.cols == 0) fail("{}: it has no columns", path);
  return columns;
}

ColumnSet as_option(const Columns& columns) {
  const detail::Block block{columns.values, columns.rows, columns.cols};
  if (is_complex(columns.values.type)) return Access::make<DenseMatrix<std::complex<double>>>(block);
  return Access::make<DenseMatrix<double>>(block);
}

void read_tangents(const SolveRequest& request, const detail::ReadLimits& limits, Input& input) {
  const std::int64_t rows = input.matrix->rows();
  for (const std::string& path : request.dA) {
    const detail::MatrixPtr& tangent = input.dA.emplace_back(detail::load_problem(path, limits).matrix);
    if (tangent->rows() != rows || tangent->cols() != rows)
      fail("{}: it is {} x {}, and the matrix is {} x {}", path, tangent->rows(), tangent->cols(), rows,
           rows);
  }
  if (request.db) input.db = read_columns(*request.db, rows, limits);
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

Input read_input(const SolveRequest& request, bool single) {
  const detail::ReadLimits limits{detail::largest_of(single ? detail::Type::f32 : detail::Type::f64)};
  const detail::Problem problem = detail::load_problem(request.matrix, limits);
  const std::int64_t rows = problem.matrix->rows();
  if (rows != problem.matrix->cols())
    fail("{}: the matrix is {} x {}, and only a square one can be solved", request.matrix, rows,
         problem.matrix->cols());
  Input input{problem.matrix, problem.right_sides, {}, problem.coordinates, "the matrix file's own"};
  if (request.b) {
    input.b = read_columns(*request.b, rows, limits);
    input.b_source = *request.b;
  } else if (input.b.cols == 0) {
    const Vector<double> ones(Device("cpu"), rows, 1.0);
    input.b = {Access::inner(ones), rows, 1};
    input.b_source = "all ones";
  }
  if (request.x0) input.x0 = read_columns(*request.x0, rows, limits);
  if (request.x0 && input.x0.cols != input.b.cols)
    fail("{}: it has {} columns, and b has {}", *request.x0, input.x0.cols, input.b.cols);
  read_tangents(request, limits, input);
  return input;
}

void read_option_files(const Settings& settings, const Input& input, Options& options) {
  const std::int64_t rows = input.matrix->rows();
  if (settings.null_space == "constant") {
    options.null_space = Vector<double>(Device("cpu"), rows, 1.0);
  } else if (settings.null_space) {
    options.null_space = as_option(read_columns(*settings.null_space, rows, {}));
  }
  if (settings.near_null_space)
    options.amg.near_null_space = as_option(read_columns(*settings.near_null_space, rows, {}));
  if (settings.coordinates) {
    options.amg.coordinates = as_option(detail::load_columns(*settings.coordinates, {}));
  } else if (input.coordinates.cols > 0 && !settings.near_null_space && !options.amg.block_size) {
    options.amg.coordinates = as_option(input.coordinates);
  }
}

}  // namespace spargo::cli
