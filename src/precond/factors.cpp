#include "precond/factors.hpp"

#include "precond/precond.hpp"
#include "sparse/toolbox.hpp"
#include "sparse/triangular/triangular.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// Jacobi sweeps with a triangle (Anzt, Chow and Dongarra, 2015). Its x and y may be the same.
class Sweeps final : public ShapedOperator {
 public:
  Sweeps(MatrixPtr strict, OperatorPtr scaling, int sweeps)
      : ShapedOperator(strict->queue(), strict->type(), strict->rows(), strict->cols()),
        strict_(std::move(strict)),
        scaling_(std::move(scaling)),
        sweeps_(sweeps) {
    strict_->packed();
  }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const auto room = [&](int sweep) {
      return program.room(Scratch::operand - 1 - sweep % 2, type(), rows());
    };
    program.assign(room(0), scaling_->formula(mode, x));
    for (int sweep = 1; sweep <= sweeps_; ++sweep)
      program.assign(sweep == sweeps_ ? y : room(sweep),
                     scaling_->formula(mode, x - strict_->formula(mode, room(sweep - 1))));
  }

 private:
  MatrixPtr strict_;
  OperatorPtr scaling_;
  int sweeps_;
};

class Factors final : public ShapedOperator {
 public:
  struct Side {
    OperatorPtr inverse;
    Buffer<index_t> order;
  };

  Factors(Side lower, Side upper)
      : ShapedOperator(lower.inverse->queue(), lower.inverse->type(), lower.inverse->rows(),
                       lower.inverse->cols()),
        lower_(std::move(lower)),
        upper_(std::move(upper)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Side &first = mode == Mode::plain ? lower_ : upper_,
               &second = mode == Mode::plain ? upper_ : lower_;
    const Array work = first.order ? program.room(Scratch::operand, type(), rows()) : y;
    if (first.order) program.assign(work, at_positions(x, as_array(first.order)));
    first.inverse->append(program, mode, first.order ? work : x, work);
    second.inverse->append(program, mode, work, work);
    if (second.order) program.assign(at_positions(y, as_array(second.order)), work);
  }

 private:
  Side lower_, upper_;
};

}  // namespace

OperatorPtr inverse_of_factors(const MatrixPtr& factors, const Buffer<index_t>& row_order,
                               const Buffer<index_t>& column_order, int sweeps) {
  OperatorPtr lower, upper;
  if (sweeps > 0) {
    lower = std::make_shared<Sweeps>(band_of(*factors, -largest_index, -1), identity(*factors).op, sweeps);
    upper = std::make_shared<Sweeps>(band_of(*factors, 1, largest_index), jacobi(*factors).op, sweeps);
  } else {
    lower = std::make_shared<Triangular>(factors, Triangle::lower, Array{});
    upper = std::make_shared<Triangular>(factors, Triangle::upper, factors->diagonal());
  }
  return std::make_shared<Factors>(Factors::Side{lower, row_order}, Factors::Side{upper, column_order});
}

offset_t first_unusable_pivot(const Matrix& factors) {
  const Array pivots = factors.diagonal();
  return first_true(pivots * 0.0 + 1.0 / pivots * 0.0);
}

std::string zero_pivot_note(offset_t row) {
  return fmt::format("The incomplete factorisation met a zero pivot in row {} (counting from 0).", row);
}

std::string describe_fill(offset_t entries, const Matrix& matrix) {
  return fmt::format(
      "{:.3g} times the entries of A",
      static_cast<double>(entries) / static_cast<double>(std::max<offset_t>(matrix.values().size, 1)));
}

}  // namespace spargo::detail
