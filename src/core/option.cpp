#include "core/option.hpp"

#include "core/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace spargo::detail {
namespace {

bool contains(const Range& range, double value) {
  if (range.excludes_ends) return value > range.lowest && value < range.highest;
  return value >= range.lowest && value <= range.highest;
}

template <class Number>
void check_number(const Option& option, std::string_view prefix, Number value) {
  const Range& range = option.range;
  if (contains(range, static_cast<double>(value))) return;
  const bool has_only_lower_bound = range.highest == Range().highest;
  const std::string_view finite = std::is_floating_point_v<Number> && has_only_lower_bound ? "finite, " : "";
  fail("{}{} must be {}{}, and is {}", prefix, option.name, finite, describe(range), value);
}

void check_offsets(const Option& option, std::string_view prefix, const RowOffsets& offsets) {
  if (offsets.empty()) return;
  if (offsets[0] != 0) fail("{}{} must start at 0, and start at {}", prefix, option.name, offsets[0]);
  for (std::size_t k = 1; k < offsets.size(); ++k) {
    const double size = static_cast<double>(offsets[k]) - static_cast<double>(offsets[k - 1]);
    if (!contains(option.range, size))
      fail("{}{} must rise by {} to {} rows, and go from {} to {} at position {}", prefix, option.name,
           option.range.lowest, option.range.highest, offsets[k - 1], offsets[k], k);
  }
}

}  // namespace

void Choice::choose(std::string_view name) const {
  const auto same_letter = [](char own, char given) { return own == given || (own == '-' && given == '_'); };
  for (int value = 0; value < std::ssize(names); ++value)
    if (!name.empty() && std::ranges::equal(names[value], name, same_letter)) return write(member, value);
  fail("there is no {} '{}'; choose from {}", noun, name, fmt::format("{}", fmt::join(choices(), ", ")));
}

std::vector<std::string_view> Choice::choices() const {
  std::vector<std::string_view> named = names;
  std::erase(named, "");
  return named;
}

std::string describe(const Range& range) {
  if (range.excludes_ends) return fmt::format("above {} and below {}", range.lowest, range.highest);
  if (range.highest < Range().highest) return fmt::format("from {} to {}", range.lowest, range.highest);
  if (range.lowest > Range().lowest) return fmt::format("{} or more", range.lowest);
  return {};
}

void check_range(const Option& option, std::string_view prefix) {
  visit_member(
      option, [](bool*) {}, [](InnerOptions*) {}, [](AnyMatrix*) {},
      [&](int* value) { check_number(option, prefix, *value); },
      [&](double* value) { check_number(option, prefix, *value); },
      [&]<class Number>(std::optional<Number>* value) {
        if (*value) check_number(option, prefix, **value);
      },
      [&](const Choice& choice) {
        const int value = choice.read(choice.member);
        if (value < 0 || value >= std::ssize(choice.names))
          fail("{}{} is {}, and there is no such {}", prefix, option.name, value, choice.noun);
      },
      [&](RowOffsets* offsets) { check_offsets(option, prefix, *offsets); },
      [&](ColumnSet* columns) {
        if (columns->cols() > 0 && !contains(option.range, static_cast<double>(columns->cols())))
          fail("the columns of {}{} must be {}, and are {}", prefix, option.name, describe(option.range),
               columns->cols());
      });
}

}  // namespace spargo::detail
