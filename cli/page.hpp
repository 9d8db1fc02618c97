#pragma once

#include <spargo/report.hpp>

#include "api/problem.hpp"

namespace spargo::cli {

/// The most in the picture of the pattern.
inline constexpr int squares_along_a_side = 170;

/// What the page of a solve shows.
struct Page {
  std::string title;
  std::string description;  ///< Of the system, in a line.
  const api::Density& density;
  const Report& summary;
  const std::vector<Report>& columns;  ///< With their histories.
  double target;                       ///< The relative residual that was asked for.
};

/// One HTML file, with no script and no link.
void write_page(const std::string& path, const Page& page);

}  // namespace spargo::cli
