#pragma once

#include "core/types.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace spargo::detail {

/// Where a number stands on a line, and how it is read.
struct FortranField {
  offset_t start = 0, width = 0;
  offset_t decimals = 0;  ///< Implied where the text has no point.
  offset_t scale = 0;     ///< Text with no exponent is divided by 10 to this power.
};

/// A format such as (16I5), (1P,5D16.9) or (4(1X,E19.12)).
struct FortranFormat {
  /// They differ where the format has inner parentheses, since a new line goes back only to the last of
  /// those.
  std::vector<FortranField> first_line, later_lines;
  bool skips_columns = false;
};

/// Nothing for a format that is malformed, or holds more than numbers, scale factors and skips.
std::optional<FortranFormat> parse_fortran_format(std::string_view text);

}  // namespace spargo::detail
