#pragma once

// How an algorithm declares its options. Their checks, the command's flags, the keys of a config file,
// Python's keywords and the manual's tables all follow from these declarations.

#include <spargo/options.hpp>

#include <limits>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace spargo::detail {

/// The numbers that an option may take. NaN is in no range.
struct Range {
  double lowest = std::numeric_limits<double>::lowest();
  double highest = std::numeric_limits<double>::max();
  bool excludes_ends = false;
};

inline Range at_least(double lowest) { return {.lowest = lowest}; }
inline Range from_to(double lowest, double highest) { return {lowest, highest}; }
inline Range strictly_between(double lowest, double highest) { return {lowest, highest, true}; }

/// A member of an enumerated type, with the names of its values in their order.
struct Choice {
  std::string_view noun;                ///< What a message calls it.
  std::vector<std::string_view> names;  ///< A value with an empty name cannot be chosen by name.
  void* member;
  int (*read)(const void* member);
  void (*write)(void* member, int value);

  /// Takes `_` for `-`. Throws an Error that lists the names.
  void choose(std::string_view name) const;
  std::vector<std::string_view> choices() const;
};

template <class Enum>
Choice one_of(Enum& member, std::string_view noun, std::vector<std::string_view> names) {
  return {noun, std::move(names), &member,
          [](const void* erased) { return static_cast<int>(*static_cast<const Enum*>(erased)); },
          [](void* erased, int value) { *static_cast<Enum*>(erased) = static_cast<Enum>(value); }};
}

/// Numbers of rows, as the bounds of blocks are.
using RowOffsets = std::vector<std::int64_t>;

/// One member of an Options object. Its default is the initialiser in the public struct.
struct Option {
  std::string_view name;
  std::variant<bool*, int*, double*, std::optional<int>*, std::optional<std::int64_t>*,
               std::optional<double>*, Choice, RowOffsets*, ColumnSet*, InnerOptions*, AnyMatrix*>
      member;
  /// Of a number; of the size of each block, for offsets; of the number of columns, for columns.
  Range range = {};
  /// One sentence with no full stop, in ASCII.
  std::string_view help = {};
  /// What the library takes where the member is empty.
  std::string_view when_empty = {};
};

using OptionList = std::vector<Option>;

/// Calls whichever of the functions suits the option's member.
template <class... Functions>
auto visit_member(const Option& option, Functions... functions) {
  struct Overloads : Functions... {
    using Functions::operator()...;
  };
  return std::visit(Overloads{functions...}, option.member);
}

/// Such as "from 1 to 100", or nothing where any finite number will do.
std::string describe(const Range& range);

/// Throws where the member is out of its range. `prefix` goes before its name in the message.
void check_range(const Option& option, std::string_view prefix);

}  // namespace spargo::detail
