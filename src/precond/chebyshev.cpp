// Chebyshev iteration from a zero guess.

#include "precond/polynomial.hpp"
#include "precond/precond.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

class Chebyshev final : public ShapedOperator {
 public:
  Chebyshev(StoredPtr matrix, Array inverse, Polynomial steps)
      : ShapedOperator(*matrix),
        matrix_(std::move(matrix)),
        inverse_(std::move(inverse)),
        steps_(std::move(steps)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    // The last step must not find its input in y.
    SmootherState z{program.room(Scratch::operand, type(), height()), y};
    if (steps_.size() % 2 == 0) std::swap(z.now, z.spare);
    program.assign(y, iterated(program, steps_, *matrix_, inverse_, mode, x, z));
  }

 private:
  StoredPtr matrix_;
  Array inverse_;
  Polynomial steps_;
};

}  // namespace

Preconditioner chebyshev(const StoredPtr& matrix, const ChebyshevOptions& options) {
  Preconditioner scaling = jacobi(*matrix);
  if (!scaling.op || matrix->height().total() == 0) return scaling;
  const Array inverse = evaluated(matrix->queue(), 1.0 / matrix->diagonal());
  const double highest =
      options.highest ? *options.highest
                      : 1.1 * std::max(highest_eigenvalue(*matrix, inverse, 15), options.lowest.value_or(0));
  const double lowest = options.lowest.value_or(highest / 30);
  return {std::make_shared<Chebyshev>(matrix, inverse, chebyshev_steps(options.degree + 1, lowest, highest)),
          fmt::format("The polynomial is for eigenvalues from {:.3g} to {:.3g}.", lowest, highest)};
}

}  // namespace spargo::detail
