// Multifrontal factors in the caller's terms: their rows, their scaling and double precision.

#include "direct/open_factors.hpp"

#include "direct/frontal_solve.hpp"
#include "direct/pivot_sequence.hpp"
#include "direct/selected_inverse.hpp"

namespace spargo::detail {
namespace {

/// How a caller's rows pass into a solve, or out of it: the position of each, and the factor that it takes
/// on.
template <class Number>
struct Link {
  const index_t* position;
  const Number* factor;
  bool conjugates;
};

template <class T, class W = DoubleOf<T>>
class MultifrontalFactors final : public OpenFactors<W> {
 public:
  MultifrontalFactors(FrontalFactors<T> factors, Scales&& scales, std::span<const index_t> wanted_order)
      : factors_(std::move(factors)), pivots_{factors_.kind,
                                              factors_.is_hermitian,
                                              factors_.pivot,
                                              factors_.diagonal,
                                              factors_.below_diagonal,
                                              {index_at(lower_side), index_at(upper_side)},
                                              &this->scales} {
    this->scales = std::move(scales);
    FactorFacts& facts = this->facts;
    facts = {factors_.kind,         factors_.symbolic->ordering, factors_.is_hermitian,
             !std::is_same_v<T, W>, factors_.has_forced_pivots,  factors_.entries};
    facts.zero_pivots = pivots_.rows_with(Pivot::zero);
    facts.perturbed_pivots = pivots_.rows_with(Pivot::perturbed);
    pivots_.show_in(wanted_order, *factors_.symbolic);
    for (int side = 0; side < factors_.sides(); ++side)
      position_of_[side] = inverse_permutation(index_at(side));
  }

  const std::shared_ptr<const Symbolic>& symbolic() const override { return factors_.symbolic; }

  // With U = Lᴴ, a solve with U is one with Lᵀ on the conjugate.
  void solve(Mode mode, ColumnSpan<const W> b, ColumnSpan<W> x) const override {
    const bool is_hermitian = factors_.is_hermitian;
    const int first = mode == Mode::plain ? lower_side : upper_side, second = 1 - first;
    const bool conjugates = mode == (is_hermitian ? Mode::transposed : Mode::adjoint);
    in_panels(b, x, to_rows_of_a(first, conjugates), to_rows_of_a(second, conjugates != is_hermitian),
              [&](FrontalSolve<T>& steps) {
                steps.forward(first);
                steps.divide(is_hermitian);
                steps.backward(second);
              });
  }

  void solve_lower(ColumnSpan<const W> b, ColumnSpan<W> x) const override {
    const std::vector<index_t> position = pivots_.shown_positions();
    const std::vector<W> factor = reciprocal_shares(lower_side, position);
    in_panels(b, x, to_rows_of_a(lower_side, false), Link<W>{position.data(), factor.data(), false},
              [](FrontalSolve<T>& steps) { steps.forward(lower_side); });
  }

  void solve_upper(ColumnSpan<const W> b, ColumnSpan<W> x) const override {
    const std::vector<index_t> position = pivots_.shown_positions();
    const std::vector<W> factor = reciprocal_shares(upper_side, position);
    const bool conjugates = factors_.is_hermitian;
    in_panels(b, x, Link<W>{position.data(), factor.data(), conjugates}, to_rows_of_a(upper_side, conjugates),
              [](FrontalSolve<T>& steps) { steps.backward(upper_side); });
  }

  LogDeterminant log_determinant() const override { return pivots_.log_determinant(); }
  Inertia inertia() const override { return pivots_.inertia(); }
  FactorOrder order() const override { return pivots_.order(); }

  FactorMatrices<W> matrices() const override {
    std::vector<index_t> front_at(rows());
    for (index_t f = 0; f < factors_.symbolic->fronts(); ++f)
      std::fill_n(front_at.begin() + factors_.first_pivot[f], factors_.pivots(f), f);
    return pivots_.matrices([&](int side, index_t p, const auto& visit) {
      const index_t f = front_at[p], first = factors_.first_pivot[f];
      for (int i = p - first + 1; i < factors_.order[f]; ++i) {
        const int beyond = i - factors_.pivots(f);
        visit(beyond < 0 ? first + i : factors_.position_of(side, factors_.triangle(side).rest[f][beyond]),
              factors_.triangle(side).column[p][i]);
      }
    });
  }

  // With v = U⁻¹ eₚ and w = L⁻ᵀ eₚ, wᵀ A v is the pivot, so that over ‖v‖ ‖w‖ estimates a singular value.
  double largest_hidden_zero() const override {
    std::vector<std::pair<double, index_t>> suspects;
    for (index_t p = 0; p < rows(); ++p) {
      const double size = magnitude(factors_.diagonal[p]);
      if (factors_.pivot[p] == Pivot::single && size < suspect_pivot) suspects.emplace_back(size, p);
    }
    if (suspects.empty()) return 0;
    std::ranges::sort(suspects);
    const int count = std::min<int>(static_cast<int>(suspects.size()), FrontalSolve<T>::most_columns);
    std::array<std::vector<double>, 2> squares;
    for (int side = 0; side < factors_.sides(); ++side) {
      FrontalSolve<T> steps(factors_, count);
      std::fill(steps.row(0), steps.row(rows()), T(0));
      for (int k = 0; k < count; ++k) steps.row(suspects[k].second)[k] = 1;
      steps.backward(side);
      squares[side].resize(count);
      for (index_t p = 0; p < rows(); ++p)
        for (int k = 0; k < count; ++k) squares[side][k] += std::norm(steps.row(p)[k]);
    }
    double largest = 0;
    for (int k = 0; k < count; ++k) {
      const double lengths = std::sqrt(squares[lower_side][k] * squares[factors_.sides() - 1][k]);
      if (suspects[k].first <= 4 * epsilon_of(Type::f64) * lengths) largest = suspects[k].first;
    }
    return largest;
  }

  std::vector<W> selected_inverse(const GraphView& pattern) const override {
    const HostVector<T> scaled = selected_inverse_of(factors_, pattern);
    std::vector<W> values(scaled.size());
    for (index_t i = 0; i < rows(); ++i)
      for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
        values[k] = W(scaled[k]) * (this->scales.row[i] * this->scales.column[pattern.target[k]]);
    return values;
  }

 private:
  index_t rows() const { return factors_.rows(); }
  std::span<const index_t> index_at(int side) const { return factors_.triangle(side).index_at; }

  Link<double> to_rows_of_a(int side, bool conjugates) const {
    const HostVector<double>& scale = side == lower_side ? this->scales.row : this->scales.column;
    return {position_of_[std::min(side, factors_.sides() - 1)].data(), scale.data(), conjugates};
  }

  std::vector<W> reciprocal_shares(int side, std::span<const index_t> positions) const {
    std::vector<W> reciprocals(rows());
    for (index_t i = 0; i < rows(); ++i)
      reciprocals[i] = reciprocal_or_zero(pivots_.share_of_diagonal(side, positions[i]));
    return reciprocals;
  }

  /// Single precision has a short range, so there each column is scaled to about 1 on its way in.
  template <class Number>
  double unit_for(const W* column, const Link<Number>& in) const {
    if constexpr (std::is_same_v<T, W>) return 1;
    double largest = 0;
    for (index_t i = 0; i < rows(); ++i) largest = std::max(largest, magnitude(column[i] * in.factor[i]));
    return largest > 0 && std::isfinite(largest) ? std::ldexp(1.0, std::max(std::ilogb(largest), -1000)) : 1;
  }

  // It goes in the caller's order, so that only one row lies at a random place, and not an entry of each
  // column.
  template <class In, class Out, class Steps>
  void in_panels(ColumnSpan<const W> b, ColumnSpan<W> x, Link<In> in, Link<Out> out, const Steps& run) const {
    constexpr int most = FrontalSolve<T>::most_columns;
    for (offset_t first = 0; first < b.count; first += most) {
      const auto count = static_cast<int>(std::min<offset_t>(b.count - first, most));
      std::array<double, most> unit, reciprocal;
      for (int k = 0; k < count; ++k) {
        unit[k] = unit_for(b[first + k], in);
        reciprocal[k] = 1 / unit[k];
      }
      const auto read = [&, b](offset_t i, int k) {
        return T(conjugated_if(in.conjugates, b[first + k][i] * in.factor[i] * reciprocal[k]));
      };
      const auto write = [&, x](offset_t i, int k, T value) {
        x[first + k][i] = conjugated_if(out.conjugates, W(value)) * unit[k] * out.factor[i];
      };
      FrontalSolve<T> steps(factors_, count);
      const int threads = threads_for(offset_t{rows()} * count / 4);
      if (count == 1) {  // Threads that scatter single numbers would fight over cache lines.
        T* const all = steps.row(0);
        for (index_t i = 0; i < rows(); ++i) all[in.position[i]] = read(i, 0);
        run(steps);
        parallel_for(rows(), threads, [&](offset_t i) { write(i, 0, all[out.position[i]]); });
        continue;
      }
      parallel_for(rows(), threads, [&](offset_t i) {
        T* const row = steps.row(in.position[i]);
        for (int k = 0; k < count; ++k) row[k] = read(i, k);
        std::fill(row + count, row + steps.width(), T(0));
      });
      run(steps);
      parallel_for(rows(), threads, [&](offset_t i) {
        const T* const row = steps.row(out.position[i]);
        for (int k = 0; k < count; ++k) write(i, k, row[k]);
      });
    }
  }

  FrontalFactors<T> factors_;
  PivotSequence<T> pivots_;
  std::array<std::vector<index_t>, 2> position_of_;  ///< Each row of A, and each column.
};

}  // namespace

template <class T>
std::shared_ptr<const OpenFactors<DoubleOf<T>>> open_factors(FrontalFactors<T> factors, Scales scales,
                                                             std::span<const index_t> wanted_order) {
  return std::make_shared<MultifrontalFactors<T>>(std::move(factors), std::move(scales), wanted_order);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                                             \
  template std::shared_ptr<const OpenFactors<DoubleOf<T>>> open_factors(FrontalFactors<T>, Scales, \
                                                                        std::span<const index_t>);
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace spargo::detail
