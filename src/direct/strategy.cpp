#include "direct/strategy.hpp"

#include "core/threads.hpp"
#include "device/host_memory.hpp"
#include "direct/open_factors.hpp"
#include "direct/scalar_lu.hpp"
#include "direct/scaling.hpp"

namespace spargo::detail {
namespace {

template <class W>
class Strategy {
 public:
  Strategy(const HostMatrix<W>& matrix, const FactorTask& task, Care care, const DirectFactors<W>* old)
      : task_(task),
        matrix_(matrix),
        options_(task.options),
        care_(care),
        old_(old),
        diagonal_(diagonal_of(matrix)),
        request_(task.ordering_request()) {
    if (const auto* open = dynamic_cast<const OpenFactors<W>*>(old)) symbolic_ = open->symbolic();
  }

  std::shared_ptr<const DirectFactors<W>> run() {
    const Factor kind = first_kind();
    if (kind == Factor::lu) return by_lu();
    if (symbolic_ && symbolic_->sides != 1) symbolic_ = nullptr;
    if (kind == Factor::cholesky) {
      if (auto factors = by_cholesky()) return factors;
    }
    Scales scales = equilibrated(matrix_, true);
    if (is_careful() || has_dense_row())
      scales = equilibrated(matrix_, true, symmetrised(scaled_matching(matrix_, scales).scales));
    return by_fronts(Factor::ldl, scales);
  }

  FactorCost cost() {
    const Factor kind = first_kind();
    if (kind == Factor::lu) scale_and_match();
    const Symbolic tree = assembly_tree(*ordering(), request_.column_of_row, kind == Factor::lu ? 2 : 1);
    return {kind, tree.ordering, tree.factor_entries, tree.operations,
            bytes_for(tree, task_.has_single_values)};
  }

 private:
  bool is_careful() const { return care_ == Care::strict || care_ == Care::exact; }

  /// Equilibration can leave such a row larger than all other pivots, which would all be delayed to its
  /// front. The scales of a matching bring them to 1.
  bool has_dense_row() const {
    const auto dense = static_cast<std::size_t>(std::max(10 * std::sqrt(matrix_.rows()), 100.0));
    for (index_t i = 0; i < matrix_.rows(); ++i)
      if (matrix_.pattern.neighbours(i).size() > dense) return true;
    return false;
  }

  Factor first_kind() const {
    const auto is_positive = [](W value) { return std::real(value) > 0; };
    return task_.first_kind(std::ranges::all_of(diagonal_, is_positive));
  }

  /// Null where it fails, and another kind is allowed.
  std::shared_ptr<const DirectFactors<W>> by_cholesky() {
    const Scales scales = scales_for_diagonal<W>(diagonal_);
    if (!symbolic_ && may_go_by_entries())
      if (const auto order = order_for_entries())
        if (auto factors = factor_by_entries(matrix_, scales, order, Factor::cholesky)) return factors;
    try {
      return by_fronts(Factor::cholesky, scales);
    } catch (const NotPositiveDefinite& failure) {
      if (options_.kind == Factor::automatic || care_ == Care::exact) return nullptr;
      if (uses_single()) {  // Rounding may be all that made it fail.
        care_ = Care::strict;
        return by_cholesky();
      }
      if (auto factors = by_semidefinite_cholesky(scales)) return factors;
      refuse_cholesky(failure.row);
    }
  }

  /// Rounding may have made a zero pivot negative, which LDL can tell. Null where it has not.
  std::shared_ptr<const DirectFactors<W>> by_semidefinite_cholesky(const Scales& scales) {
    const Inertia inertia = by_fronts(Factor::ldl, scales)->inertia();
    if (inertia.negative > 0) return nullptr;
    least_zero_level_ = std::max(least_zero_level_, suspect_pivot);
    try {
      return by_fronts(Factor::cholesky, scales);
    } catch (const NotPositiveDefinite&) {
      return nullptr;
    }
  }

  std::shared_ptr<const DirectFactors<W>> by_lu() {
    if (old_ && old_->facts.kind == Factor::lu) {
      // The old matching stays, and so does the scaling that goes with it, as far as it still fits.
      Scales scales = equilibrated(matrix_, false, old_->scales);
      if (symbolic_) return by_fronts(Factor::lu, scales);
      if (auto factors = refactor_by_entries(matrix_, scales, *old_)) return factors;
    }
    symbolic_ = nullptr;
    const ScaledMatching matching = scale_and_match();
    if (matching.is_complete && may_go_by_entries()) {
      if (const auto order = order_for_entries())
        if (auto factors = factor_by_entries(matrix_, matching.scales, order, Factor::lu)) return factors;
    }
    return by_fronts(Factor::lu, matching.scales);
  }

  /// A matching spoils a symmetric pattern, such as a saddle point's, and there delays cause less fill.
  ScaledMatching scale_and_match() {
    ScaledMatching matching{{}, equilibrated(matrix_, false)};
    index_t weak = 0;
    for (index_t i = 0; i < matrix_.rows(); ++i)
      weak += magnitude(diagonal_[i]) * (matching.scales.row[i] * matching.scales.column[i]) < weak_diagonal;
    mirrored_share_ = mirrored_share(matrix_.pattern);
    const bool is_nearly_symmetric = mirrored_share_ >= nearly_symmetric;
    const bool is_mostly_symmetric = mirrored_share_ >= 0.5 && weak <= matrix_.rows() / 5;
    has_weak_diagonal_ = weak > 0;
    const bool delays_suffice = (is_nearly_symmetric || is_mostly_symmetric) && !has_dense_row();
    if (!is_careful() && (weak == 0 || delays_suffice)) return matching;

    matching = scaled_matching(matrix_, matching.scales);
    if (request_.method == Ordering::natural || is_nearly_symmetric) return matching;  // Only for its scales.
    request_.column_of_row = matching.column_of_row;
    has_weak_diagonal_ = false;
    if (!matching.column_of_row.empty()) mirrored_share_ = std::min(mirrored_share_, 0.4);
    return matching;
  }

  std::shared_ptr<const FillOrdering> ordering() const {
    return task_.orderings.of(matrix_.pattern, request_, task_.heartbeat());
  }

  bool may_go_by_entries() const {
    const bool is_allowed =
        care_ == Care::quick && options_.precision != FactorPrecision::single && !task_.has_single_values;
    return is_allowed && matrix_.rows() > 0 && request_.method != Ordering::natural && !has_weak_diagonal_;
  }

  /// Null where fronts would be faster.
  std::shared_ptr<const BlockOrder> order_for_entries() const {
    auto order =
        block_order_if_sparse(matrix_.pattern, task_.orderings, request_, mirrored_share_, task_.heartbeat());
    if (order)
      check_cost(order->predicted_multiplications, order->predicted_entries * (sizeof(W) + sizeof(index_t)));
    return order;
  }

  void check_cost(double multiplications, double bytes) const {
    task_.check_cost(multiplications);
    check_host_memory("the direct solver", bytes);
  }

  /// At the peak: the factors, the fronts, their indices, and the maps and scaled values of A. Each
  /// thread has its panels and some chunks that are partly used.
  double bytes_for(const Symbolic& tree, bool is_single) const {
    const double value = is_single ? sizeof(SingleOf<W>) : sizeof(W);
    const auto indices = static_cast<double>(tree.rest.start.back()),
               entries = static_cast<double>(matrix_.pattern.edges());
    const double of_threads = std::min(value * tree.factor_entries / 3, 24e6 * threads_for(largest_index));
    return of_threads + value * (tree.factor_entries + tree.workspace_entries + entries) +
           4 * (2 + tree.sides) * indices + 6 * tree.sides * entries +
           (60 + 2 * value + 24 * tree.sides) * tree.rows();
  }

  bool uses_single() const { return task_.uses_single(care_, *symbolic_); }

  void analyse(int sides) {
    const auto check = [&](const Symbolic& tree) {
      check_cost(tree.operations / 2, bytes_for(tree, task_.uses_single(care_, tree)));
    };
    if (symbolic_) return check(*symbolic_);
    const std::shared_ptr<const FillOrdering> fill = ordering();
    Symbolic symbolic = assembly_tree(*fill, request_.column_of_row, sides);
    check(symbolic);
    map_fronts(symbolic, matrix_.pattern, fill->has_symmetric_pattern);
    symbolic_ = std::make_shared<const Symbolic>(std::move(symbolic));
    // What the analysis gave back to the pool is of no use to the fronts, and would add to the peak.
    if (symbolic_->operations > 1e10) release_unused_host_memory();
  }

  /// A higher one means less growth, and more delays. Those cost a small matrix nothing.
  double threshold_for(Factor kind) const {
    if (!is_careful()) return uses_single() ? 0.01 : 0.001;
    return kind == Factor::lu && matrix_.rows() <= 1000 ? 1 : 0.1;
  }

  std::shared_ptr<const OpenFactors<W>> by_fronts(Factor kind, const Scales& scales) {
    analyse(kind == Factor::lu ? 2 : 1);
    if (uses_single()) return by_fronts_in<SingleOf<W>>(kind, scales);
    auto factors = by_fronts_in<W>(kind, scales);
    const double hidden = care_ == Care::exact ? 0 : factors->largest_hidden_zero();
    if (hidden == 0) return factors;
    factors = nullptr;
    least_zero_level_ = std::max(least_zero_level_, 30 * hidden);
    return by_fronts_in<W>(kind, scales);
  }

  template <class T>
  std::shared_ptr<const OpenFactors<W>> by_fronts_in(Factor kind, Scales scales) {
    const PivotPolicy policy{.threshold = threshold_for(kind),
                             .delays_freely = is_careful(),
                             .zero_level = [this, level = task_.zero_level(care_)](double rows) {
                               return std::max(level.after(rows), least_zero_level_);
                             }};
    const bool is_hermitian = kind != Factor::lu && task_.is_hermitian;
    FrontalFactors<T> factors = factor_multifrontal<T>(symbolic_, scaled_values<T>(matrix_, scales), kind,
                                                       is_hermitian, policy, options_.progress);
    return open_factors(std::move(factors), std::move(scales), wanted_order(request_, matrix_.rows()));
  }

  const FactorTask& task_;
  const HostMatrix<W>& matrix_;
  const DirectOptions& options_;
  Care care_;
  const DirectFactors<W>* old_;
  HostVector<W> diagonal_;
  OrderingRequest request_;
  std::shared_ptr<const Symbolic> symbolic_;
  double least_zero_level_ = 0;
  double mirrored_share_ = 1;
  bool has_weak_diagonal_ = false;
};

}  // namespace

template <class W>
std::shared_ptr<const DirectFactors<W>> factor(const HostMatrix<W>& matrix, const FactorTask& task, Care care,
                                               const DirectFactors<W>* old) {
  return Strategy<W>(matrix, task, care, old).run();
}

template <class W>
FactorCost predicted_cost(const HostMatrix<W>& matrix, const FactorTask& task) {
  return Strategy<W>(matrix, task, Care::quick, nullptr).cost();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(W)                                                                                   \
  template std::shared_ptr<const DirectFactors<W>> factor(const HostMatrix<W>&, const FactorTask&, Care, \
                                                          const DirectFactors<W>*);                      \
  template FactorCost predicted_cost(const HostMatrix<W>&, const FactorTask&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace spargo::detail
