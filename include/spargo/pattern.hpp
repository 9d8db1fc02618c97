#pragma once

#include <spargo/device.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>

namespace spargo {
namespace detail {
struct Assembly;

template <class T>
concept IndexValue = std::integral<T> &&(sizeof(T) == 4 || sizeof(T) == 8);
}  // namespace detail

/// A function argument: the caller's 32- or 64-bit integers in any contiguous container on the host.
class Indices {
 public:
  template <class Container>
  requires detail::IndexValue<std::remove_cvref_t<decltype(*std::data(std::declval<const Container&>()))>>
  Indices(const Container& values)
      : data_(std::data(values)),
        size_(std::ssize(values)),
        wide_(sizeof(*std::data(values)) == 8),
        signed_(std::is_signed_v<std::remove_cvref_t<decltype(*std::data(values))>>) {}
  Indices(std::initializer_list<std::int64_t> values) : data_(values.begin()), size_(std::ssize(values)) {}

  std::int64_t size() const { return size_; }
  const void* data() const { return data_; }
  /// Whether they have 64 bits.
  bool wide() const { return wide_; }
  std::int64_t operator[](std::int64_t i) const {
    if (wide_) return static_cast<const std::int64_t*>(data_)[i];
    const std::int32_t narrow = static_cast<const std::int32_t*>(data_)[i];
    return signed_ ? std::int64_t{narrow} : std::int64_t{static_cast<std::uint32_t>(narrow)};
  }

 private:
  const void* data_;
  std::int64_t size_;
  bool wide_ = true, signed_ = true;
};

/// A handle to where a sparse matrix stores entries. It never changes, and matrices share it.
/// Indices count from 0. Entries may come in any order, and repeats add up.
class Pattern {
 public:
  /// Row i has the columns from position row_offsets[i] up to row_offsets[i + 1].
  static Pattern from_csr(const Device& device, std::int64_t rows, std::int64_t cols, Indices row_offsets,
                          Indices columns);
  static Pattern from_coo(const Device& device, std::int64_t rows, std::int64_t cols, Indices row_ids,
                          Indices column_ids);

  std::int64_t rows() const;
  std::int64_t cols() const;
  /// After repeats are merged.
  std::int64_t entries() const;
  /// As the caller listed them: the number of values that set_values takes.
  std::int64_t given_entries() const;
  Device device() const;

 private:
  friend struct detail::Access;
  explicit Pattern(std::shared_ptr<const detail::Assembly> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::Assembly> inner_;
};

}  // namespace spargo
