#pragma once

// A report as HTML, with no script and no link.

#include <spargo/report.hpp>

#include "api/problem.hpp"

#include <span>

namespace spargo::api {

/// The most in the picture of the pattern.
inline constexpr int squares_along_a_side = 170;

/// What the page of a solve shows. Its texts are UTF-8.
struct Page {
  const Report& summary;
  std::span<const Report> columns;  ///< At least one.
  std::string title = {};
  std::string description = {};  ///< Of the system, in a line.
  const Density* density = nullptr;
  double target = 0;  ///< The relative residual that was asked for, where that is known.
};

/// One element, whose style leaves the rest of a notebook alone.
std::string as_element(const Page& page);
void write_page(const std::string& path, const Page& page);

}  // namespace spargo::api
