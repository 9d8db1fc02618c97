#include "direct/pivot_sequence.hpp"

namespace spargo::detail {

template <class T>
void PivotSequence<T>::show_in(std::span<const index_t> wanted_order, const Symbolic& symbolic) {
  if (wanted_order.empty() || std::ranges::count(pivot, Pivot::first_of_two) > 0) return;
  if (!std::ranges::equal(index_at[lower_side], symbolic.row_at) ||
      !std::ranges::equal(index_at[upper_side], symbolic.column_at))
    return;
  const std::vector<index_t> wanted_place = inverse_permutation(wanted_order);
  for (const index_t row : index_at[lower_side]) shown_place.push_back(wanted_place[row]);
}

template <class T>
std::vector<std::int64_t> PivotSequence<T>::rows_with(Pivot wanted) const {
  std::vector<std::int64_t> found;
  for (index_t p = 0; p < rows(); ++p)
    if (pivot[p] == wanted) found.push_back(index_at[lower_side][p]);
  std::ranges::sort(found);
  return found;
}

template <class T>
auto PivotSequence<T>::determinant_of_pivot(index_t position) const -> W {
  if (pivot[position] != Pivot::first_of_two) return diagonal[position];
  return InverseOfBlock<W>(diagonal[position], below_diagonal[position], diagonal[position + 1], is_hermitian)
      .determinant_of_block;
}

template <class T>
LogDeterminant PivotSequence<T>::log_determinant() const {
  DeterminantProduct product;
  for (index_t p = 0; p < rows(); ++p)
    if (pivot[p] != Pivot::second_of_two) product.multiply(determinant_of_pivot(p));
  product.divide_by(*scales);
  for (const int side : {lower_side, upper_side}) product.multiply_by_sign_of(index_at[side]);
  return product.result();
}

template <class T>
Inertia PivotSequence<T>::inertia() const {
  Inertia counts;
  const auto count = [&](double value) {
    ++(value > 0 ? counts.positive : value < 0 ? counts.negative : counts.zero);
  };
  for (index_t p = 0; p < rows(); ++p) {
    const double first = std::real(diagonal[p]);
    if (pivot[p] == Pivot::second_of_two) continue;
    if (pivot[p] != Pivot::first_of_two) {
      count(first);
      continue;
    }
    const bool has_both_signs = std::real(determinant_of_pivot(p)) < 0;
    count(has_both_signs ? 1 : first);
    count(has_both_signs ? -1 : first);
  }
  return counts;
}

template <class T>
FactorOrder PivotSequence<T>::order() const {
  FactorOrder order{std::vector<std::int64_t>(rows()), std::vector<std::int64_t>(rows()),
                    std::vector(rows(), 1.0), std::vector(rows(), 1.0)};
  for (index_t p = 0; p < rows(); ++p) {
    order.row_order[shown(p)] = index_at[lower_side][p];
    order.column_order[shown(p)] = index_at[upper_side][p];
  }
  if (kind == Factor::cholesky) return order;
  std::ranges::copy(scales->row, order.row_scale.begin());
  std::ranges::copy(scales->column, order.column_scale.begin());
  return order;
}

template <class T>
auto PivotSequence<T>::share_of_diagonal(int side, index_t position) const -> W {
  if (kind == Factor::cholesky) return std::sqrt(std::real(W(diagonal[position])));
  return kind == Factor::lu && side == upper_side ? W(diagonal[position]) : W(1);
}

template <class T>
std::vector<index_t> PivotSequence<T>::shown_positions() const {
  return shown_place.empty() ? identity_permutation(rows()) : inverse_permutation(shown_place);
}

/// L or Uᵀ, without the zeros that its fronts hold.
template <class T>
auto PivotSequence<T>::shown_triangle(int side, const ColumnReader& read) const -> HostCsr<W> {
  const std::vector<index_t> position_at = shown_positions();
  const auto for_each_entry = [&](const auto& visit) {
    for (index_t column = rows() - 1; column >= 0; --column) {
      const W share = share_of_diagonal(side, position_at[column]);
      visit(position_at[column], column, share);
      read(side, position_at[column], [&](index_t p, T value) {
        if (value != T(0)) visit(p, column, W(value) * share);
      });
    }
  };
  HostCsr<W> triangle{{std::vector<offset_t>(rows() + 1)}, {}};
  std::vector<offset_t>& start = triangle.pattern.start;
  for_each_entry([&](index_t p, index_t, W) { ++start[shown(p)]; });
  std::partial_sum(start.begin(), start.end(), start.begin());
  triangle.pattern.target.resize(start.back());
  triangle.values.resize(start.back());
  for_each_entry([&](index_t p, index_t column, W value) {
    const offset_t k = --start[shown(p)];
    triangle.pattern.target[k] = column;
    triangle.values[k] = kind == Factor::cholesky ? value / scales->row[index_at[side][p]] : value;
  });
  return triangle;
}

template <class T>
auto PivotSequence<T>::shown_diagonal() const -> HostCsr<W> {
  HostCsr<W> d;
  const auto add = [&](index_t column, W value) {
    d.pattern.target.push_back(column);
    d.values.push_back(value);
  };
  const std::vector<index_t> position_at = shown_positions();
  for (index_t i = 0; i < rows(); ++i) {
    const index_t p = position_at[i];
    if (pivot[p] == Pivot::second_of_two) add(i - 1, below_diagonal[p - 1]);
    add(i, kind == Factor::ldl ? W(diagonal[p]) : W(1));
    if (pivot[p] == Pivot::first_of_two) add(i + 1, conjugated_if(is_hermitian, below_diagonal[p]));
    d.pattern.start.push_back(std::ssize(d.values));
  }
  return d;
}

template <class T>
auto PivotSequence<T>::matrices(const ColumnReader& read) const -> FactorMatrices<W> {
  FactorMatrices<W> all{shown_triangle(lower_side, read), shown_diagonal(), {}};
  all.upper_transposed = kind == Factor::lu ? shown_triangle(upper_side, read) : all.lower;
  for (W& value : all.upper_transposed.values) value = conjugated_if(is_hermitian, value);
  return all;
}

#define INSTANTIATE(T) template struct PivotSequence<T>;
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
