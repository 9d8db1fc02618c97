#include <spargo/operator.hpp>

#include "core/error.hpp"
#include "vector/linear_operator.hpp"
#include "vector/panel.hpp"

namespace spargo {
namespace detail {
namespace {

void check_operands(const LinearOperator& op, Mode mode, const Array& x, Array& y, bool y_is_view) {
  const auto [inputs, split] = mode == Mode::plain ? op.width() : op.height();
  check_same_split(split, x.split);
  if (x.size != inputs) fail("the operator takes a vector of length {}, and x has length {}", inputs, x.size);
  check_same_device(*op.queue(), *queue_of(x));
  fit_result(y, y_is_view, op.queue(), mode == Mode::plain ? op.height() : op.width(), "y");
}

void check_first_columns(const LinearOperator& op, Mode mode, const Block& x, const Block& y) {
  if (x.cols == 0) return;
  Array first_result = column_of(y, 0);
  check_operands(op, mode, column_of(x, 0), first_result, true);
}

class Callback final : public ShapedOperator {
 public:
  using Function = std::function<void(const Array& x, const Array& y)>;

  Callback(const QueuePtr& queue, Type type, offset_t rows, offset_t cols, std::array<Function, 3> functions)
      : ShapedOperator(queue, type, rows, cols), functions_(std::move(functions)) {
    if (rows < 0 || cols < 0) fail("an operator cannot be {} x {}", rows, cols);
    if (!function(Mode::plain)) fail("an operator needs a function");
  }

  bool is_fixed() const override { return false; }

  /// The functions get the columns of a panel one at a time, and contiguous.
  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    if (x.columns == 1) return append_one(program, mode, x, y);
    const Array in = make_array(program.queue(), x.type, extent_of(x)),
                out = make_array(program.queue(), y.type, extent_of(y));
    const Array stop = program.stop();
    for (int column = 0; column < x.columns; ++column) {
      program.stop_on(column_of(stop, column));
      program.assign(in, column_of(x, column));
      append_one(program, mode, in, out);
      program.assign(column_of(y, column), out);
    }
    program.stop_on(stop);
  }

  void apply_many(Mode mode, const Block& x, const Block& y) const override {
    check_first_columns(*this, mode, x, y);
    for (offset_t j = 0; j < x.cols; ++j) apply(mode, column_of(x, j), column_of(y, j));
  }

 private:
  void append_one(Program& program, Mode mode, const Array& x, const Array& y) const {
    const Mode other = mode == Mode::adjoint ? Mode::transposed : Mode::adjoint;
    if (function(mode) || (function(other) && !is_complex(type())))
      return program.call([apply = function(function(mode) ? mode : other), x, y] { apply(x, y); });
    if (!function(other)) fail("this operator was given no function for its transpose or adjoint");
    // Either one is the other between two conjugations.
    const Array conjugated = make_array(program.queue(), x.type, extent_of(x));
    program.assign(conjugated, conj(x));
    append_one(program, other, conjugated, y);
    program.assign(y, conj(y));
  }

  const Function& function(Mode mode) const { return functions_[static_cast<int>(mode)]; }

  std::array<Function, 3> functions_;
};

class OverRanks final : public ShapedOperator {
 public:
  OverRanks(OperatorPtr op, const SplitPtr& split, bool takes_parts)
      : ShapedOperator(op->queue(), op->type(), split, split),
        op_(std::move(op)),
        takes_parts_(takes_parts),
        is_fixed_(!on_any_rank(split, !op_->is_fixed())) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    check_same_split(height().split, x.split);
    op_->append(program, mode, as_taken(x), as_taken(y));
  }

  bool is_fixed() const override { return is_fixed_; }

 private:
  Array as_taken(const Array& array) const { return takes_parts_ ? own_part(array) : array; }

  OperatorPtr op_;
  bool takes_parts_, is_fixed_;
};

template <Value T>
Callback::Function on_arrays(typename Operator<T>::Function function) {
  if (!function) return nullptr;
  // Shared, so that a function with state has one state however many programs call it.
  return
      [shared = std::make_shared<decltype(function)>(std::move(function))](const Array& x, const Array& y) {
        auto result = Access::make<Vector<T>>(y, true);
        (*shared)(Access::make<Vector<T>>(x, true), result);
      };
}

}  // namespace

void apply_now(const LinearOperator& op, Mode mode, Array x, Array& y, bool y_is_view) {
  check_operands(op, mode, x, y, y_is_view);
  if (overlap(x, y)) x = evaluated(queue_of(y), x);
  op.apply(mode, x, y);
}

void LinearOperator::apply(Mode mode, const Array& x, const Array& y) const {
  Program program(queue_of(y));
  if (x.stride > 0 && y.stride > 0) {
    append(program, mode, x, y);
  } else {
    const Array input = make_array_like(program.queue(), x), result = make_array_like(program.queue(), y);
    program.assign(input, x);
    append(program, mode, input, result);
    program.assign(y, result);
  }
  program.run();
}

void LinearOperator::apply_many(Mode mode, const Block& x, const Block& y) const {
  check_first_columns(*this, mode, x, y);
  for_each_panel(x.cols, most_columns(queue()->context()), [&](offset_t first, int count) {
    if (count == 1) return apply(mode, column_of(x, first), column_of(y, first));
    const std::vector<Array> results = separate_columns(columns_of(y, first, count));
    const Array in = interleaved(separate_columns(columns_of(x, first, count)), panel_for(count));
    const Array out = make_array(queue_of(y.values), type(), extent_of(results[0]), in.columns);
    apply(mode, in, out);
    scatter_columns(results, out);
  });
}

void BlockFunction::append(Program& program, Mode mode, const Array& x, const Array& y) const {
  program.call([function = function_, mode, x, y, stop = program.stop()] {
    if (x.columns == 1) return function(mode, as_block(x), as_block(y));
    const std::vector<int> running = running_columns(stop, x.columns);
    if (std::ssize(running) == x.columns) return function(mode, as_block(x), as_block(y));
    const auto block_like = [&](const Array& panel) {
      Block block =
          make_block(queue_of(panel), panel.type, panel.size, std::ssize(running), Order::column_major);
      block.row_split = panel.split;
      return block;
    };
    const Block in = block_like(x), out = block_like(y);
    for (offset_t j = 0; j < in.cols; ++j) evaluate(column_of(in, j), column_of(x, running[j]));
    function(mode, in, out);
    for (offset_t j = 0; j < in.cols; ++j) evaluate(column_of(y, running[j]), column_of(out, j));
  });
}

void BlockFunction::apply_many(Mode mode, const Block& x, const Block& y) const {
  check_first_columns(*this, mode, x, y);
  if (x.cols > 0) function_(mode, x, y);
}

OperatorPtr over_ranks(OperatorPtr op, const SplitPtr& split, bool takes_parts) {
  return std::make_shared<OverRanks>(std::move(op), split, takes_parts);
}

Term scaled_sum(std::complex<double> alpha, const Term& product, std::complex<double> beta, const Array& y) {
  const auto times = [&](std::complex<double> factor, const Term& term) {
    return factor == 1.0 ? term : convert(factor, product->type) * term;
  };
  const Term change = alpha == 0.0 ? where(0, product, 0) : times(alpha, product);
  return beta == 0.0 ? change : times(beta, y) + change;
}

Block checked_columns(const LinearOperator& op, Mode mode, const Block& x, const Block& y) {
  const offset_t rows = mode == Mode::plain ? op.rows() : op.cols(),
                 cols = mode == Mode::plain ? op.cols() : op.rows();
  if (x.cols != y.cols) fail("x has {} columns and y has {}", x.cols, y.cols);
  if (x.rows != cols || y.rows != rows)
    fail("the product is with a {} x {} matrix, but x has {} rows and y has {}", rows, cols, x.rows, y.rows);
  check_same_device(*op.queue(), *queue_of(x.values));
  check_same_device(*op.queue(), *queue_of(y.values));
  return overlap(x.values, y.values) ? copy_of(x, x.order) : x;
}

void fit_result(Array& result, bool is_view, const QueuePtr& queue, const Extent& extent,
                std::string_view name) {
  if (result.memory) check_same_device(*queue, *queue_of(result));
  if (is_unsized(result) && !is_view) {
    result = make_array(result.memory ? queue_of(result) : queue, result.type, extent);
    evaluate(result, 0.0);
  }
  check_same_split(extent.split, result.split);
  if (result.size != extent.size)
    fail("{} has length {}, and should have length {}", name, result.size, extent.size);
}

}  // namespace detail

using detail::Access;

template <Value T>
Operator<T>::Operator(const Device& device, std::int64_t rows, std::int64_t cols, Function plain,
                      Function transposed, Function adjoint)
    : inner_(std::make_shared<detail::Callback>(
          Access::queue(device), detail::type_of<T>, rows, cols,
          std::array{detail::on_arrays<T>(std::move(plain)), detail::on_arrays<T>(std::move(transposed)),
                     detail::on_arrays<T>(std::move(adjoint))})) {}

template <Value T>
std::int64_t Operator<T>::rows() const {
  return inner_->rows();
}

template <Value T>
std::int64_t Operator<T>::cols() const {
  return inner_->cols();
}

template <Value T>
Device Operator<T>::device() const {
  return Access::make<Device>(inner_->queue());
}

template <Value T>
void Operator<T>::apply(const Vector<T>& x, Vector<T>& y, Mode mode) const {
  together(inner_->height().split,
           [&] { detail::apply_now(*inner_, mode, Access::inner(x), Access::inner(y), Access::is_view(y)); });
}

template <Value T>
void Operator<T>::apply(const DenseMatrix<T>& x, DenseMatrix<T>& y, Mode mode) const {
  together(inner_->height().split, [&] {
    inner_->apply_many(mode, checked_columns(*inner_, mode, Access::inner(x), Access::inner(y)),
                       Access::inner(y));
  });
}

#define SPARGO_INSTANTIATE(T) template class Operator<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
