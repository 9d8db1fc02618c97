#pragma once

#include <spargo/options.hpp>

#include <string>

namespace spargo::api {

struct MatrixFacts {
  std::int64_t rows = 0, cols = 0, entries = 0;
  std::int64_t right_hand_sides = 0;  ///< In the same file.
  bool is_complex = false, is_symmetric = false, is_hermitian = false;

  struct Diagonal {
    std::int64_t positive = 0, negative = 0, zero = 0;
    std::int64_t other = 0;  ///< Not real.
  } diagonal;

  struct RowLengths {
    std::int64_t least = 0, most = 0;
    std::int64_t empty = 0;  ///< The number of such rows.
    double mean = 0;
  } row_lengths;

  /// What a solve with no options would start with, unless `refusal` says why there could be none.
  struct FirstPlan {
    Method method = Method::automatic;
    Precond precond = Precond::automatic;
    std::string why, device, refusal;
  } solve;

  /// What the direct solver predicts in double precision, for a matrix that it would take.
  struct Factors {
    std::string_view kind, ordering;
    double entries = 0, bytes = 0, operations = 0;
  };
  std::optional<Factors> factors;
};

/// Of a file, or of "gallery:NAME:N".
MatrixFacts facts_of(const std::string& source);

}  // namespace spargo::api
