#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <vector>

namespace spargo::detail {

/// A kernel's arguments, as the bytes that a driver takes. A buffer is its handle.
class Arguments {
 public:
  template <class T>
  void add(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    add_bytes(&value, sizeof value);  // NOLINT(bugprone-sizeof-expression): a handle is a pointer.
  }

  void add_bytes(const void* bytes, std::size_t size) {
    if (places_.empty()) {
      places_.reserve(usual_count);
      bytes_.reserve(usual_count * alignment);
    }
    places_.push_back({bytes_.size(), size});
    bytes_.resize(bytes_.size() + (size + alignment - 1) / alignment * alignment);
    std::memcpy(&bytes_[places_.back().start], bytes, size);
  }

  void append(const Arguments& more) {
    for (std::size_t i = 0; i < more.count(); ++i) add_bytes(more.data(i), more.size(i));
  }

  std::size_t count() const { return places_.size(); }
  const void* data(std::size_t i) const { return &bytes_[places_[i].start]; }
  std::size_t size(std::size_t i) const { return places_[i].size; }

 private:
  static constexpr std::size_t alignment = 16, usual_count = 32;
  struct Place {
    std::size_t start, size;
  };
  std::vector<std::byte> bytes_;
  std::vector<Place> places_;
};

}  // namespace spargo::detail
