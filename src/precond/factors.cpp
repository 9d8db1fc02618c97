#include "precond/factors.hpp"

#include "precond/diagonal.hpp"
#include "sparse/toolbox.hpp"
#include "sparse/triangular/triangular.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// An approximate triangular solve (Anzt, Chow and Dongarra, 2015). Its x and y may be the same.
class JacobiSweeps final : public ShapedOperator {
 public:
  JacobiSweeps(MatrixPtr strict_triangle, OperatorPtr inverse_diagonal, int sweeps)
      : ShapedOperator(*strict_triangle),
        strict_triangle_(std::move(strict_triangle)),
        inverse_diagonal_(std::move(inverse_diagonal)),
        sweeps_(sweeps) {
    strict_triangle_->pack();
  }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const auto iterate = [&](int sweep) {
      return sweep == sweeps_ ? y : program.temporary_like(iterates_[sweep % 2], x);
    };
    program.assign(iterate(0), inverse_diagonal_->formula(mode, x));
    for (int sweep = 1; sweep <= sweeps_; ++sweep) {
      const Term rest = x - strict_triangle_->formula(mode, iterate(sweep - 1));
      program.assign(iterate(sweep), inverse_diagonal_->formula(mode, rest));
    }
  }

 private:
  MatrixPtr strict_triangle_;
  OperatorPtr inverse_diagonal_;
  int sweeps_;
  ScratchSlot iterates_[2];
};

class TriangularSolves final : public ShapedOperator {
 public:
  struct Side {
    OperatorPtr inverse;  ///< It may work in place.
    Buffer<index_t> order;
  };

  TriangularSolves(Side lower, Side upper)
      : ShapedOperator(*lower.inverse), lower_(std::move(lower)), upper_(std::move(upper)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Side& first = mode == Mode::plain ? lower_ : upper_;
    const Side& second = mode == Mode::plain ? upper_ : lower_;
    if (!first.order) {
      first.inverse->append(program, mode, x, y);
      second.inverse->append(program, mode, y, y);
      return;
    }
    const Array permuted = program.temporary_like(permuted_, x);
    program.assign(permuted, at_positions(x, as_array(first.order)));
    first.inverse->append(program, mode, permuted, permuted);
    second.inverse->append(program, mode, permuted, permuted);
    program.assign(at_positions(y, as_array(second.order)), permuted);
  }

 private:
  Side lower_, upper_;
  ScratchSlot permuted_;
};

}  // namespace

Term is_unusable_pivot(const Array& pivots) {
  return either(is_not_finite(pivots), is_not_finite(1.0 / pivots));
}

Preconditioner inverse_of_factors(const Factors& factors, int sweeps, std::string note) {
  const MatrixPtr& lu = factors.lu;
  const Array pivots = lu->diagonal();
  if (const offset_t row = first_true(is_unusable_pivot(pivots)); row >= 0)
    return failed(Reason::zero_pivot,
                  fmt::format("The incomplete factorisation met a zero pivot in row {} (counting from 0).",
                              factors.row_order ? factors.row_order.read(row) : row));

  TriangularSolves::Side lower{nullptr, factors.row_order}, upper{nullptr, factors.column_order};
  if (sweeps > 0) {
    lower.inverse =
        std::make_shared<JacobiSweeps>(band_of(*lu, -largest_index, -1), identity_like(*lu), sweeps);
    upper.inverse = std::make_shared<JacobiSweeps>(band_of(*lu, 1, largest_index),
                                                   inverse_of_diagonal(pivots).op, sweeps);
  } else {
    lower.inverse = std::make_shared<Triangular>(lu, Triangle::lower, Array{});
    upper.inverse = std::make_shared<Triangular>(lu, Triangle::upper, pivots);
  }
  return {std::make_shared<TriangularSolves>(lower, upper), std::move(note)};
}

Option sweeps_option(int& sweeps) {
  return {"sweeps", &sweeps, from_to(0, 100),
          "Jacobi sweeps that stand in for each triangular solve; 0 solves exactly"};
}

}  // namespace spargo::detail
