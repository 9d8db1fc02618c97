#pragma once

// What the readers of binary formats share.

#include "io/entries.hpp"

namespace spargo::detail {

/// Numbers of one type in a file's bytes.
struct BinaryNumbers {
  std::string_view bytes;
  char kind;  ///< As NumPy's: b, i, u, f or c.
  int item_size;
  bool big_endian;

  static bool is_known(char kind, int item_size);
  offset_t size() const { return std::ssize(bytes) / item_size; }
  bool is_integer() const { return kind == 'i' || kind == 'u'; }
  /// Only where they are integers.
  offset_t integer(offset_t k) const;
  std::complex<double> value(offset_t k) const;
};

/// Collects a matrix from positions and values, and checks each.
class BinaryMatrix {
 public:
  BinaryMatrix(const std::string& path, offset_t rows, offset_t cols, const BinaryNumbers& values,
               const ReadLimits& limits);

  /// Entry (i, j) has the k-th value.
  void add(offset_t i, offset_t j, offset_t k);
  /// Whether this process may leave out those rows, since it keeps none and another checks them.
  bool may_skip(offset_t first, offset_t end) const {
    return end <= entries_.kept().first || first >= entries_.kept().end;
  }
  /// All values, by rows or by columns.
  void add_dense(Order order, bool keep_zeros);
  Entries take() { return std::move(entries_); }

 private:
  const std::string& path_;
  BinaryNumbers values_;
  const ReadLimits& limits_;
  Entries entries_;
};

/// Whether rows × cols is that count, without overflow.
inline bool multiplies_to(offset_t rows, offset_t cols, offset_t count) {
  return rows >= 0 && cols >= 0 && (cols == 0 ? count == 0 : count % cols == 0 && count / cols == rows);
}

}  // namespace spargo::detail
