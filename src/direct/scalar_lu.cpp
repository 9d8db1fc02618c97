// Left-looking LU (Gilbert and Peierls, 1988) with symmetric pruning (Eisenstat and Liu, 1992), on the blocks
// of a block triangular form, as in KLU. A is stored by rows, so it goes row by row and pivots on columns:
// row k of L holds the multiples of earlier rows of U that leave the pivot and row k of U, which has a unit
// diagonal. The entries left of a block stay as they are.

#include "direct/scalar_lu.hpp"

#include "direct/symbolic.hpp"

namespace spargo::detail {
namespace {

/// The preferred pivot stays where it has this share of the largest in its row.
constexpr double least_share_of_row = 0.01;
/// And an old pivot this share, since new ones cost several times as much.
constexpr double least_share_to_keep = 0.001;

/// What stays while the pivots do. Columns are counted by their positions.
struct ScalarPattern {
  std::shared_ptr<const BlockOrder> order;
  HostVector<index_t> column_at, position_of_column;
  Lists<index_t> outside, lower, upper;  ///< A row of `lower` is in an order in which it can be eliminated.
};

template <class W>
class ScalarFactors final : public DirectFactors<W> {
 public:
  std::shared_ptr<const ScalarPattern> pattern;
  HostVector<W> outside, lower, upper, inverse_pivot;

  void describe(Factor kind) {
    this->facts = {
        .kind = kind, .ordering = pattern->order->ordering, .is_hermitian = kind == Factor::cholesky};
    this->facts.entries =
        std::ssize(outside) + std::ssize(lower) + std::ssize(upper) + std::ssize(inverse_pivot);
  }

  void solve(Mode mode, ColumnSpan<const W> b, ColumnSpan<W> x) const override {
    const bool is_plain = mode == Mode::plain, conjugates = mode == Mode::adjoint;
    const HostVector<index_t>&in = is_plain ? pattern->order->row_at : pattern->column_at,
          &out = is_plain ? pattern->column_at : pattern->order->row_at;
    const HostVector<double>&in_scale = is_plain ? this->scales.row : this->scales.column,
          &out_scale = is_plain ? this->scales.column : this->scales.row;
    const int threads =
        static_cast<int>(std::min<offset_t>(b.count, threads_for(b.count * this->facts.entries)));
    HostVector<W> work(threads * b.rows);
    parallel_parts(threads, [&](int part) {
      W* const y = work.data() + part * b.rows;
      for (offset_t j = part; j < b.count; j += threads) {
        for (offset_t p = 0; p < b.rows; ++p) y[p] = conjugated_if(conjugates, b[j][in[p]]) * in_scale[in[p]];
        is_plain ? substitute(y) : substitute_transposed(y);
        for (offset_t p = 0; p < b.rows; ++p)
          x[j][out[p]] = conjugated_if(conjugates, y[p]) * out_scale[out[p]];
      }
    });
  }

  LogDeterminant log_determinant() const override {
    DeterminantProduct product;
    for (const W inverse : inverse_pivot) product.multiply(W(1) / inverse);
    product.divide_by(this->scales);
    product.multiply_by_sign_of(pattern->order->row_at);
    product.multiply_by_sign_of(pattern->column_at);
    return product.result();
  }

 private:
  static W dot(const Lists<index_t>& lists, const HostVector<W>& values, index_t row, const W* y) {
    W sum = 0;
    for (offset_t k = lists.start[row]; k < lists.start[row + 1]; ++k)
      sum += times(values[k], y[lists.item[k]]);
    return sum;
  }

  static void scatter(const Lists<index_t>& lists, const HostVector<W>& values, index_t row, W* y) {
    const W factor = y[row];
    for (offset_t k = lists.start[row]; k < lists.start[row + 1]; ++k)
      y[lists.item[k]] -= times(values[k], factor);
  }

  void substitute(W* y) const {
    const HostVector<index_t>& first = pattern->order->first_of_block;
    for (std::size_t block = 0; block + 1 < first.size(); ++block) {
      for (index_t p = first[block]; p < first[block + 1]; ++p)
        y[p] = times(y[p] - dot(pattern->outside, outside, p, y) - dot(pattern->lower, lower, p, y),
                     inverse_pivot[p]);
      for (index_t p = first[block + 1] - 2; p >= first[block]; --p) y[p] -= dot(pattern->upper, upper, p, y);
    }
  }

  void substitute_transposed(W* y) const {
    const HostVector<index_t>& first = pattern->order->first_of_block;
    for (std::size_t block = first.size() - 1; block-- > 0;) {
      for (index_t p = first[block]; p < first[block + 1]; ++p) scatter(pattern->upper, upper, p, y);
      for (index_t p = first[block + 1] - 1; p >= first[block]; --p) {
        y[p] = times(y[p], inverse_pivot[p]);
        scatter(pattern->lower, lower, p, y);
        scatter(pattern->outside, outside, p, y);
      }
    }
  }
};

/// Until it ends, U holds the columns of A, since a column gets its position only when it becomes a pivot.
template <class W>
class RowByRow {
 public:
  RowByRow(const HostMatrix<W>& matrix, const Scales& scales, const std::shared_ptr<const BlockOrder>& order,
           Factor kind)
      : matrix_(matrix),
        order_(*order),
        kind_(kind),
        row_(matrix.rows(), W(0)),
        seen_in_(matrix.rows(), -1),
        searched_end_(matrix.rows()),
        is_pruned_(matrix.rows(), 0),
        reached_(matrix.rows()),
        candidates_(matrix.rows()),
        path_(matrix.rows()) {
    factors_->scales = scales;
    factors_->inverse_pivot.resize(matrix.rows());
    pattern_->order = order;
    pattern_->column_at = order->column_at;
    pattern_->position_of_column.assign(matrix.rows(), unpivoted);
    preferred_at_.resize(matrix.rows());
    for (index_t p = 0; p < matrix.rows(); ++p) preferred_at_[order->column_at[p]] = p;
    for (Lists<index_t>* lists : {&pattern_->outside, &pattern_->lower, &pattern_->upper})
      lists->start.resize(matrix.rows() + 1);
    const auto expected = static_cast<std::size_t>(0.6 * order->predicted_entries);
    pattern_->lower.item.reserve(expected);
    pattern_->upper.item.reserve(expected);
    factors_->lower.reserve(expected);
    factors_->upper.reserve(expected);
  }

  std::shared_ptr<const DirectFactors<W>> run() {
    const double most_entries = 4 * order_.predicted_entries + 1e4;
    for (std::size_t block = 0; block + 1 < order_.first_of_block.size(); ++block) {
      const index_t first = order_.first_of_block[block], end = order_.first_of_block[block + 1];
      for (index_t p = first; p < end; ++p) {
        scatter_row(p, first);
        eliminate(p);
        if (!choose_pivot(p)) return nullptr;
        prune(p);
        if (static_cast<double>(factors_->lower.size() + factors_->upper.size()) > most_entries)
          return nullptr;
      }
    }
    for (index_t& column : pattern_->upper.item) column = pattern_->position_of_column[column];
    factors_->pattern = pattern_;
    factors_->describe(kind_);
    return factors_;
  }

 private:
  static constexpr index_t unpivoted = largest_index;

  struct Step {
    index_t position;
    offset_t next;
  };

  void scatter_row(index_t p, index_t first_of_block) {
    const index_t row = order_.row_at[p];
    reached_count_ = candidate_count_ = 0;
    for (offset_t k = matrix_.pattern.start[row]; k < matrix_.pattern.start[row + 1]; ++k) {
      const index_t column = matrix_.pattern.target[k], position = pattern_->position_of_column[column];
      const W value = matrix_.values[k] * (factors_->scales.row[row] * factors_->scales.column[column]);
      if (position < first_of_block) {
        pattern_->outside.item.push_back(position);
        factors_->outside.push_back(value);
        continue;
      }
      row_[column] = value;
      if (seen_in_[column] != p) search_from(column, p);
    }
    pattern_->outside.start[p + 1] = std::ssize(factors_->outside);
  }

  /// Depth first through the rows of U. It lists the pivots that it reaches in postorder.
  void search_from(index_t column, index_t p) {
    const Lists<index_t>& upper = pattern_->upper;
    int depth = 0;
    const auto visit = [&](index_t next) {
      seen_in_[next] = p;
      const index_t position = pattern_->position_of_column[next];
      if (position == unpivoted) {
        candidates_[candidate_count_++] = next;
      } else {
        path_[depth++] = {position, upper.start[position]};
      }
      return position != unpivoted;
    };
    visit(column);
    while (depth > 0) {
      Step& step = path_[depth - 1];
      bool goes_deeper = false;
      for (const offset_t end = searched_end_[step.position]; !goes_deeper && step.next < end;) {
        const index_t next = upper.item[step.next++];
        goes_deeper = seen_in_[next] != p && visit(next);
      }
      if (!goes_deeper) reached_[reached_count_++] = path_[--depth].position;
    }
  }

  void eliminate(index_t p) {
    const Lists<index_t>& upper = pattern_->upper;
    for (index_t k = reached_count_ - 1; k >= 0; --k) {
      const index_t earlier = reached_[k];
      const W multiple = std::exchange(row_[pattern_->column_at[earlier]], W(0));
      pattern_->lower.item.push_back(earlier);
      factors_->lower.push_back(multiple);
      for (offset_t e = upper.start[earlier]; e < upper.start[earlier + 1]; ++e)
        row_[upper.item[e]] -= times(multiple, factors_->upper[e]);
    }
    pattern_->lower.start[p + 1] = std::ssize(factors_->lower);
  }

  bool choose_pivot(index_t p) {
    const std::span<const index_t> candidates(candidates_.data(), candidate_count_);
    const index_t preferred = pattern_->column_at[p];
    index_t pivot = preferred;
    double largest = 0;
    for (const index_t column : candidates) {
      if (magnitude(row_[column]) <= largest) continue;
      largest = magnitude(row_[column]);
      pivot = column;
    }
    const bool is_definite = kind_ == Factor::cholesky;
    if (!((is_definite ? std::real(row_[preferred]) : largest) > suspect_pivot)) return false;
    if (is_definite || magnitude(row_[preferred]) >= least_share_of_row * largest) pivot = preferred;
    // The row that preferred this pivot now prefers the column that was passed over.
    pattern_->column_at[preferred_at_[pivot]] = preferred;
    preferred_at_[preferred] = preferred_at_[pivot];
    pattern_->column_at[p] = pivot;
    pattern_->position_of_column[pivot] = p;

    const W inverse = factors_->inverse_pivot[p] = W(1) / std::exchange(row_[pivot], W(0));
    for (const index_t column : candidates) {
      if (column == pivot) continue;
      pattern_->upper.item.push_back(column);
      factors_->upper.push_back(times(std::exchange(row_[column], W(0)), inverse));
    }
    searched_end_[p] = pattern_->upper.start[p + 1] = std::ssize(factors_->upper);
    return true;
  }

  /// Where L(p, e) and U(e, p) are both nonzero, a search finds the later columns of row e through row p.
  void prune(index_t p) {
    Lists<index_t>& upper = pattern_->upper;
    for (const index_t earlier : std::span(reached_).first(reached_count_)) {
      if (is_pruned_[earlier] ||
          std::ranges::find(upper[earlier], pattern_->column_at[p]) == upper[earlier].end())
        continue;
      offset_t end = upper.start[earlier];
      for (offset_t e = end; e < upper.start[earlier + 1]; ++e) {
        if (pattern_->position_of_column[upper.item[e]] == unpivoted) continue;
        std::swap(upper.item[e], upper.item[end]);
        std::swap(factors_->upper[e], factors_->upper[end++]);
      }
      searched_end_[earlier] = end;
      is_pruned_[earlier] = 1;
    }
  }

  const HostMatrix<W>& matrix_;
  const BlockOrder& order_;
  Factor kind_;
  std::shared_ptr<ScalarPattern> pattern_ = std::make_shared<ScalarPattern>();
  std::shared_ptr<ScalarFactors<W>> factors_ = std::make_shared<ScalarFactors<W>>();
  HostVector<W> row_;  ///< By the columns of A. All zero between rows.
  HostVector<index_t> seen_in_, preferred_at_;
  HostVector<offset_t> searched_end_;
  HostVector<char> is_pruned_;
  HostVector<index_t> reached_, candidates_;
  HostVector<Step> path_;
  index_t reached_count_ = 0, candidate_count_ = 0;
};

/// Gives whether all the old pivots are still good.
template <class W>
bool factor_on_old_pivots(const HostMatrix<W>& matrix, ScalarFactors<W>& factors) {
  const ScalarPattern& pattern = *factors.pattern;
  const BlockOrder& order = *pattern.order;
  HostVector<W> row(matrix.rows(), W(0));
  for (std::size_t block = 0; block + 1 < order.first_of_block.size(); ++block) {
    const index_t first = order.first_of_block[block], end = order.first_of_block[block + 1];
    for (index_t p = first; p < end; ++p) {
      const index_t i = order.row_at[p];
      offset_t next_outside = pattern.outside.start[p];
      for (offset_t k = matrix.pattern.start[i]; k < matrix.pattern.start[i + 1]; ++k) {
        const index_t column = matrix.pattern.target[k], position = pattern.position_of_column[column];
        (position < first ? factors.outside[next_outside++] : row[position]) =
            matrix.values[k] * (factors.scales.row[i] * factors.scales.column[column]);
      }
      for (offset_t k = pattern.lower.start[p]; k < pattern.lower.start[p + 1]; ++k) {
        const index_t earlier = pattern.lower.item[k];
        const W multiple = factors.lower[k] = std::exchange(row[earlier], W(0));
        for (offset_t e = pattern.upper.start[earlier]; e < pattern.upper.start[earlier + 1]; ++e)
          row[pattern.upper.item[e]] -= times(multiple, factors.upper[e]);
      }
      const W pivot = std::exchange(row[p], W(0));
      if (!(magnitude(pivot) > suspect_pivot)) return false;
      const W inverse = factors.inverse_pivot[p] = W(1) / pivot;
      for (offset_t k = pattern.upper.start[p]; k < pattern.upper.start[p + 1]; ++k) {
        factors.upper[k] = times(std::exchange(row[pattern.upper.item[k]], W(0)), inverse);
        if (!(magnitude(factors.upper[k]) * least_share_to_keep <= 1)) return false;
      }
    }
  }
  return true;
}

}  // namespace

template <class W>
std::shared_ptr<const DirectFactors<W>> factor_by_entries(const HostMatrix<W>& matrix, const Scales& scales,
                                                          const std::shared_ptr<const BlockOrder>& order,
                                                          Factor kind) {
  return RowByRow<W>(matrix, scales, order, kind).run();
}

template <class W>
std::shared_ptr<const DirectFactors<W>> refactor_by_entries(const HostMatrix<W>& matrix, const Scales& scales,
                                                            const DirectFactors<W>& old) {
  const auto* const before = dynamic_cast<const ScalarFactors<W>*>(&old);
  if (!before) return nullptr;
  const auto factors = std::make_shared<ScalarFactors<W>>();
  factors->pattern = before->pattern;
  factors->facts = before->facts;
  factors->scales = scales;
  factors->outside.resize(before->outside.size());
  factors->lower.resize(before->lower.size());
  factors->upper.resize(before->upper.size());
  factors->inverse_pivot.resize(matrix.rows());
  if (factor_on_old_pivots(matrix, *factors)) return factors;
  return factor_by_entries(matrix, scales, before->pattern->order, Factor::lu);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(W)                                                                                      \
  template std::shared_ptr<const DirectFactors<W>> factor_by_entries(                                       \
      const HostMatrix<W>&, const Scales&, const std::shared_ptr<const BlockOrder>&, Factor);               \
  template std::shared_ptr<const DirectFactors<W>> refactor_by_entries(const HostMatrix<W>&, const Scales&, \
                                                                       const DirectFactors<W>&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace spargo::detail
