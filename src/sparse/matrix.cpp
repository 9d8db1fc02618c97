#include "sparse/matrix.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "kernels/launch.hpp"
#include "sparse/many_columns.hpp"
#include "vector/runs.hpp"

namespace spargo::dialect {
template <class V>
struct MatrixKernels {
  SPARGO_KERNEL_FILE("sparse/search sparse/matrix", V);
#include "sparse/search.kernel"

#include "sparse/matrix.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

std::unique_ptr<const Packed> packed_form(const Matrix& matrix) {
  // Which of these are needed comes out step by step, and compiling them in turn would take a second.
  compile_together(matrix.queue()->context(), {{"sparse/search sparse/structure", Type::f32},
                                               {"sparse/diagonals", Type::f32},
                                               {"sparse/diagonals", matrix.type()},
                                               {"sparse/slice sparse/slices", Type::f32},
                                               {"sparse/slice sparse/slices", matrix.type()},
                                               {"sparse/long_rows_piece sparse/long_rows", Type::f32},
                                               {"kernels/scan", Type::f32},
                                               {"sparse/search sparse/matrix", matrix.type()}});
  auto packed = matrix.structure()->layout().pack(matrix.values());
  log(Level::debug, "packed a {} x {} matrix of {} entries as {}", matrix.rows(), matrix.cols(),
      matrix.values().size, packed->name());
  return packed;
}

class PackedAlone final : public LinearOperator,
                          public Leaf,
                          public std::enable_shared_from_this<PackedAlone> {
 public:
  explicit PackedAlone(const Matrix& matrix)
      : structure_(matrix.structure()), type_(matrix.type()), packed_(packed_form(matrix)) {}

  const QueuePtr& queue() const override { return structure_->queue(); }
  Type type() const override { return type_; }
  offset_t rows() const override { return structure_->rows(); }
  offset_t cols() const override { return structure_->cols(); }
  Term formula([[maybe_unused]] Mode mode, const Term& x) const override {
    assert(mode == Mode::plain);
    return leaf_term(shared_from_this(), x);
  }
  BoundLeaf bind(const LeafSite& site) const override { return packed_->bind(site); }

 private:
  StructurePtr structure_;
  Type type_;
  std::unique_ptr<const Packed> packed_;
};

}  // namespace

const Packed& Matrix::packed() const {
  return *packed_.get([&] { return packed_form(*this); });
}

OperatorPtr Matrix::packed_alone() const { return std::make_shared<PackedAlone>(*this); }

StoredPtr Matrix::mapped(const std::function<Term(const Term&)>& function) const {
  return std::make_shared<Matrix>(structure_, evaluated(queue(), function(values_)));
}

StoredPtr Matrix::with_values_of(const StoredPtr& next) const {
  return on_structure_of(*this, next->own_block());
}

MatrixPtr Matrix::in_mode(Mode mode) const {
  if (mode == Mode::plain) return shared_from_this();
  const bool conjugated = mode == Mode::adjoint && is_complex(type());
  return (conjugated ? adjoint_ : transposed_).get([&] {
    const Transposed& transposed = structure_->transposed();
    const Array values = gathered(values_, transposed.source);
    if (conjugated) evaluate(values, conj(values));
    return std::make_shared<const Matrix>(transposed.structure, values);
  });
}

void Matrix::apply_many(Mode mode, const Block& x, const Block& y) const {
  multiply_many(1, in_mode(mode), x, 0, y);
}

ActiveRows Matrix::active_rows() const {
  const Condensed& condensed = structure_->condensed();
  if (!condensed.structure) return {};
  return {as_array(condensed.row),
          condensed_.get([&] { return std::make_shared<const Matrix>(condensed.structure, values_); })};
}

Array checked_divisors(Array diagonal) {
  if (const offset_t row = first_true(equal(diagonal, 0)); row >= 0)
    fail("a Jacobi sweep divides by the diagonal, which is zero or missing in row {} (counting from 0)", row);
  return diagonal;
}

const Array& Matrix::divisors() const {
  return divisors_.get([&] { return checked_divisors(diagonal()); });
}

Array Matrix::diagonal() const {
  const index_t count = std::min(structure_->rows(), structure_->cols());
  Array diagonal = make_array(queue(), type(), count);
  with_type(type(), [&]<class V>() {
    using Kernels = dialect::MatrixKernels<V>;
    launch(queue(), SPARGO_KERNEL(Kernels, find_diagonal), count, count, structure_->row_start(),
           structure_->column(), values_, diagonal);
  });
  return diagonal;
}

bool Matrix::equals_its(Mode mode, double tolerance) const {
  if (rows() != cols()) return false;
  const auto differ = Buffer<int>::zeros(queue(), 1);
  const offset_t runs = divide_up(values_.size, entries_in_run);
  with_type(type(), [&]<class V>() {
    using Kernels = dialect::MatrixKernels<V>;
    launch(queue(), SPARGO_KERNEL(Kernels, compare_with_mirror), runs, runs, values_.size, structure_->rows(),
           int{mode == Mode::adjoint}, static_cast<dialect::RealOf<V>>(tolerance), structure_->row_start(),
           structure_->column(), values_, differ);
  });
  return differ.read(0) == 0;
}

bool Matrix::is_hermitian() const {
  return is_hermitian_.get([&] { return packed().is_known_hermitian() || nearly_equals_its(Mode::adjoint); });
}

std::pair<offset_t, offset_t> Matrix::place_of(offset_t entry) const {
  const std::vector<offset_t> starts = structure_->row_start().to_host();
  return {std::upper_bound(starts.begin(), starts.end(), entry) - starts.begin() - 1,
          structure_->column().read(entry)};
}

void refuse_not_finite(offset_t row, offset_t column) {
  fail("the matrix holds NaN or Inf at row {}, column {} (counting from 0)", row, column);
}

void Matrix::check_finite() const {
  if (const offset_t k = first_not_finite(values_); k >= 0) std::apply(refuse_not_finite, place_of(k));
}

MatrixPtr on_structure_of(const Matrix& old, const MatrixPtr& next) {
  if (old.structure() == next->structure()) return next;
  check_same_device(*old.queue(), *next->queue());
  if (!same_positions(*old.structure(), *next->structure())) return nullptr;
  return std::make_shared<Matrix>(old.structure(), contiguous_on(old.queue(), next->values()));
}

Array sent_to(const Array& values, const QueuePtr& queue, Type type) {
  // The host converts, since a device may lack doubles.
  if (values.type != type && queue->context().is_host() && !queue_of(values)->context().is_host())
    return sent_to(sent_to(values, queue, values.type), queue, type);
  if (is_double(values.type) && !is_double(type)) {
    const double norm = norm_of(values);
    if (norm > 0 && norm < std::numeric_limits<float>::min())
      fail("values whose norm is {:.1e} are too small for single precision; scale them, or use double", norm);
  }
  Array converted = values.type == type ? values : evaluated(queue_of(values), convert(values, type));
  if (queue == queue_of(values)) return converted;
  Array copy = make_array(queue, type, values.size);
  transfer(copy, converted);
  return copy;
}

StructurePtr sent_to(const StructurePtr& structure, const QueuePtr& queue) {
  if (queue == structure->queue()) return structure;
  return std::make_shared<Structure>(structure->cols(), structure->row_start().sent_to(queue),
                                     structure->column().sent_to(queue));
}

MatrixPtr sent_to(const Matrix& matrix, const QueuePtr& queue, Type type) {
  return std::make_shared<Matrix>(sent_to(matrix.structure(), queue), sent_to(matrix.values(), queue, type));
}

}  // namespace spargo::detail
