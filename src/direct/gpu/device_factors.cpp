#include "direct/gpu/device_factors.hpp"

#include "direct/factors_on_host.hpp"
#include "direct/gpu/device_inverse.hpp"
#include "direct/gpu/panel_reader.hpp"
#include "direct/gpu/substitution.hpp"
#include "direct/pivot_sequence.hpp"

namespace spargo::detail {
namespace {

static_assert(static_cast<int>(Pivot::first_of_two) == dialect::first_of_two_pivots &&
              static_cast<int>(Pivot::second_of_two) == dialect::second_of_two_pivots &&
              static_cast<int>(Pivot::zero) == dialect::zero_pivot &&
              static_cast<int>(Pivot::perturbed) == dialect::perturbed_pivot);

template <class T>
struct PivotsOnHost {
  explicit PivotsOnHost(const DevicePanels& factors)
      : pivot(Buffer<Pivot>(factors.pivot_kind.memory(), factors.pivot_kind.size()).to_host()),
        d(Buffer<T>(factors.d.memory, (factors.kind == Factor::ldl ? 2 : 1) * std::ssize(pivot)).to_host()),
        pivot_row(factors.pivot_row.to_host()),
        scales(factors.scales.to_host()) {
    const Symbolic& symbolic = factors.analysis->symbolic;
    for (const index_t position : pivot_row) row_at.push_back(symbolic.row_at[position]);
    const std::span<const index_t> column_at =
        factors.sides() == 2 ? std::span<const index_t>(symbolic.column_at) : row_at;
    sequence = {factors.kind,
                factors.is_hermitian,
                pivot,
                std::span(d).first(pivot.size()),
                std::span(d).subspan(pivot.size()),
                {row_at, column_at},
                &scales};
    sequence.show_in(factors.analysis->wanted_order, symbolic);
  }

  std::vector<Pivot> pivot;
  std::vector<T> d;
  std::vector<index_t> pivot_row, row_at;
  Scales scales;
  PivotSequence<T> sequence;
};

template <class T>
class DeviceFactorsIn final : public FactorsOnDevice {
 public:
  DeviceFactorsIn(DevicePanels panels, MatrixPtr matrix)
      : panels_(std::move(panels)), matrix_(std::move(matrix)) {
    const Symbolic& symbolic = panels_.analysis->symbolic;
    const std::vector<int>& found = panels_.found;
    facts_ = {.kind = panels_.kind,
              .ordering = symbolic.ordering,
              .is_hermitian = panels_.is_hermitian,
              .is_single = !is_double(panels_.type),
              .has_forced_pivots = panels_.is_spoilt(),
              .entries = static_cast<offset_t>(symbolic.factor_entries),
              .has_suspect_pivots = found[dialect::has_suspect_pivots] != 0,
              .has_matching_from_host = panels_.has_sent_values};
    if (found[dialect::has_zero_pivots]) facts_.zero_pivots = pivots().sequence.rows_with(Pivot::zero);
    if (found[dialect::has_perturbed_pivots])
      facts_.perturbed_pivots = pivots().sequence.rows_with(Pivot::perturbed);
  }

  const DevicePanels& panels() const override { return panels_; }
  const FactorFacts& facts() const override { return facts_; }
  const MatrixPtr& matrix() const override { return matrix_; }
  Array row_scales() const override { return as_array(panels_.scales.row); }

  // With U = Lᴴ, a solve with U is one with Lᵀ on the conjugate.
  void solve(Mode mode, const Block& b, const Block& x) const override {
    const bool is_hermitian = panels_.is_hermitian;
    const int first = mode == Mode::plain ? lower_side : upper_side, second = 1 - first;
    const bool conjugates = mode == (is_hermitian ? Mode::transposed : Mode::adjoint);
    in_panels(b, x, to_rows_of_a(first, conjugates), to_rows_of_a(second, conjugates != is_hermitian),
              [&](DeviceSubstitution& steps) {
                steps.forward(first);
                steps.divide(is_hermitian);
                steps.backward(second);
              });
  }

  void solve_half(Triangle triangle, const Block& b, const Block& x) const override {
    DeviceLink to_shown = to_shown_.get([&] { return link_to_shown_factors(); });
    if (triangle == Triangle::lower)
      return in_panels(b, x, to_rows_of_a(lower_side, false), to_shown,
                       [](DeviceSubstitution& steps) { steps.forward(lower_side); });
    to_shown.conjugates = panels_.is_hermitian;
    in_panels(b, x, to_shown, to_rows_of_a(upper_side, panels_.is_hermitian), [&](DeviceSubstitution& steps) {
      if (panels_.kind == Factor::lu) steps.divide(false);
      steps.backward(upper_side);
    });
  }

  LogDeterminant log_determinant() const override { return pivots().sequence.log_determinant(); }
  bool is_open() const override { return true; }
  Inertia inertia() const override { return pivots().sequence.inertia(); }
  FactorOrder order() const override { return pivots().sequence.order(); }
  Array selected_inverse(const Structure& pattern) const override {
    return selected_inverse_of(panels_, pattern);
  }

  bool has_matched_columns() const override {
    return panels_.analysis->symbolic.row_at != panels_.analysis->symbolic.column_at;
  }

  std::array<MatrixPtr, 3> matrices() const override {
    const PanelReader<T> reader(panels_, pivots().pivot_row, pivots().sequence.diagonal);
    return as_matrices(pivots().sequence.matrices(
        [&](int side, index_t p, const auto& visit) { reader.read(side, p, visit); }));
  }

 private:
  const PivotsOnHost<T>& pivots() const {
    return *pivots_.get([&] { return std::make_unique<const PivotsOnHost<T>>(panels_); });
  }

  DeviceLink to_rows_of_a(int side, bool conjugates) const {
    return {panels_.analysis->position_of[side], panels_.scales.of(side), conjugates};
  }

  /// The panels of LU already have D in U, so only Cholesky's root of it is left.
  DeviceLink link_to_shown_factors() const {
    const PivotSequence<T>& sequence = pivots().sequence;
    const std::vector<index_t> position = sequence.shown_positions();
    std::vector<double> factor(position.size());
    for (std::size_t i = 0; i < position.size(); ++i)
      factor[i] = reciprocal_or_zero(std::real(sequence.share_of_diagonal(lower_side, position[i])));
    return {Buffer<index_t>::from_host(queue(), position), Buffer<double>::from_host(queue(), factor), false};
  }

  template <class Steps>
  void in_panels(const Block& b, const Block& x, const DeviceLink& in, const DeviceLink& out,
                 const Steps& run) const {
    const offset_t width = panels_.modules().substitution_width();
    for (offset_t first = 0; first < b.cols; first += width) {
      const offset_t count = std::min(width, b.cols - first);
      DeviceSubstitution steps(panels_, columns_of(b, first, count), in);
      run(steps);
      steps.give(columns_of(x, first, count), out);
    }
  }

  DevicePanels panels_;
  MatrixPtr matrix_;
  FactorFacts facts_;
  Lazy<std::unique_ptr<const PivotsOnHost<T>>> pivots_;
  Lazy<DeviceLink> to_shown_;
};

}  // namespace

std::shared_ptr<const FactorsOnDevice> as_factors(DevicePanels panels, const MatrixPtr& matrix) {
  return with_type(panels.type, [&]<class V>() -> std::shared_ptr<const FactorsOnDevice> {
    using T = std::conditional_t<dialect::is_complex_value<V>, std::complex<dialect::RealOf<V>>, V>;
    return std::make_shared<DeviceFactorsIn<T>>(std::move(panels), matrix);
  });
}

}  // namespace spargo::detail
