#include "io/entries.hpp"

#include "core/threads.hpp"
#include "sparse/assembly.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {
namespace {

// Rows cost memory even when empty, so a tiny file may not declare a huge shape.
constexpr offset_t freely_declared = offset_t{1} << 26;
constexpr offset_t rows_per_entry = 64;

template <class T>
void grow(Buffer<T>& buffer, offset_t used, offset_t size) {
  const Buffer<T> larger(buffer.queue(), size);
  if (used > 0) larger.queue()->upload(larger.handle(), 0, buffer.data(), used * sizeof(T), true);
  buffer = larger;
}

}  // namespace

std::string refusal(double value, std::string_view text) {
  return fmt::format("{} is {}", quoted(text),
                     std::isfinite(value) ? "too large for single precision" : "not a finite number");
}

Entries::Entries(const Origin& origin, offset_t rows, offset_t cols, offset_t declared, bool complex,
                 FileSymmetry symmetry, RowRange kept)
    : rows_(rows), cols_(cols), parts_(complex ? 2 : 1), symmetry_(symmetry), kept_(kept) {
  const offset_t longer = std::max(rows, cols);
  if (longer > largest_index)
    fail("{}: a {} x {} matrix is too large: the limit is {} rows and columns", origin.place, rows, cols,
         largest_index);
  if (symmetry != FileSymmetry::general && rows != cols)
    fail("{}: the header says the matrix is symmetric, skew or Hermitian, but it is {} x {}", origin.place,
         rows, cols);
  if (longer > freely_declared && longer / rows_per_entry > declared)
    fail(
        "{}: {} x {} is too large for {} entries: past {} rows or columns there must be an entry for every "
        "{}",
        origin.place, rows, cols, declared, freely_declared, rows_per_entry);
  // Untouched pages cost nothing, so there is room for the mirror image from the start.
  const offset_t shares = std::max<offset_t>(rows / (2 * kept.size() + 1), 1);
  const offset_t room =
      std::min(declared, origin.room) * (symmetry == FileSymmetry::general ? 1 : 2) / shares;
  const QueuePtr host = host_queue();
  row_ = {host, room};
  column_ = {host, room};
  value_ = {host, room * parts_};
}

void Entries::resize(offset_t size) {
  if (size > row_.size()) {
    const offset_t room = std::max(size, 2 * row_.size());
    grow(row_, size_, room);
    grow(column_, size_, room);
    grow(value_, size_ * parts_, room * parts_);
  }
  size_ = size;
}

void Entries::add(offset_t i, offset_t j, const double* number) {
  const offset_t k = size_;
  resize(k + 1);
  row()[k] = static_cast<index_t>(i);
  column()[k] = static_cast<index_t>(j);
  std::copy_n(number, parts_, value() + k * parts_);
}

template <class Keep>
void Entries::keep_where(offset_t first, const Keep& keep) {
  const offset_t count = std::exchange(size_, first);
  for (offset_t k = first; k < count; ++k) {
    const double number[2] = {value()[k * parts_], value()[(k + 1) * parts_ - 1]};
    if (keep(row()[k], column()[k], number)) add(row()[k], column()[k], number);
  }
}

void Entries::drop_zeros() {
  keep_where(0, [](index_t, index_t, const double* number) { return number[0] != 0 || number[1] != 0; });
}

void Entries::sift(offset_t first) {
  if (kept_.first > 0 || kept_.end < rows_)
    keep_where(first, [&](index_t i, index_t j, const double*) {
      return kept_.has(i) || (symmetry_ != FileSymmetry::general && kept_.has(j));
    });
}

void Entries::complete() {
  mirror();
  symmetry_ = FileSymmetry::general;
  sift(0);
  for (offset_t k = 0; kept_.first > 0 && k < size_; ++k) row()[k] -= static_cast<index_t>(kept_.first);
}

// The mirror image goes after the stored triangle, in the same order.
void Entries::mirror() {
  if (symmetry_ == FileSymmetry::general) return;
  constexpr offset_t piece = offset_t{1} << 16;
  const offset_t stored = size_;
  std::vector<offset_t> start(divide_up(stored, piece) + 1, stored);
  const auto for_each_mirrored = [&](const auto& visit) {
    parallel_tasks(std::ssize(start) - 1, [&](offset_t p) {
      const index_t *i = row(), *j = column();
      offset_t count = 0;
      for (offset_t k = p * piece; k < std::min(stored, (p + 1) * piece); ++k)
        if (i[k] != j[k]) visit(p, k, count++);
      visit(p, -1, count);
    });
  };
  for_each_mirrored([&](offset_t p, offset_t k, offset_t count) {
    if (k < 0) start[p + 1] = count;
  });
  for (std::size_t p = 1; p < start.size(); ++p) start[p] += start[p - 1];
  resize(start.back());
  const double signs[2] = {symmetry_ == FileSymmetry::skew ? -1.0 : 1.0,
                           symmetry_ == FileSymmetry::symmetric ? 1.0 : -1.0};
  for_each_mirrored([&, i = row(), j = column(), number = value()](offset_t p, offset_t k, offset_t count) {
    if (k < 0) return;
    const offset_t to = start[p] + count;
    i[to] = j[k];
    j[to] = i[k];
    for (int part = 0; part < parts_; ++part)
      number[to * parts_ + part] = signs[part] * number[k * parts_ + part];
  });
}

MatrixPtr Entries::to_sparse() {
  complete();
  const Assembly assembly =
      assemble_coo(kept().size(), cols_, {row_.memory(), size_}, {column_.memory(), size_});
  const Array given{value_.memory(), parts_ == 2 ? Type::c64 : Type::f64, false, 0, size_};
  return std::make_shared<Matrix>(assembly.structure, assembled_values(assembly, given));
}

Array Entries::to_dense() {
  complete();
  const offset_t rows = kept().size();
  if (rows * cols_ > std::max(freely_declared, size_ * rows_per_entry))
    fail("a {} x {} matrix with {} entries is too sparse to be read as dense columns", rows_, cols_, size_);
  const auto dense = Buffer<double>::zeros(row_.queue(), rows * cols_ * parts_);
  for (offset_t k = 0; k < size_; ++k)
    for (int part = 0; part < parts_; ++part)
      dense.data()[(column()[k] * rows + row()[k]) * parts_ + part] += value()[k * parts_ + part];
  return {dense.memory(), parts_ == 2 ? Type::c64 : Type::f64, false, 0, rows * cols_};
}

void TriangleCheck::check(const TextFile& file) const {
  if (lower_line == 0 || upper_line == 0) return;
  file.fail_at(
      std::max(lower_line, upper_line),
      "the header says symmetric, skew or Hermitian, but both triangles are stored (see also line {}); "
      "keep one triangle, or call the matrix general",
      std::min(lower_line, upper_line));
}

}  // namespace spargo::detail
