#pragma once

#include "sparse/matrix.hpp"
#include "sparse/triangular/schedule.hpp"

namespace spargo::detail {

/// The inverse of one triangle of a square matrix, with a diagonal of its own. Its x and y may be the same.
class Triangular final : public ShapedOperator, public std::enable_shared_from_this<Triangular> {
 public:
  /// The diagonal has no zero, is on the matrix's queue and never changes; with no memory it is all ones.
  Triangular(MatrixPtr matrix, Triangle triangle, Array diagonal);

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override;
  void apply_many(Mode mode, const Block& x, const Block& y) const override;

  const MatrixPtr& matrix() const { return matrix_; }
  Triangle triangle() const { return triangle_; }
  const Array& diagonal() const { return diagonal_; }
  int levels() const { return in_mode(Mode::plain).schedule->levels(); }

 private:
  struct Ready {
    const Schedule* schedule;
    PackedTriangle packed;
  };

  void append_block(Program& program, Mode mode, const Block& x, const Block& y) const;
  /// Made at first use, and kept.
  const Ready& in_mode(Mode mode) const;

  MatrixPtr matrix_;
  Triangle triangle_;
  Array diagonal_;
  std::array<Lazy<Ready>, 3> ready_;
};

}  // namespace spargo::detail
