#include "ranks/split_matrix.hpp"

#include "core/error.hpp"
#include "sparse/mirror_on_host.hpp"

#include <bit>

namespace spargo::detail {
namespace {

/// The plain product. As a leaf it is that of the own block, with a halo.
class SplitProduct final : public LinearOperator,
                           public Leaf,
                           public std::enable_shared_from_this<SplitProduct> {
 public:
  SplitProduct(SplitStructurePtr structure, const OperatorPtr& own, MatrixPtr halo)
      : structure_(std::move(structure)),
        own_(std::dynamic_pointer_cast<const Leaf>(own)),
        block_(std::move(halo)) {}

  const QueuePtr& queue() const override { return own_->queue(); }
  Type type() const override { return own_->type(); }
  offset_t rows() const override { return own_->rows(); }
  offset_t cols() const override { return own_->cols(); }
  Extent height() const override { return result_split(); }
  Extent width() const override { return input_split(); }
  SplitPtr result_split() const override { return structure_->rows; }
  SplitPtr input_split() const override { return structure_->columns.split(); }
  Term formula(Mode, const Term& x) const override { return leaf_term(shared_from_this(), x); }
  BoundLeaf bind(const LeafSite& site) const override { return own_->bind(site); }
  int parameter_bytes() const override { return own_->parameter_bytes(); }

  const Halo* halo(int columns) const override {
    const Route& route = structure_->route;
    if (route.is_idle()) return nullptr;
    return &halos_.at(std::countr_zero(static_cast<unsigned>(columns))).get([&]() -> Halo {
      return {structure_->halo_rows, leaf_term(block_, route.arrived(type(), columns)),
              [&route](Program& program, const Array& x) { return route.send(program, x); }};
    });
  }

 private:
  SplitStructurePtr structure_;
  std::shared_ptr<const Leaf> own_;
  MatrixPtr block_;
  std::array<Lazy<Halo>, 6> halos_;  ///< For 1, 2, 4, … columns.
};

}  // namespace

SplitMatrix::SplitMatrix(SplitStructurePtr structure, MatrixPtr own, const Array& halo_values)
    : structure_(std::move(structure)),
      own_(std::move(own)),
      halo_(std::make_shared<Matrix>(structure_->halo, halo_values)),
      product_(std::make_shared<SplitProduct>(structure_, own_, halo_)) {}

SplitMatrixPtr SplitMatrix::of_values(const SplitStructurePtr& structure, const Array& values) {
  return std::make_shared<SplitMatrix>(
      structure, std::make_shared<Matrix>(structure->own, without(values, structure->gaps)),
      evaluated(structure->queue(), at_positions(values, structure->gaps)));
}

SplitMatrixPtr SplitMatrix::of_own_block(const SplitPtr& rows, const SplitPtr& cols, const MatrixPtr& block) {
  return std::make_shared<SplitMatrix>(SplitStructure::of_parts(rows, cols, block->structure(), {}), block,
                                       make_array(block->queue(), block->type(), 0));
}

SplitMatrixPtr SplitMatrix::of_strip(const SplitPtr& rows, const Strip& strip) {
  return of_values(SplitStructure::of_strip(rows, strip.columns, strip.matrix->structure()),
                   strip.matrix->values());
}

SplitMatrixPtr SplitMatrix::of_rows(const SplitPtr& rows, const SplitPtr& cols, MatrixPtr matrix) {
  const Array values = matrix->values();
  SplitStructurePtr structure;
  {
    const Numbered columns = numbered(cols, as_array(matrix->structure()->column()));
    const auto strip = std::make_shared<Structure>(columns.numbering.size(), matrix->structure()->row_start(),
                                                   columns.numbers);
    matrix = nullptr;
    structure = SplitStructure::of_strip(rows, columns.numbering, strip);
  }
  structure->queue()->context().pool().trim();
  return of_values(structure, values);
}

Strip SplitMatrix::strip() const {
  return {structure_->columns, std::make_shared<Matrix>(structure_->strip(), strip_values())};
}

Term SplitMatrix::formula(Mode mode, const Term& x) const {
  return in_mode(mode)->product_->formula(Mode::plain, x);
}

Array SplitMatrix::mirrored() const {
  const SplitStructure::Mirror& mirror = structure_->mirror();
  return evaluated(queue(), at_positions(mirror.route.carry(halo_->values()), mirror.order));
}

SplitMatrixPtr SplitMatrix::in_mode(Mode mode) const {
  if (mode == Mode::plain) return shared_from_this();
  const bool conjugated = mode == Mode::adjoint && is_complex(type());
  return (conjugated ? adjoint_ : transposed_).get([&] {
    const Array halo = mirrored();
    if (conjugated) evaluate(halo, conj(halo));
    auto made = std::make_shared<SplitMatrix>(structure_->transposed(), own_->in_mode(mode), halo);
    meet(structure_->rows);
    return made;
  });
}

Array SplitMatrix::diagonal() const {
  if (!same_split(structure_->rows, structure_->columns.split()))
    fail("a diagonal needs the same partition for the rows and the columns");
  return with_split(own_->diagonal(), structure_->rows);
}

const Array& SplitMatrix::divisors() const {
  return divisors_.get([&] { return checked_divisors(diagonal()); });
}

Array SplitMatrix::outer_sums() const {
  if (halo_->rows() == 0) return {};
  const Array ones = make_array(queue(), real_of(type()), halo_->cols());
  Array sums = make_array(queue(), ones.type, height());
  evaluate(ones, 1.0);
  evaluate(sums, 0.0);
  evaluate(at_positions(sums, structure_->halo_rows), halo_->magnitudes()->formula(Mode::plain, ones));
  return sums;
}

int SplitMatrix::longest_row() const {
  return most_over_ranks(structure_->rows, std::max(own_->longest_row(), halo_->longest_row()));
}

Array SplitMatrix::row_lengths() const {
  const Array lengths = own_->row_lengths(), in_halo_rows = at_positions(lengths, structure_->halo_rows);
  evaluate(in_halo_rows, in_halo_rows + halo_->row_lengths());
  return with_split(lengths, structure_->rows);
}

RowMagnitudes SplitMatrix::row_magnitudes() const {
  RowMagnitudes all = own_->row_magnitudes();
  const Array outer = halo_->row_magnitudes().largest;
  for (Array* each : {&all.largest, &all.off_diagonal}) {
    const Array in_halo_rows = at_positions(*each, structure_->halo_rows);
    evaluate(in_halo_rows, max(in_halo_rows, outer));
    each->split = structure_->rows;
  }
  return all;
}

Matrix::Comparison SplitMatrix::compare_with(Mode mode, bool find_last) const {
  const double tolerance = symmetry_tolerance(type());
  const Array scales = own_part(row_magnitudes().largest);
  Matrix::Comparison found{Match::exact, -1};
  if (find_last || !queue()->context().is_host()) {
    found = own_->compare_with(mode, tolerance, scales, find_last);
  } else if (own_->rows() > 0) {
    found.match = match_on_host(*own_, mode, tolerance, scales);
  }

  // Each entry of the halo is held against its own row's scale here, and against the other's on the other
  // rank.
  const OuterEntries own = structure_->outer_entries(), &other = structure_->mirror().entries;
  const auto a = to_complex_host(halo_->values()), b = to_complex_host(mirrored());
  const auto scales_of = [&](const OuterEntries& entries) {
    return to_complex_host(evaluated(queue(), at_positions(scales, on_device(queue(), entries.row))));
  };
  const auto a_scale = scales_of(own), b_scale = scales_of(other);
  const auto place = [](const OuterEntries& entries, std::size_t k) {
    return k < entries.row.size() ? std::pair{entries.row[k], entries.column[k]}
                                  : std::pair{largest_index, offset_t{0}};
  };
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const auto order = place(own, i) <=> place(other, j);
    const offset_t row = std::is_lteq(order) ? own.row[i] : other.row[j];
    const double scale = (std::is_lteq(order) ? a_scale[i] : b_scale[j]).real();
    const std::complex<double> x = std::is_lteq(order) ? a[i++] : 0, y = std::is_gteq(order) ? b[j++] : 0;
    const double gap = std::abs(x - (mode == Mode::adjoint ? std::conj(y) : y));
    if (!(gap <= tolerance * scale)) found = {Match::none, std::max(found.unmatched_row, row)};
    if (gap != 0) found.match = std::min(found.match, Match::to_rounding);
  }
  return found;
}

Match SplitMatrix::match_with(Mode mode) const {
  return (mode == Mode::adjoint || !is_complex(type()) ? adjoint_match_ : transpose_match_).get([&] {
    if (!same_split(structure_->rows, structure_->columns.split())) return Match::none;
    return std::ranges::min(from_each_rank(structure_->rows, compare_with(mode, false).match));
  });
}

offset_t SplitMatrix::last_unmatched_row(Mode mode) const {
  const offset_t own = compare_with(mode, true).unmatched_row;
  return most_over_ranks(structure_->rows, own < 0 ? own : structure_->rows->first() + own);
}

void SplitMatrix::check_finite() const {
  if (first_not_finite(own_->values()) < 0 && first_not_finite(halo_->values()) < 0) return;
  const MatrixPtr all = strip().matrix;
  const auto [row, column] = all->place_of(first_not_finite(all->values()));
  refuse_not_finite(structure_->rows->first() + row, structure_->columns.global({column})[0]);
}

Array SplitMatrix::accurate_residual(Mode mode, const Array& b, const Array& x) const {
  const SplitMatrixPtr matrix = in_mode(mode);
  const SplitStructure& structure = *matrix->structure();
  const Array own = evaluated(queue(), own_part(x));
  return matrix->strip().matrix->accurate_residual(Mode::plain, b,
                                                   structure.columns.around(own, structure.route.carry(own)));
}

void SplitMatrix::pack() const {
  own_->pack();
  if (halo_->rows() > 0) halo_->pack();
}

OperatorPtr SplitMatrix::packed_alone() const {
  return std::make_shared<SplitProduct>(structure_, own_->packed_alone(), halo_);
}

SparseOperatorPtr SplitMatrix::mapped(const std::function<Term(const Term&)>& function) const {
  return std::make_shared<SplitMatrix>(structure_, own_->mapped(function)->own_block(),
                                       evaluated(queue(), function(halo_->values())));
}

SparseOperatorPtr SplitMatrix::decoupled(const Array& diagonal) const {
  const OuterEntries outer = structure_->outer_entries();
  const Array of_row = at_positions(diagonal, on_device(queue(), outer.row));
  const Array of_column =
      at_positions(structure_->route.carry(diagonal), as_array(structure_->halo->column()));
  const List is_kept = to_list(equal(of_row, 0.0) * equal(of_column, 0.0));
  List kept;
  for (offset_t k = 0; k < std::ssize(is_kept); ++k)
    if (is_kept[k]) kept.push_back(k);
  const MatrixPtr own = own_->decoupled(own_part(diagonal))->own_block();
  const auto structure =
      SplitStructure::of_parts(structure_->rows, structure_->columns.split(), own->structure(),
                               {picked(outer.row, kept), picked(outer.column, kept)});
  return std::make_shared<SplitMatrix>(
      structure, own, evaluated(queue(), at_positions(halo_->values(), on_device(queue(), kept))));
}

SparseOperatorPtr SplitMatrix::with_values_of(const SparseOperatorPtr& next) const {
  const auto& other = dynamic_cast<const SplitMatrix&>(*next);
  if (other.structure_ == structure_) return next;
  const std::optional<List> places = structure_->halo_positions_of(*other.structure_);
  const MatrixPtr own = places ? on_structure_of(*own_, other.own_) : nullptr;
  if (!own) return nullptr;
  return std::make_shared<SplitMatrix>(
      structure_, own, among_zeros(other.halo_->values(), on_device(queue(), *places), halo_->entries()));
}

}  // namespace spargo::detail
