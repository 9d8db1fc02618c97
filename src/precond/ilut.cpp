// Incomplete LU by threshold (Saad, 1994), on the host. Where the factors outgrow their cap it starts again
// with a higher threshold, which spends the room where the large entries are; a quota for each row cannot.

#include "precond/factors.hpp"
#include "precond/precond.hpp"

#include <fmt/core.h>

#include <queue>

namespace spargo::detail {
namespace {

double size_of_entry(double value) { return std::abs(value); }
double size_of_entry(std::complex<double> value) { return std::abs(value.real()) + std::abs(value.imag()); }

template <class T>
class Ilut {
 public:
  Ilut(const Matrix& matrix, double pivot_floor)
      : given_(*matrix.structure()),
        given_value_(buffer_of<T>(matrix.values()).data()),
        pivot_floor_(pivot_floor),
        diagonal_(given_.rows()),
        largest_in_upper_(given_.rows()),
        row_(given_.rows()) {}

  /// False where the factors would have more entries than that.
  bool factor(double drop, offset_t most_entries) {
    start_ = {0};
    column_.clear();
    value_.clear();
    last_row_.assign(given_.rows(), -1);
    raised_ = 0;
    for (index_t i = 0; i < given_.rows(); ++i) {
      factor_row(i, drop);
      if (start_.back() + given_.rows() - 1 - i > most_entries) return false;
      if (i % 64 == 0) check_room_on_host("ILUT", 4.0 * sizeof(T) * static_cast<double>(start_.back()));
    }
    return true;
  }

  offset_t raised_pivots() const { return raised_; }

  /// With the scaling taken back into the factors, so that a use has nothing to do for it.
  /// A row or column of zeros gets the pivot `huge`, which leaves its unknown as it was guessed.
  MatrixPtr unscaled(const Arranged& arranged, double huge) {
    for (index_t i = 0; i < given_.rows(); ++i)
      for (offset_t k = start_[i]; k < start_[i + 1]; ++k)
        value_[k] *=
            (k < diagonal_[i] ? arranged.row_factor[column_[k]] : 1 / arranged.column_factor[column_[k]]) /
            arranged.row_factor[i];
    std::vector<int> sides_used(given_.rows());
    for (index_t i = 0; i < given_.rows(); ++i) {
      for (offset_t k = given_.row_start().data()[i]; k < given_.row_start().data()[i + 1]; ++k)
        if (given_value_[k] != 0.0) sides_used[i] |= 1, sides_used[given_.column().data()[k]] |= 2;
    }
    for (index_t i = 0; i < given_.rows(); ++i)
      if (sides_used[i] != 3) value_[diagonal_[i]] = huge;
    const QueuePtr& host = given_.queue();
    return std::make_shared<Matrix>(
        std::make_shared<Structure>(given_.cols(), Buffer<offset_t>::from_host(host, start_),
                                    Buffer<index_t>::from_host(host, column_)),
        as_array(Buffer<T>::from_host(host, value_)));
  }

 private:
  void factor_row(index_t i, double drop) {
    const auto entry = [&](index_t j) -> T& {
      if (last_row_[j] != i) {
        last_row_[j] = i;
        row_[j] = 0;
        j < i ? left_.push(j) : right_.push_back(j);
      }
      return row_[j];
    };
    const auto keep = [&](index_t j, T value) {
      column_.push_back(j);
      value_.push_back(value);
    };
    double largest = 0;
    for (offset_t k = given_.row_start().data()[i]; k < given_.row_start().data()[i + 1]; ++k)
      largest = std::max(largest, size_of_entry(entry(given_.column().data()[k]) = given_value_[k]));
    const double least = drop * largest;

    while (!left_.empty()) {
      const index_t other = left_.top();
      left_.pop();
      const T factor = row_[other] / value_[diagonal_[other]];
      if (!(size_of_entry(factor) * largest_in_upper_[other] > least)) continue;
      keep(other, factor);
      for (offset_t k = diagonal_[other] + 1; k < start_[other + 1]; ++k)
        entry(column_[k]) -= factor * value_[k];
    }

    // What is dropped goes to enlarge the pivot (Ajiz and Jennings, 1984), which keeps the factors stable.
    T pivot = entry(i);
    const double size = size_of_entry(pivot);
    double wanted = size;
    std::erase_if(right_, [&](index_t j) {
      if (j != i && size_of_entry(row_[j]) > least) return false;
      if (j != i) wanted += size_of_entry(row_[j]);
      return true;
    });
    if (const double floor = largest > 0 ? pivot_floor_ * largest : 1; wanted < floor) {
      wanted = floor;
      ++raised_;
    }
    diagonal_[i] = std::ssize(column_);
    keep(i, size > 0 ? pivot * (wanted / size) : wanted);
    largest_in_upper_[i] = wanted;
    std::sort(right_.begin(), right_.end());
    for (const index_t j : right_) {
      keep(j, row_[j]);
      largest_in_upper_[i] = std::max(largest_in_upper_[i], size_of_entry(row_[j]));
    }
    right_.clear();
    start_.push_back(std::ssize(column_));
  }

  const Structure& given_;
  const T* given_value_;
  double pivot_floor_;
  std::vector<offset_t> start_, diagonal_;
  std::vector<index_t> column_;
  std::vector<T> value_;
  std::vector<double> largest_in_upper_;
  offset_t raised_ = 0;

  // The row at hand: its values by column, which count where last_row_ names it, and those columns.
  std::vector<T> row_;
  std::vector<index_t> last_row_, right_;
  std::priority_queue<index_t, std::vector<index_t>, std::greater<>> left_;
};

template <class T>
Preconditioner ilut_as(const Matrix& matrix, const Arranged& arranged, const IlutOptions& options) {
  const double cap = std::min(options.fill * static_cast<double>(matrix.values().size), 1e18);
  Ilut<T> ilut(*arranged.matrix, options.pivot_floor);
  double drop = options.drop;
  while (!ilut.factor(drop, std::max(static_cast<offset_t>(cap), matrix.rows())))
    drop = std::max(drop * 4, 1e-4);
  const MatrixPtr factors =
      sent_to(*ilut.unscaled(arranged, largest_of(matrix.type()) / 8), matrix.queue(), matrix.type());
  if (const offset_t row = first_unusable_pivot(*factors); row >= 0)
    return {nullptr, zero_pivot_note(arranged.row_order.read(row))};
  std::string note = fmt::format("Factored on the host with a drop tolerance of {:.2g}, into {}.", drop,
                                 describe_fill(factors->values().size, matrix));
  if (ilut.raised_pivots() > 0) note += fmt::format(" Small pivots raised: {}.", ilut.raised_pivots());
  if (arranged.unmatched_row >= 0) note += fmt::format(" {}", singular_pattern_note(arranged));
  return {inverse_of_factors(factors, arranged.row_order.sent_to(matrix.queue()),
                             arranged.column_order.sent_to(matrix.queue()), options.sweeps),
          note};
}

}  // namespace

Preconditioner ilut(const Matrix& matrix, const IlutOptions& options, const Analyses& kept) {
  const Arranged ready = arranged(matrix, {options.scale, options.match, options.reorder}, kept.orders);
  return (is_complex(matrix.type()) ? ilut_as<std::complex<double>> : ilut_as<double>)(matrix, ready,
                                                                                       options);
}

}  // namespace spargo::detail
