#pragma once

#include "api/pattern.hpp"

namespace spargo::api {

/// How a program stores a matrix's entries.
struct Storage {
  std::string_view format;  ///< As for make_pattern.
  int base = 0;             ///< The first row's number, and the first offset: 0 or 1.
  /// Where it stores one triangle alone. Each entry off the diagonal then stands for its mirror image too.
  std::optional<Triangle> triangle = std::nullopt;
  bool mirror_is_conjugated = false;
};

/// A pattern as a program stores it, with the whole one that it stands for.
class StoredPattern {
 public:
  StoredPattern(const Device& device, const Storage& storage, std::int64_t rows, std::int64_t cols,
                const Array& first, const Array& second);

  const Pattern& whole() const { return whole_; }
  std::int64_t stored_entries() const { return stored_entries_; }
  /// The whole pattern's values from the stored ones, for one system after the other.
  Array whole_values(const Array& stored, std::int64_t systems) const;

 private:
  Pattern whole_;
  std::int64_t stored_entries_;
  bool mirror_is_conjugated_;
  std::optional<Array> is_on_diagonal_;  ///< For each stored entry of a triangle.
};

}  // namespace spargo::api
