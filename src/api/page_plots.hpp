#pragma once

// The pictures of a report's page, each an SVG element and its caption.

#include "api/page.hpp"

namespace spargo::api {

/// A square for each block of rows and columns, darker with more entries.
std::string pattern_picture(const Density& density);
/// With a colour for each attempt. A `target` of 0 is not drawn.
std::string convergence_plot(std::span<const Report> columns, double target);
/// There must be a row.
std::string scales_plot(const std::vector<RowScale>& counts);

/// The class that gives an attempt its colour.
inline std::string colour_of(std::size_t attempt) { return fmt::format("hue{}", attempt % 7); }

}  // namespace spargo::api
