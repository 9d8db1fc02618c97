// Threshold pivoting, with the 1 × 1 and 2 × 2 tests of Duff and Reid (1983) for symmetric matrices.

#include "direct/pivoting.hpp"

namespace spargo::detail {
namespace {

/// Four chains of comparisons, since the compiler may not reorder one.
template <class T>
RealOf<T> largest_among(const T* values, int first, int end) {
  std::array<RealOf<T>, 4> largest = {};
  int i = first;
  for (; i + 4 <= end; i += 4)
    for (int k = 0; k < 4; ++k) largest[k] = std::max(largest[k], magnitude(values[i + k]));
  for (; i < end; ++i) largest[0] = std::max(largest[0], magnitude(values[i]));
  return std::max(std::max(largest[0], largest[1]), std::max(largest[2], largest[3]));
}

/// A diagonal entry of at least this share of its column is taken with no look at other pivots.
constexpr double good_enough = 0.1;

}  // namespace

template <class T>
void Pivoting<T>::attach(Front<T>& front, const PivotRule& rule) {
  front_ = &front;
  rule_ = rule;
  lower_ = front.columns(lower_side);
  if (std::ssize(lines_[0]) >= front.padded_order()) return;
  pivots_.resize(front.padded_order());
  for (auto& origins : origins_) origins.resize(front.padded_order());
  for (auto& line : lines_) line.resize(front.padded_order(), T(0));
}

template <class T>
void Pivoting<T>::mark(int first, int end) {
  for (auto& origins : origins_) std::iota(origins.begin() + first, origins.begin() + end, first);
}

template <class T>
T Pivoting<T>::entry(int i, int j) const {
  if (front_->sides() == 2) return front_->at(i, j);
  return i >= j ? lower_[j][i] : conjugated_if(rule_.is_hermitian, lower_[i][j]);
}

template <class T>
auto Pivoting<T>::search(int column, int end, int reach, int skipped) const -> Search {
  Search found;
  T* const* const above = front_->columns(front_->sides() - 1);
  const auto look_at = [&](int row, T value) {
    if (row == skipped || magnitude(value) <= found.largest_candidate) return;
    found.largest_candidate = magnitude(value);
    found.partner = row;
  };
  for (int i = front_->eliminated; i < column; ++i) look_at(i, above[i][column]);
  for (int i = column + 1; i < end; ++i) look_at(i, lower_[column][i]);
  found.largest = std::max(found.largest_candidate, largest_among(lower_[column], end, reach));
  return found;
}

template <class T>
void Pivoting<T>::take_stable_pivots(int end, int reach) {
  if (rule_.kind == Factor::cholesky) {
    while (front_->eliminated < end && try_cholesky(end, reach)) {
    }
    return;
  }
  // The candidates take turns, until all that are left have failed since the last pivot.
  int candidate = front_->eliminated;
  for (int failures = 0; failures < end - front_->eliminated; ++candidate) {
    if (candidate >= end || candidate < front_->eliminated) candidate = front_->eliminated;
    const bool is_taken = rule_.kind == Factor::lu ? try_unsymmetric(candidate, end, reach)
                                                   : try_symmetric(candidate, end, reach);
    failures = is_taken ? 0 : failures + 1;
  }
}

template <class T>
bool Pivoting<T>::try_cholesky(int end, int reach) {
  const int next = front_->eliminated;
  const RealOf<T> diagonal = std::real(lower_[next][next]);
  const bool is_clearly_positive = diagonal > rule_.zero_level;
  if (!is_clearly_positive) {
    if (reach < front_->order()) return false;
    if (is_zero_line(next, lower_side)) {
      eliminate_zero();
      return true;
    }
    if (!(diagonal > 0)) return false;
  }
  eliminate_single(end, reach);
  return true;
}

template <class T>
bool Pivoting<T>::is_stable_block(int first, int second, int end, int reach) const {
  const T a = lower_[first][first], b = entry(second, first), c = lower_[second][second];
  const InverseOfBlock<T> inverse(a, b, c, rule_.is_hermitian);
  const double largest = std::max({magnitude(a), magnitude(b), magnitude(c)});
  const double determinant = magnitude(inverse.determinant_of_block);
  const bool has_cancelled = 4 * determinant < double{magnitude(b)} * magnitude(b);
  if (has_cancelled || determinant <= rule_.zero_level * largest) return false;
  const double of_first = search(first, end, reach, second).largest;
  const double of_second = search(second, end, reach, first).largest;
  const double growth = std::max(magnitude(inverse.a) * of_first + magnitude(inverse.b) * of_second,
                                 magnitude(inverse.b) * of_first + magnitude(inverse.c) * of_second);
  return growth * rule_.threshold <= 1;
}

template <class T>
bool Pivoting<T>::try_symmetric(int candidate, int end, int reach) {
  const int next = front_->eliminated;
  const Search found = search(candidate, end, reach, -1);
  const double diagonal = magnitude(lower_[candidate][candidate]);
  if (std::max<double>(diagonal, found.largest) <= rule_.zero_level) return false;
  const bool looks_for_better = diagonal < good_enough * found.largest && found.partner >= 0;
  if (looks_for_better && is_stable_block(candidate, found.partner, end, reach)) {
    swap_symmetrically(next, candidate);
    swap_symmetrically(next + 1, found.partner == next ? candidate : found.partner);
    eliminate_two(end, reach);
    return true;
  }
  if (!(diagonal >= rule_.threshold * found.largest)) return false;
  swap_symmetrically(next, candidate);
  eliminate_single(end, reach);
  return true;
}

template <class T>
bool Pivoting<T>::try_unsymmetric(int candidate, int end, int reach) {
  const Search found = search(candidate, end, reach, -1);
  const double diagonal = magnitude(lower_[candidate][candidate]);
  const bool keeps_diagonal = diagonal >= std::max(good_enough, rule_.threshold) * found.largest ||
                              diagonal >= found.largest_candidate;
  const double size = keeps_diagonal ? diagonal : found.largest_candidate;
  if (std::max<double>(diagonal, found.largest) <= rule_.zero_level) return false;
  if (!(size >= rule_.threshold * found.largest) || size == 0) return false;
  swap_lines(front_->eliminated, candidate, upper_side);
  swap_lines(front_->eliminated, keeps_diagonal ? candidate : found.partner, lower_side);
  eliminate_single(end, reach);
  return true;
}

/// Of column k for the lower side, and of row k for the upper one.
template <class T>
bool Pivoting<T>::is_zero_line(int k, int side) const {
  for (int other = front_->eliminated; other < front_->order(); ++other)
    if (!(magnitude(side == lower_side ? entry(other, k) : entry(k, other)) <= rule_.zero_level))
      return false;
  return true;
}

template <class T>
void Pivoting<T>::take_zero_pivots() {
  const int end = front_->fully_summed();
  int row = front_->eliminated;
  for (int column = row; column < end; ++column) {
    if (!is_zero_line(column, lower_side)) continue;
    if (front_->sides() == 1) {
      swap_symmetrically(front_->eliminated, column);
    } else {
      while (row < end && !is_zero_line(row, upper_side)) ++row;
      if (row == end) return;
      swap_lines(front_->eliminated, column, upper_side);
      swap_lines(front_->eliminated, row++, lower_side);
    }
    eliminate_zero();
  }
}

template <class T>
void Pivoting<T>::force_pivot() {
  const int next = front_->eliminated;
  const auto least = static_cast<RealOf<T>>(std::sqrt(std::numeric_limits<RealOf<T>>::epsilon()));
  T& diagonal = lower_[next][next];
  const bool is_tiny = !(magnitude(diagonal) >= least);
  if (is_tiny) diagonal = std::real(diagonal) < 0 ? -least : least;
  eliminate_single(front_->fully_summed(), front_->order());
  if (is_tiny) pivots_[next] = Pivot::perturbed;
}

template <class T>
void Pivoting<T>::swap(int a, int b) {
  if (front_->sides() == 1) return swap_symmetrically(a, b);
  swap_lines(a, b, lower_side);
  swap_lines(a, b, upper_side);
}

template <class T>
void Pivoting<T>::swap_symmetrically(int a, int b) {
  if (a == b) return;
  if (a > b) std::swap(a, b);
  const auto mirrored = [&](T value) { return conjugated_if(rule_.is_hermitian, value); };
  for (int j = 0; j < a; ++j) std::swap(lower_[j][a], lower_[j][b]);
  std::swap(lower_[a][a], lower_[b][b]);
  for (int k = a + 1; k < b; ++k)
    lower_[a][k] = mirrored(std::exchange(lower_[k][b], mirrored(lower_[a][k])));
  lower_[a][b] = mirrored(lower_[a][b]);
  std::swap_ranges(lower_[a] + b + 1, lower_[a] + front_->order(), lower_[b] + b + 1);
  std::swap(front_->labels(lower_side)[a], front_->labels(lower_side)[b]);
  std::swap(origins_[lower_side][a], origins_[lower_side][b]);
}

/// Two rows for the lower side, and two columns for the upper one.
template <class T>
void Pivoting<T>::swap_lines(int a, int b, int side) {
  if (a == b) return;
  if (a > b) std::swap(a, b);
  const Front<T>& front = *front_;
  for (int k = 0; k <= b; ++k) {
    if (side == lower_side) std::swap(front.at(a, k), front.at(b, k));
    if (side == upper_side) std::swap(front.at(k, a), front.at(k, b));
  }
  T* const* const across = front.columns(1 - side);
  std::swap_ranges(across[a] + b + 1, across[a] + front.order(), across[b] + b + 1);
  std::swap(front.labels(side)[a], front.labels(side)[b]);
  std::swap(origins_[side][a], origins_[side][b]);
}

template <class T>
void Pivoting<T>::update(int side, T* a, const T* b, int first, int end, int reach) const {
  if (first >= end) return;
  const DenseKernels<T>& kernels = dense_kernels<T>();
  for (int i = reach; (i & (kernels.vector_rows - 1)) != 0; ++i) a[i] = 0;
  kernels.update_rank_one(a, b, front_->columns(side), {first, reach, first, end});
}

template <class T>
void Pivoting<T>::eliminate_single(int end, int reach) {
  const int p = front_->eliminated++;
  pivots_[p] = Pivot::single;
  T* const column = lower_[p];
  if (rule_.is_hermitian) column[p] = std::real(column[p]);
  T *const l = lines_[0].data(), *const u = lines_[1].data();
  if (front_->sides() == 2) {
    std::copy(front_->columns(upper_side)[p] + p + 1, front_->columns(upper_side)[p] + reach, u + p + 1);
  } else {
    for (int j = p + 1; j < end; ++j) u[j] = conjugated_if(rule_.is_hermitian, column[j]);
  }
  const T reciprocal = reciprocal_or_zero(column[p]);
  for (int i = p + 1; i < reach; ++i) l[i] = column[i] = times(column[i], reciprocal);
  update(lower_side, l, u, p + 1, end, reach);
  if (front_->sides() == 2) update(upper_side, u, l, p + 1, end, reach);
}

template <class T>
void Pivoting<T>::eliminate_two(int end, int reach) {
  const int p = std::exchange(front_->eliminated, front_->eliminated + 2);
  pivots_[p] = Pivot::first_of_two;
  pivots_[p + 1] = Pivot::second_of_two;
  T *const first = lower_[p], *const second = lower_[p + 1];
  if (rule_.is_hermitian) {
    first[p] = std::real(first[p]);
    second[p + 1] = std::real(second[p + 1]);
  }
  const InverseOfBlock<T> inverse(first[p], first[p + 1], second[p + 1], rule_.is_hermitian);
  const T above = conjugated_if(rule_.is_hermitian, inverse.b);
  for (int i = p + 2; i < reach; ++i) {
    const T x = first[i], y = second[i];
    lines_[0][i] = first[i] = times(x, inverse.a) + times(y, inverse.b);
    lines_[1][i] = conjugated_if(rule_.is_hermitian, x);
    lines_[2][i] = second[i] = times(x, above) + times(y, inverse.c);
    lines_[3][i] = conjugated_if(rule_.is_hermitian, y);
  }
  update(lower_side, lines_[0].data(), lines_[1].data(), p + 2, end, reach);
  update(lower_side, lines_[2].data(), lines_[3].data(), p + 2, end, reach);
}

template <class T>
void Pivoting<T>::eliminate_zero() {
  const int p = front_->eliminated++;
  pivots_[p] = Pivot::zero;
  for (int side = 0; side < front_->sides(); ++side)
    std::fill(front_->columns(side)[p] + p, front_->columns(side)[p] + front_->order(), T(0));
}

#define INSTANTIATE(T) template class Pivoting<T>;
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
