// PETSc's binary files, as the manual pages of MatLoad and VecLoad lay them out. They are big-endian, and do
// not say how large a scalar is; the place where the next object starts, or the file ends, shows that.

#include "io/binary.hpp"
#include "io/formats.hpp"

#include <utility>

namespace spargo::detail {
namespace {

constexpr offset_t vector_class = 1211214, matrix_class = 1211216;

/// The class of the object that starts there, or 0.
offset_t class_at(std::string_view bytes, int integer_size) {
  if (std::ssize(bytes) < integer_size) return 0;
  const offset_t id = BinaryNumbers{bytes, 'i', integer_size, true}.integer(0);
  return id >= 1211211 && id <= 1211230 ? id : 0;
}

class PetscReader {
 public:
  PetscReader(const std::string& path, std::string_view bytes)
      : path_(path), rest_(bytes), integer_size_(class_at(bytes, 4) ? 4 : 8) {}

  offset_t next_class() const { return class_at(rest_, integer_size_); }

  Entries vector(const ReadLimits& limits) {
    const offset_t size = integers(2).integer(1);
    BinaryMatrix column(path_, size, 1, scalars(size), limits);
    column.add_dense(Order::row_major, true);
    return column.take();
  }

  Entries matrix(const ReadLimits& limits, bool keep_zeros) {
    const BinaryNumbers header = integers(4);
    const offset_t rows = header.integer(1), cols = header.integer(2), count = header.integer(3);
    if (rows < 0 || cols < 0 || rows > largest_index || cols > largest_index)
      fail("{}: the PETSc matrix is {} x {}, and the limit is {} rows and columns", path_, rows, cols,
           largest_index);
    if (constexpr offset_t dense = -1; count == dense) {
      BinaryMatrix all(path_, rows, cols, scalars(rows * cols), limits);
      all.add_dense(Order::row_major, keep_zeros);
      return all.take();
    }
    const BinaryNumbers lengths = integers(rows), columns = integers(count);
    BinaryMatrix sparse(path_, rows, cols, scalars(count), limits);
    offset_t k = 0;
    for (offset_t i = 0; i < rows; ++i) {
      const offset_t length = lengths.integer(i);
      if (length < 0 || length > count - k) refuse_lengths(count);
      const offset_t first = std::exchange(k, k + length);
      if (sparse.may_skip(i, i + 1)) continue;
      for (offset_t entry = first; entry < k; ++entry) sparse.add(i, columns.integer(entry), entry);
    }
    if (k != count) refuse_lengths(count);
    return sparse.take();
  }

 private:
  [[noreturn]] void refuse_lengths(offset_t count) const {
    fail("{}: the lengths of the PETSc matrix's rows do not add up to its {} entries", path_, count);
  }

  [[noreturn]] void refuse_size() const {
    fail("{}: the PETSc file is truncated or damaged: its length does not fit the sizes that it declares",
         path_);
  }

  BinaryNumbers take(offset_t count, char kind, int item_size) {
    if (count < 0 || count > std::ssize(rest_) / item_size) refuse_size();
    const BinaryNumbers numbers{rest_.substr(0, count * item_size), kind, item_size, true};
    rest_.remove_prefix(numbers.bytes.size());
    return numbers;
  }

  BinaryNumbers integers(offset_t count) { return take(count, 'i', integer_size_); }

  BinaryNumbers scalars(offset_t count) {
    for (const int size : {4, 8, 16}) {
      if (count < 0 || count > std::ssize(rest_) / size) continue;
      const std::string_view after = rest_.substr(count * size);
      if (after.empty() || class_at(after, integer_size_)) return take(count, size == 16 ? 'c' : 'f', size);
    }
    refuse_size();
  }

  const std::string& path_;
  std::string_view rest_;
  int integer_size_;
};

}  // namespace

bool is_petsc(std::string_view start) { return class_at(start, 4) || class_at(start, 8); }

PetscObjects read_petsc(InputFile& file, const ReadLimits& limits, bool keep_zeros) {
  PetscReader reader(file.path(), file.whole());
  PetscObjects objects;
  if (reader.next_class() == matrix_class) objects.matrix = reader.matrix(limits, keep_zeros);
  while (reader.next_class() == vector_class) objects.vectors.push_back(reader.vector({limits.largest}));
  if (!objects.matrix && objects.vectors.empty())
    fail("{}: this PETSc file starts with neither a matrix nor a vector", file.path());
  return objects;
}

}  // namespace spargo::detail
