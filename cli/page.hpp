#pragma once

#include <spargo/report.hpp>

#include "sparse/structure.hpp"

namespace spargo::cli {

/// The entries in each block of rows and columns, row by row.
struct Density {
  /// Of some rows from `first` on, which are on the host.
  Density(const detail::Structure& structure, std::int64_t first);

  std::int64_t rows, side;
  std::vector<std::int64_t> count;
};

/// What the page of a solve shows.
struct Page {
  std::string title;
  std::string description;  ///< Of the system, in a line.
  const Density& density;
  const Report& summary;
  const std::vector<Report>& columns;  ///< With their histories.
  double target;                       ///< The relative residual that was asked for.
};

/// One HTML file, with no script and no link.
void write_page(const std::string& path, const Page& page);

}  // namespace spargo::cli
