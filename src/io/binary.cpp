#include "io/binary.hpp"

#include <bit>

namespace spargo::detail {
namespace {

std::uint64_t bits_at(const char* first, int size, bool big_endian) {
  std::uint64_t bits = 0;
  for (int k = 0; k < size; ++k)
    bits = bits << 8 | static_cast<unsigned char>(first[big_endian ? k : size - 1 - k]);
  return bits;
}

double real_at(const char* first, int size, bool big_endian) {
  const std::uint64_t bits = bits_at(first, size, big_endian);
  return size == 8 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

}  // namespace

bool BinaryNumbers::is_known(char kind, int item_size) {
  switch (kind) {
    case 'b':
    case 'i':
    case 'u': return item_size == 1 || item_size == 2 || item_size == 4 || item_size == 8;
    case 'f': return item_size == 4 || item_size == 8;
    case 'c': return item_size == 8 || item_size == 16;
    default: return false;
  }
}

offset_t BinaryNumbers::integer(offset_t k) const {
  const std::uint64_t bits = bits_at(&bytes[k * item_size], item_size, big_endian);
  const int unused = kind == 'i' ? 64 - 8 * item_size : 0;
  return static_cast<offset_t>(bits << unused) >> unused;
}

std::complex<double> BinaryNumbers::value(offset_t k) const {
  const char* first = &bytes[k * item_size];
  const int half = item_size / 2;
  switch (kind) {
    case 'f': return real_at(first, item_size, big_endian);
    case 'c': return {real_at(first, half, big_endian), real_at(first + half, half, big_endian)};
    case 'i': return static_cast<double>(integer(k));
    default: return static_cast<double>(bits_at(first, item_size, big_endian));
  }
}

BinaryMatrix::BinaryMatrix(const std::string& path, offset_t rows, offset_t cols, const BinaryNumbers& values,
                           const ReadLimits& limits)
    : path_(path),
      values_(values),
      limits_(limits),
      entries_({path, values.size()}, rows, cols, values.size(), values.kind == 'c', FileSymmetry::general,
               limits.kept(rows, cols)) {}

void BinaryMatrix::add(offset_t i, offset_t j, offset_t k) {
  if (i < 0 || i >= entries_.rows() || j < 0 || j >= entries_.cols())
    fail("{}: entry {} is at row {}, column {} (counting from 0), outside the {} x {} matrix", path_, k, i, j,
         entries_.rows(), entries_.cols());
  if (may_skip(i, i + 1)) return;
  const std::complex<double> value = values_.value(k);
  const double parts[2] = {value.real(), value.imag()};
  for (const double part : parts)
    if (!limits_.allows(part))
      fail("{}: at row {}, column {} (counting from 0), {}", path_, i, j,
           refusal(part, fmt::format("{}", part)));
  entries_.add(i, j, parts);
}

void BinaryMatrix::add_dense(Order order, bool keep_zeros) {
  const offset_t rows = entries_.rows(), cols = entries_.cols();
  const RowRange kept = entries_.kept();
  const auto add_one = [&](offset_t i, offset_t j, offset_t k) {
    if (keep_zeros || values_.value(k) != 0.0) add(i, j, k);
  };
  if (values_.size() == 0) return;
  if (order == Order::row_major) {
    for (offset_t k = kept.first * cols; k < kept.end * cols; ++k) add_one(k / cols, k % cols, k);
    return;
  }
  for (offset_t j = 0; j < cols; ++j)
    for (offset_t i = kept.first; i < kept.end; ++i) add_one(i, j, j * rows + i);
}

}  // namespace spargo::detail
