#pragma once

#include "core/types.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spargo::detail {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

std::vector<std::string_view> split_words(std::string_view line);
std::string lower_case(std::string_view text);

/// These take the whole text, or give nothing.
std::optional<offset_t> parse_integer(std::string_view text);
/// Also as Fortran writes it: `+1.5`, `1.5D+02`, `1.5-120`. Too large gives Inf, and too small 0.
std::optional<double> parse_real(std::string_view text);

/// Why the text is not a number, for a message.
std::string not_a_number(std::string_view text);

}  // namespace spargo::detail
