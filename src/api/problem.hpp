#pragma once

#include <spargo/report.hpp>

#include "api/support.hpp"
#include "api/team.hpp"

#include <map>

namespace spargo::api {

struct ProblemFiles {
  std::string matrix;  ///< A file, or "gallery:NAME:N".
  std::optional<std::string> b, x0;
  std::vector<std::string> dA;  ///< A derivative of the matrix for each tangent.
  std::optional<std::string> db;
  /// For the options that are columns, by their names. That of "null_space" may be the word "constant".
  std::map<std::string, std::string> options;

  /// Whether that entry of `options` is a file, and no such word.
  static bool is_file(const std::string& name, const std::string& source) {
    return name != "null_space" || source != "constant";
  }
};

/// The entries in each square of rows and columns, row by row.
struct Density {
  std::int64_t rows, side;
  std::vector<std::int64_t> count;
};

/// A system from files, on the host. Each process of the team holds its share of the rows, and makes all the
/// calls.
class Problem {
 public:
  /// Single precision refuses values that it cannot hold. The options' offsets count over all rows.
  Problem(const ProblemFiles& files, Options options, Precision precision, const Team& team);
  ~Problem();
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  // Of the whole.
  std::int64_t rows() const;
  std::int64_t entries() const;
  std::int64_t right_hand_sides() const;
  /// Whether any of the files is.
  bool is_complex() const;
  /// Where b came from, in words.
  const std::string& source_of_b() const;
  /// Only the leader's is whole. Ask before `solve`.
  Density density(std::int64_t most_squares_along_a_side) const;

  /// One for each right-hand side, and one for each tangent.
  struct Reports {
    std::vector<Report> columns, tangents = {};
  };
  /// Writes x and its tangents to the files that are named. It uses up the matrices, so that no copy of them
  /// stays.
  Reports solve(const Device& device, const std::optional<std::string>& x_file,
                const std::optional<std::string>& dx_file);

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace spargo::api
