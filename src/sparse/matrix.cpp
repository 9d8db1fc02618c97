#include "sparse/matrix.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "kernels/launch.hpp"
#include "sparse/blocks.hpp"
#include "sparse/many_columns.hpp"
#include "sparse/mirror_on_host.hpp"
#include "sparse/renumbered_product.hpp"
#include "vector/runs.hpp"

namespace spargo::dialect {
template <class V>
struct MatrixKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/matrix sparse/row_magnitudes", V);
#include "kernels/search.kernel"

#include "sparse/matrix.kernel"
#include "sparse/row_magnitudes.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

std::unique_ptr<const Packed> packed_form(const Matrix& matrix) {
  // Which of these are needed comes out step by step, and compiling them in turn would take a second.
  compile_together(matrix.queue()->context(), {{"kernels/search sparse/structure", Type::f32},
                                               {"sparse/dia", Type::f32},
                                               {"sparse/dia", matrix.type()},
                                               {"sparse/sell_slice sparse/sell", Type::f32},
                                               {"sparse/sell_slice sparse/sell", matrix.type()},
                                               {"sparse/long_rows_piece sparse/long_rows", Type::f32},
                                               {"kernels/scan", Type::f32},
                                               {dialect::MatrixKernels<float>::file, matrix.type()}});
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
  int parameter_bytes() const override { return packed_->parameter_bytes(); }

 private:
  StructurePtr structure_;
  Type type_;
  std::unique_ptr<const Packed> packed_;
};

}  // namespace

const Packed& Matrix::packed() const {
  return *packed_.get([&] { return packed_form(*this); });
}

const Matrix* Matrix::renumbered() const {
  if (!products_ || products_->type() != type()) return nullptr;
  return renumbered_.get([&] { return products_->inward(shared_from_this()); }).get();
}

Term Matrix::formula(Mode mode, const Term& x) const {
  const Matrix* inward = renumbered();
  return inward ? products_->formula(*inward, mode, x) : leaf_term(in_mode(mode), x);
}

void Matrix::pack() const {
  if (!renumbered()) packed();
}

OperatorPtr Matrix::packed_alone() const { return std::make_shared<PackedAlone>(*this); }

SparseOperatorPtr Matrix::mapped(const std::function<Term(const Term&)>& function) const {
  return std::make_shared<Matrix>(structure_, evaluated(queue(), function(values_)));
}

SparseOperatorPtr Matrix::with_values_of(const SparseOperatorPtr& next) const {
  return on_structure_of(*this, next->own_block());
}

MatrixPtr Matrix::in_mode(Mode mode) const {
  if (mode == Mode::plain) return shared_from_this();
  const bool conjugated = mode == Mode::adjoint && is_complex(type());
  return (conjugated ? adjoint_ : transposed_).get([&] {
    const Array values = structure_->blocks().nodes ? transposed_block_values(*this)
                                                    : gathered(values_, structure_->transposed().source);
    if (conjugated) evaluate(values, conj(values));
    return std::make_shared<const Matrix>(structure_->transposed_positions(), values);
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

Array Matrix::row_lengths() const {
  const Array starts = as_array(structure_->row_start());
  return evaluated(queue(), slice(starts, 1, rows()) - slice(starts, 0, rows()));
}

RowMagnitudes Matrix::row_magnitudes() const {
  const Type real = real_of(type());
  RowMagnitudes found{make_array(queue(), real, rows()), make_array(queue(), real, rows())};
  const Array of_chunk = make_array(queue(), real, longest_row() < 2 * CHUNK ? 0 : entries() / CHUNK);
  with_type(type(), [&]<class V>() {
    using Kernels = dialect::MatrixKernels<V>;
    launch(queue(), SPARGO_KERNEL(Kernels, measure_chunks), of_chunk.size, of_chunk.size, values_, of_chunk);
    launch(queue(), SPARGO_KERNEL(Kernels, measure_rows), rows(), structure_->rows(), structure_->row_start(),
           structure_->column(), values_, of_chunk, found.largest, found.off_diagonal);
  });
  return found;
}

Matrix::Comparison Matrix::compare_with(Mode mode, double tolerance, const Array& scales,
                                        bool find_last) const {
  if (rows() != cols()) return {Match::none, -1};
  const auto findings = Buffer<int>::zeros(queue(), 2);
  const int shift = queue()->context().is_host() ? 0 : 5;
  const offset_t runs = divide_up(values_.size, entries_in_run << shift) << shift;
  with_type(type(), [&]<class V>() {
    using Kernels = dialect::MatrixKernels<V>;
    launch(queue(), SPARGO_KERNEL(Kernels, compare_with_mirror), runs, arg<"runs">(runs), arg<"shift">(shift),
           arg<"entries">(values_.size), arg<"rows">(structure_->rows()),
           arg<"conjugated">(int{mode == Mode::adjoint}), arg<"find_last">(int{find_last}),
           arg<"tolerance">(static_cast<dialect::RealOf<V>>(tolerance)),
           arg<"scales">(Buffer<dialect::RealOf<V>>(scales.memory, scales.size)),
           arg<"row_start">(structure_->row_start()), arg<"column">(structure_->column()),
           arg<"value">(values_), arg<"findings">(findings));
  });
  const std::vector<int> found = findings.to_host();
  if (found[0] > 0) return {Match::none, found[0] - 1};
  return {found[1] ? Match::to_rounding : Match::exact, -1};
}

bool Matrix::equals_its(Mode mode, double tolerance) const {
  return compare_with(mode, tolerance, {}, false).match != Match::none;
}

Match Matrix::match_with(Mode mode) const {
  const bool as_adjoint = mode == Mode::adjoint || !is_complex(type());
  if (as_adjoint && rows() == cols() && !adjoint_match_.if_made() && packed().is_known_hermitian())
    return adjoint_match_.get([] { return Match::exact; });
  return match_by_entries(mode);
}

Match Matrix::match_by_entries(Mode mode) const {
  const bool as_adjoint = mode == Mode::adjoint || !is_complex(type());
  return (as_adjoint ? adjoint_match_ : transpose_match_).get([&] {
    if (rows() != cols()) return Match::none;
    const Array scales = row_magnitudes().largest;
    if (queue()->context().is_host()) return match_on_host(*this, mode, symmetry_tolerance(type()), scales);
    return compare_with(mode, symmetry_tolerance(type()), scales, false).match;
  });
}

void Matrix::take_symmetry_of(const Matrix& other) const {
  if (const Match* known = other.adjoint_match_.if_made(); known && *known != Match::none)
    adjoint_match_.get([&] { return *known; });
  if (const Match* known = other.transpose_match_.if_made(); known && *known != Match::none)
    transpose_match_.get([&] { return *known; });
}

offset_t Matrix::last_unmatched_row(Mode mode) const {
  return compare_with(mode, symmetry_tolerance(type()), row_magnitudes().largest, true).unmatched_row;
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
  if (same_positions(*old.structure(), *next->structure()))
    return std::make_shared<Matrix>(old.structure(), contiguous_on(old.queue(), next->values()));
  const Buffer<offset_t> places = positions_within(*old.structure(), *next->structure());
  if (!places) return nullptr;
  return std::make_shared<Matrix>(old.structure(),
                                  among_zeros(next->values(), as_array(places), old.entries()));
}

Array among_zeros(const Array& values, const Array& places, offset_t size) {
  Array all = make_array(queue_of(places), values.type, size);
  evaluate(all, 0.0);
  evaluate(at_positions(all, places), values);
  return all;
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
