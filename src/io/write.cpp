// Writes Matrix Market. Numbers have the fewest digits that read back as the same value.

#include <spargo/io.hpp>

#include "core/error.hpp"
#include "core/threads.hpp"
#include "io/formats.hpp"
#include "io/output_file.hpp"
#include "sparse/matrix.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>

namespace spargo {
namespace detail {
namespace {

using Format = WriteOptions::Format;
using Field = WriteOptions::Field;
using WriteSymmetry = WriteOptions::Symmetry;

/// Entries on the host: listed with their places, or all of them, column by column.
struct Content {
  offset_t rows, cols;
  Array values;
  std::vector<index_t> row = {}, column = {};
  bool dense = true;
};

class Writer {
 public:
  Writer(const std::string& path, Content content, const WriteOptions& options)
      : path_(path),
        content_(std::move(content)),
        options_(options),
        values_(to_complex_host(content_.values)) {
    array_ = options.format == Format::array || (options.format == Format::automatic && content_.dense);
    if (array_ && options.field == Field::pattern) refuse("an array cannot have the field pattern");
    if (options.vector_object && (content_.cols != 1 || options.symmetry != WriteSymmetry::general))
      refuse("only one column, with general symmetry, can be written as a vector");
    const auto is_whole = [](std::complex<double> z) {
      return z.imag() == 0 && std::fmod(z.real(), 1.0) == 0;
    };
    if (options.field == Field::integer && !std::all_of(values_.begin(), values_.end(), is_whole))
      refuse("the values are not all integers");
    if (array_ && !content_.dense) spread();
    if (options.symmetry != WriteSymmetry::general) check_symmetry();
  }

  void write() const {
    OutputFile file(path_);
    file.write(header());
    write_lines(file);
    file.commit();
  }

  void write_lines(OutputFile& file) const {
    constexpr offset_t piece = 8192;
    const offset_t count = std::ssize(values_);
    std::vector<std::string> texts(4 * static_cast<std::size_t>(thread_count()));
    for (offset_t first = 0; first < count; first += piece * std::ssize(texts)) {
      parallel_tasks(std::ssize(texts), [&](offset_t p) {
        std::string text;
        for (offset_t k = first + p * piece; k < std::min(count, first + (p + 1) * piece); ++k)
          if (is_written(k)) append_line(k, text);
        texts[p] = std::move(text);
      });
      for (const std::string& text : texts) file.write(text);
    }
  }

  std::string header() const {
    constexpr std::string_view fields[] = {"real", "integer", "pattern"};
    constexpr std::string_view symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    const bool plainly_symmetric = options_.symmetry == WriteSymmetry::hermitian && !has_imaginary_parts();
    std::string text =
        fmt::format("%%MatrixMarket {} {} {} {}\n{}", options_.vector_object ? "vector" : "matrix",
                    array_ ? "array" : "coordinate",
                    has_imaginary_parts() ? "complex" : fields[static_cast<int>(options_.field)],
                    symmetries[plainly_symmetric ? 1 : static_cast<int>(options_.symmetry)], content_.rows);
    if (!options_.vector_object) text += fmt::format(" {}", content_.cols);
    offset_t written = 0;
    for (offset_t k = 0; k < std::ssize(values_); ++k) written += is_written(k);
    return text + (array_ ? "\n" : fmt::format(" {}\n", written));
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const { fail("{}: not written: {}", path_, why); }

  offset_t row(offset_t k) const { return content_.dense ? k % content_.rows : content_.row[k]; }
  offset_t column(offset_t k) const { return content_.dense ? k / content_.rows : content_.column[k]; }
  bool has_imaginary_parts() const {
    return is_complex(content_.values.type) && options_.field == Field::automatic;
  }

  bool is_written(offset_t k) const {
    return options_.symmetry == WriteSymmetry::general || row(k) > column(k) ||
           (row(k) == column(k) && options_.symmetry != WriteSymmetry::skew_symmetric);
  }

  void spread() {
    constexpr offset_t most = offset_t{1} << 28;
    if (content_.rows * content_.cols > most)
      refuse(fmt::format("a sparse matrix as an array may have {} places", most));
    std::vector<std::complex<double>> all(content_.rows * content_.cols);
    for (offset_t k = 0; k < std::ssize(values_); ++k) all[column(k) * content_.rows + row(k)] = values_[k];
    values_ = std::move(all);
    content_.dense = true;
  }

  std::complex<double> value_at(offset_t i, offset_t j) const {
    if (content_.dense) return values_[j * content_.rows + i];
    const auto [first, last] = std::equal_range(content_.row.begin(), content_.row.end(), i);
    const auto begin = content_.column.begin(), end = begin + (last - content_.row.begin());
    const auto found = std::lower_bound(begin + (first - content_.row.begin()), end, j);
    return found != end && *found == j ? values_[found - begin] : 0;
  }

  void check_symmetry() const {
    if (content_.rows != content_.cols) refuse("a matrix that is not square has no symmetry");
    for (offset_t k = 0; k < std::ssize(values_); ++k) {
      const std::complex<double> opposite = value_at(column(k), row(k));
      if (values_[k] != (options_.symmetry == WriteSymmetry::symmetric   ? opposite
                         : options_.symmetry == WriteSymmetry::hermitian ? std::conj(opposite)
                                                                         : -opposite))
        refuse(fmt::format("row {}, column {} (counting from 0) does not have that symmetry", row(k),
                           column(k)));
    }
  }

  // A float is written as the double that it is, so that any reader gets exactly this value.
  void append_line(offset_t k, std::string& text) const {
    char line[512];  // The largest double has 309 digits as an integer.
    char* end = line;
    if (!array_) end = fmt::format_to(end, FMT_COMPILE("{} "), row(k) + 1);
    if (!array_ && !options_.vector_object) end = fmt::format_to(end, FMT_COMPILE("{} "), column(k) + 1);
    if (options_.field == Field::integer) end = fmt::format_to(end, "{:.0f} ", values_[k].real());
    if (options_.field == Field::automatic) end = fmt::format_to(end, FMT_COMPILE("{} "), values_[k].real());
    if (has_imaginary_parts()) end = fmt::format_to(end, FMT_COMPILE("{} "), values_[k].imag());
    end[-1] = '\n';
    text.append(line, end);
  }

  const std::string& path_;
  Content content_;
  WriteOptions options_;
  std::vector<std::complex<double>> values_;
  bool array_ = false;
};

Content content_of(const Matrix& matrix) {
  const Structure& structure = *matrix.structure();
  return {matrix.rows(),
          matrix.cols(),
          matrix.values(),
          rows_of_entries(structure.row_start(), structure.entries()).to_host(),
          structure.column().to_host(),
          false};
}

bool names_npy(const std::string& path) { return path.ends_with(".npy") || path.ends_with(".npy.gz"); }

void write_npy(const std::string& path, offset_t rows, offset_t cols, Type type,
               const std::function<void(const std::function<void(const Array&)>&)>& produce) {
  OutputFile file(path);
  file.write(npy_header(rows, cols, type));
  produce([&](const Array& part) {
    std::string bytes(part.size * size_of(type), '\0');
    download(part, bytes.data(), part.size);
    file.write(bytes);
  });
  file.commit();
}

void write_columns(const std::string& path, const Content& content, const WriteOptions& options) {
  const bool is_plain = options.format == Format::automatic && options.field == Field::automatic &&
                        options.symmetry == WriteSymmetry::general && !options.vector_object;
  if (!is_plain || !names_npy(path)) return Writer(path, content, options).write();
  write_npy(path, content.rows, content.cols, content.values.type,
            [&](const auto& write) { write(content.values); });
}

}  // namespace

void write_in_parts(const std::string& path, offset_t rows, offset_t cols, Type type,
                    const std::function<void(const std::function<void(const Array&)>&)>& produce) {
  if (names_npy(path)) return write_npy(path, rows, cols, type, produce);
  OutputFile file(path);
  file.write(Writer(path, {rows, cols, make_array(host_queue(), type, 0)}, {}).header());
  produce([&](const Array& part) { Writer(path, {part.size, 1, part}, {}).write_lines(file); });
  file.commit();
}

}  // namespace detail

using detail::Access;

template <Value T>
void write_matrix(const std::string& path, const SparseMatrix<T>& matrix, const WriteOptions& options) {
  detail::Writer(path, detail::content_of(*Access::inner(matrix)), options).write();
}

template <Value T>
void write_dense(const std::string& path, const DenseMatrix<T>& matrix, const WriteOptions& options) {
  if (Access::inner(matrix).row_split)
    detail::fail("{}: not written: the matrix is distributed; use mpi::write_dense", path);
  detail::write_columns(
      path, {matrix.rows(), matrix.cols(), plain_block(Access::inner(matrix), Order::column_major).values},
      options);
}

template <Value T>
void write_vector(const std::string& path, const Vector<T>& vector, const WriteOptions& options) {
  if (Access::inner(vector).split)
    detail::fail("{}: not written: the vector is distributed; use mpi::write_vector", path);
  detail::write_columns(path, {vector.size(), 1, Access::inner(vector)}, options);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)                                                                     \
  template void write_matrix<T>(const std::string&, const SparseMatrix<T>&, const WriteOptions&); \
  template void write_dense<T>(const std::string&, const DenseMatrix<T>&, const WriteOptions&);   \
  template void write_vector<T>(const std::string&, const Vector<T>&, const WriteOptions&);
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
