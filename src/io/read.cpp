#include <spargo/io.hpp>

#include "io/formats.hpp"
#include "io/numbers.hpp"

namespace spargo {
namespace detail {
namespace {

/// Gives the first line that is not blank, and leaves it unread.
std::string_view first_words(TextFile& file) {
  for (auto line = file.peek_line(); line; file.next_line(), line = file.peek_line())
    if (!split_words(*line).empty()) return *line;
  file.fail("the file is empty");
}

Columns as_columns(const std::string& path, Entries entries) {
  try {
    return {entries.to_dense(), entries.kept().size(), entries.cols(), entries.rows()};
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

/// After a matrix, the first vector is its right-hand side, and any others are guesses or solutions.
Problem load_petsc_problem(InputFile& input, const ReadLimits& limits) {
  auto [matrix, vectors] = read_petsc(input, limits, false);
  if (!matrix) fail("{}: this PETSc file holds a vector, and a matrix is needed", input.path());
  const RowRange kept = matrix->kept();
  if (vectors.empty() || vectors[0].rows() != matrix->rows()) return {matrix->to_sparse()};
  return {matrix->to_sparse(), rows_of(as_columns(input.path(), std::move(vectors[0])), kept)};
}

Columns side_by_side(const std::string& path, std::vector<Entries>& vectors) {
  const Columns first = as_columns(path, vectors[0]);
  const offset_t rows = first.rows, cols = std::ssize(vectors);
  Columns all{make_array(host_queue(), first.values.type, rows * cols), rows, cols};
  for (offset_t j = 0; j < cols; ++j) {
    const Array values = as_columns(path, std::move(vectors[j])).values;
    if (values.size != rows || values.type != all.values.type)
      fail("{}: its vectors 0 and {} differ in length or type, so they are not columns", path, j);
    evaluate(slice(all.values, j * rows, rows), values);
  }
  return all;
}

Columns load_petsc_columns(InputFile& input, const ReadLimits& limits) {
  auto [matrix, vectors] = read_petsc(input, {limits.largest}, true);
  if (matrix && !vectors.empty()) vectors.erase(vectors.begin() + 1, vectors.end());
  const Columns all =
      vectors.empty() ? as_columns(input.path(), std::move(*matrix)) : side_by_side(input.path(), vectors);
  return rows_of(all, limits.kept(all.rows, all.cols));
}

Columns read_columns(const Device& device, const std::string& path, Type type) {
  Columns columns = load_columns(path, limits_for(type));
  check_fits(path, columns.values.type, type);
  columns.values = sent_to(columns.values, Access::queue(device), type);
  return columns;
}

}  // namespace

ReadLimits limits_for(Type type) { return is_double(type) ? ReadLimits{} : ReadLimits{largest_of(type)}; }

void check_fits(const std::string& path, Type found, Type wanted) {
  if (is_complex(found) && !is_complex(wanted))
    fail("{}: its values are complex; read it with a complex type", path);
}

Columns rows_of(const Columns& columns, RowRange range) {
  const offset_t rows = range.size();
  const Array values = make_array(host_queue(), columns.values.type, rows * columns.cols);
  for (offset_t j = 0; j < columns.cols; ++j)
    evaluate(slice(values, j * rows, rows), slice(columns.values, j * columns.rows + range.first, rows));
  return {values, rows, columns.cols, columns.rows};
}

Problem load_problem(const std::string& source, const ReadLimits& limits) {
  constexpr std::string_view gallery = "gallery:";
  if (source.starts_with(gallery))
    return make_gallery_problem(std::string_view(source).substr(gallery.size()), limits);
  InputFile input(source);
  input.share_among(limits.readers);
  if (is_numpy(input.start())) return {read_numpy(input, limits, false).to_sparse()};
  if (is_petsc(input.start())) return load_petsc_problem(input, limits);
  TextFile file(std::move(input));
  if (is_matrix_market(first_words(file))) return {read_matrix_market(file, limits, false).to_sparse()};
  // A Harwell-Boeing title may be blank. Then the line that was found is the counts, which are all numbers.
  const std::vector<std::string_view> words = split_words(first_words(file));
  if (file.line() == 0 || !std::all_of(words.begin(), words.end(), parse_integer)) file.next_line();
  return read_harwell_boeing(file, limits);
}

Columns load_columns(const std::string& path, const ReadLimits& limits) {
  InputFile input(path);
  input.share_among(limits.readers);
  if (is_numpy(input.start())) return as_columns(path, read_numpy(input, limits, true));
  if (is_petsc(input.start())) return load_petsc_columns(input, limits);
  TextFile file(std::move(input));
  return as_columns(path, is_matrix_market(first_words(file)) ? read_matrix_market(file, limits, true)
                                                              : read_plain_columns(file, limits));
}

Columns load_columns(const std::string& path, ReadLimits limits, offset_t rows, RowRange kept) {
  const auto is_row = [&](offset_t height, offset_t width) {
    return height == 1 && width == rows && rows != 1;
  };
  limits.keep = [&](offset_t height, offset_t width, int) {
    return is_row(height, width) ? RowRange{} : kept;
  };
  Columns columns = load_columns(path, limits);
  if (is_row(columns.rows_in_file, columns.cols)) columns = rows_of({columns.values, rows, 1}, kept);
  if (columns.rows_in_file != rows)
    fail("{}: it has {} rows, and the matrix has {}", path, columns.rows_in_file, rows);
  if (columns.cols == 0) fail("{}: it has no columns", path);
  return columns;
}

}  // namespace detail

using detail::Access, detail::type_of;

template <Value T>
SparseMatrix<T> read_matrix(const Device& device, const std::string& path) {
  const detail::MatrixPtr matrix = detail::load_problem(path, detail::limits_for(type_of<T>)).matrix;
  detail::check_fits(path, matrix->type(), type_of<T>);
  return Access::make<SparseMatrix<T>>(detail::sent_to(*matrix, Access::queue(device), type_of<T>));
}

template <Value T>
DenseMatrix<T> read_dense(const Device& device, const std::string& path) {
  const detail::Columns columns = detail::read_columns(device, path, type_of<T>);
  return Access::make<DenseMatrix<T>>(detail::Block{columns.values, columns.rows, columns.cols});
}

template <Value T>
Vector<T> read_vector(const Device& device, const std::string& path) {
  const detail::Columns columns = detail::read_columns(device, path, type_of<T>);
  if (columns.rows != 1 && columns.cols != 1)
    detail::fail("{}: it is {} x {}, which is not a vector; use read_dense", path, columns.rows,
                 columns.cols);
  return Access::make<Vector<T>>(columns.values, false);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)                                                 \
  template SparseMatrix<T> read_matrix<T>(const Device&, const std::string&); \
  template DenseMatrix<T> read_dense<T>(const Device&, const std::string&);   \
  template Vector<T> read_vector<T>(const Device&, const std::string&);
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
