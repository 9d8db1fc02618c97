#include "sparse/triangular/triangular.hpp"

namespace spargo::detail {

Triangular::Triangular(MatrixPtr matrix, Triangle triangle, Array diagonal)
    : ShapedOperator(matrix->queue(), matrix->type(), matrix->rows(), matrix->cols()),
      matrix_(std::move(matrix)),
      triangle_(triangle),
      diagonal_(std::move(diagonal)) {
  in_mode(Mode::plain);
}

const Triangular::Ready& Triangular::in_mode(Mode mode) const {
  if (mode == Mode::adjoint && !is_complex(type())) mode = Mode::transposed;
  return ready_[static_cast<int>(mode)].get([&] {
    const MatrixPtr matrix = matrix_->in_mode(mode);
    const bool lower = (triangle_ == Triangle::lower) == (mode == Mode::plain);
    const Schedule& schedule = matrix->structure()->schedule(lower ? Triangle::lower : Triangle::upper);
    const bool conjugated = mode == Mode::adjoint && diagonal_.memory;
    return Ready{&schedule, schedule.pack(matrix->values(),
                                          conjugated ? evaluated(queue(), conj(diagonal_)) : diagonal_)};
  });
}

void Triangular::append(Program& program, Mode mode, const Array& x, const Array& y) const {
  append_block(program, mode, as_block(x), as_block(y));
}

void Triangular::append_block(Program& program, Mode mode, const Block& x, const Block& y) const {
  if (y.values.size == 0) return;
  const Ready& ready = in_mode(mode);
  program.launch([self = shared_from_this(), x, y,
                  solve = ready.schedule->bind(program, ready.packed, x, y)](Queue& queue) { solve(queue); },
                 {queue(), queue_of(x.values), queue_of(y.values)});
}

void Triangular::apply_many(Mode mode, const Block& x, const Block& y) const {
  Program program(queue_of(y.values));
  append_block(program, mode, x, y);
  program.run();
}

}  // namespace spargo::detail
