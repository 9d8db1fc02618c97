#include "mpi/split_matrix.hpp"

#include "core/error.hpp"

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

  const Halo* halo() const override {
    const Route& route = structure_->route;
    if (route.is_idle()) return nullptr;
    return &halo_.get([&]() -> Halo {
      return {structure_->halo_rows, leaf_term(block_, route.arrived(type())),
              [&route](Program& program, const Array& x) { return route.send(program, x); }};
    });
  }

 private:
  SplitStructurePtr structure_;
  std::shared_ptr<const Leaf> own_;
  MatrixPtr block_;
  Lazy<Halo> halo_;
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
  return {structure_->columns,
          std::make_shared<Matrix>(structure_->strip(),
                                   woven(own_->values(), structure_->gaps, halo_->values()))};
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
  evaluate(at_positions(sums, structure_->halo_rows),
           halo_->mapped([](const Term& value) { return abs(value); })->formula(Mode::plain, ones));
  return sums;
}

int SplitMatrix::longest_row() const {
  return most_over_ranks(structure_->rows, std::max(own_->longest_row(), halo_->longest_row()));
}

bool SplitMatrix::halo_is_hermitian() const {
  const OuterEntries own = structure_->outer_entries(), &other = structure_->mirror().entries;
  const auto a = to_complex_host(halo_->values()), b = to_complex_host(mirrored());
  const auto place = [](const OuterEntries& entries, std::size_t k) {
    return k < entries.row.size() ? std::pair{entries.row[k], entries.column[k]}
                                  : std::pair{largest_index, offset_t{0}};
  };
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const auto order = place(own, i) <=> place(other, j);
    const std::complex<double> x = std::is_lteq(order) ? a[i++] : 0,
                               y = std::is_gteq(order) ? std::conj(b[j++]) : 0;
    if (!(std::abs(x - y) <= hermitian_tolerance(type()) * std::max(std::abs(x), std::abs(y)))) return false;
  }
  return true;
}

bool SplitMatrix::is_hermitian() const {
  return is_hermitian_.get([&] {
    return same_split(structure_->rows, structure_->columns.split()) &&
           !on_any_rank(structure_->rows, !(halo_is_hermitian() && own_->is_hermitian()));
  });
}

void SplitMatrix::check_finite() const {
  if (first_not_finite(own_->values()) < 0 && first_not_finite(halo_->values()) < 0) return;
  const MatrixPtr all = strip().matrix;
  const auto [row, column] = all->place_of(first_not_finite(all->values()));
  refuse_not_finite(structure_->rows->first() + row, structure_->columns.global({column})[0]);
}

void SplitMatrix::pack() const {
  own_->pack();
  if (halo_->rows() > 0) halo_->pack();
}

OperatorPtr SplitMatrix::packed_alone() const {
  return std::make_shared<SplitProduct>(structure_, own_->packed_alone(), halo_);
}

StoredPtr SplitMatrix::mapped(const std::function<Term(const Term&)>& function) const {
  return std::make_shared<SplitMatrix>(structure_, own_->mapped(function)->own_block(),
                                       evaluated(queue(), function(halo_->values())));
}

StoredPtr SplitMatrix::with_values_of(const StoredPtr& next) const {
  const auto& other = dynamic_cast<const SplitMatrix&>(*next);
  if (other.structure_ == structure_) return next;
  if (!structure_->has_positions_of(*other.structure_)) return nullptr;
  return std::make_shared<SplitMatrix>(structure_, on_structure_of(*own_, other.own_),
                                       contiguous_on(queue(), other.halo_->values()));
}

}  // namespace spargo::detail
