// Incomplete LU by threshold (Saad, 1994), on the host. Where the factors outgrow their cap it starts again
// with a higher threshold. That spends the fill where the large entries are, which a quota for each row
// cannot.

#include "precond/ilut.hpp"

#include "device/host_memory.hpp"
#include "precond/preprocessing.hpp"

#include <fmt/core.h>

#include <queue>

namespace spargo::detail {
namespace {

/// Within a factor of √2 of the magnitude, and cheaper.
double size_of_entry(double value) { return std::abs(value); }
double size_of_entry(std::complex<double> value) { return std::abs(value.real()) + std::abs(value.imag()); }

template <class T>
class ThresholdFactorisation {
 public:
  ThresholdFactorisation(const Matrix& matrix, double pivot_floor)
      : given_(graph_of(*matrix.structure())),
        given_value_(buffer_of<T>(matrix.values()).data()),
        rows_(given_.vertices()),
        pivot_floor_(pivot_floor),
        diagonal_(rows_),
        largest_in_upper_(rows_),
        row_(rows_) {}

  /// Gives up, with false, as soon as the factors would have more nonzeros than that.
  bool factor(double drop, offset_t most_nonzeros) {
    pattern_.start = {0};
    pattern_.target.clear();
    value_.clear();
    last_row_.assign(rows_, -1);
    raised_pivots_ = 0;
    for (index_t i = 0; i < rows_; ++i) {
      factor_row(i, drop);
      const offset_t nonzeros = std::ssize(value_), later_pivots = rows_ - 1 - i;
      if (nonzeros + later_pivots > most_nonzeros) return false;
      if (i % 64 == 0) check_host_memory("ILUT", 4.0 * sizeof(T) * static_cast<double>(nonzeros));
    }
    return true;
  }

  offset_t raised_pivots() const { return raised_pivots_; }

  /// Takes the scaling back into the factors, so that a use has nothing to do for it.
  void unscale(const std::vector<double>& row_factor, const std::vector<double>& column_factor) {
    for (index_t i = 0; i < rows_; ++i) {
      for (offset_t k = pattern_.start[i]; k < pattern_.start[i + 1]; ++k) {
        const index_t j = pattern_.target[k];
        value_[k] *= (j < i ? row_factor[j] : 1 / column_factor[j]) / row_factor[i];
      }
    }
  }

  /// A huge pivot for each row or column of zeros leaves its unknown as it was guessed.
  void set_pivots_of_empty_lines(double huge) {
    std::vector<bool> row_has_nonzero(rows_), column_has_nonzero(rows_);
    for (index_t i = 0; i < rows_; ++i) {
      for (offset_t k = given_.start[i]; k < given_.start[i + 1]; ++k) {
        if (given_value_[k] == 0.0) continue;
        row_has_nonzero[i] = true;
        column_has_nonzero[given_.target[k]] = true;
      }
    }
    for (index_t i = 0; i < rows_; ++i)
      if (!row_has_nonzero[i] || !column_has_nonzero[i]) value_[diagonal_[i]] = huge;
  }

  MatrixPtr factors() const {
    const QueuePtr host = host_queue();
    return std::make_shared<Matrix>(structure_from(pattern_, host),
                                    as_array(Buffer<T>::from_host(host, value_)));
  }

 private:
  void factor_row(index_t i, double drop) {
    double largest = 0;
    for (offset_t k = given_.start[i]; k < given_.start[i + 1]; ++k) {
      entry(i, given_.target[k]) = given_value_[k];
      largest = std::max(largest, size_of_entry(given_value_[k]));
    }
    eliminate_left_of_diagonal(i, drop * largest);
    store_upper_part(i, drop * largest, largest > 0 ? pivot_floor_ * largest : 1);
    pattern_.start.push_back(std::ssize(value_));
  }

  /// Of the row at hand, which is i. It starts as zero.
  T& entry(index_t i, index_t j) {
    if (last_row_[j] != i) {
      last_row_[j] = i;
      row_[j] = 0;
      if (j < i) {
        left_.push(j);
      } else {
        right_.push_back(j);
      }
    }
    return row_[j];
  }

  void store(index_t j, T value) {
    pattern_.target.push_back(j);
    value_.push_back(value);
  }

  /// A multiplier is dropped where no entry of its update would pass the threshold.
  void eliminate_left_of_diagonal(index_t i, double threshold) {
    while (!left_.empty()) {
      const index_t pivot_row = left_.top();
      left_.pop();
      const T multiplier = row_[pivot_row] / value_[diagonal_[pivot_row]];
      const bool matters = size_of_entry(multiplier) * largest_in_upper_[pivot_row] > threshold;
      if (!matters) continue;
      store(pivot_row, multiplier);
      for (offset_t k = diagonal_[pivot_row] + 1; k < pattern_.start[pivot_row + 1]; ++k)
        entry(i, pattern_.target[k]) -= multiplier * value_[k];
    }
  }

  /// What is dropped goes to enlarge the pivot (Ajiz and Jennings, 1984), which keeps the factors stable.
  void store_upper_part(index_t i, double threshold, double least_pivot) {
    const T pivot = entry(i, i);
    std::erase(right_, i);
    const auto is_kept = [&](index_t j) { return size_of_entry(row_[j]) > threshold; };
    double new_size = size_of_entry(pivot);
    for (const index_t j : right_)
      if (!is_kept(j)) new_size += size_of_entry(row_[j]);
    std::erase_if(right_, std::not_fn(is_kept));
    if (new_size < least_pivot) {
      new_size = least_pivot;
      ++raised_pivots_;
    }

    diagonal_[i] = std::ssize(value_);
    store(i, size_of_entry(pivot) > 0 ? pivot * (new_size / size_of_entry(pivot)) : new_size);
    largest_in_upper_[i] = new_size;
    std::ranges::sort(right_);
    for (const index_t j : right_) {
      store(j, row_[j]);
      largest_in_upper_[i] = std::max(largest_in_upper_[i], size_of_entry(row_[j]));
    }
    right_.clear();
  }

  GraphView given_;
  const T* given_value_;
  index_t rows_;
  double pivot_floor_;

  // The factors so far.
  Graph pattern_;
  std::vector<T> value_;
  std::vector<offset_t> diagonal_;
  std::vector<double> largest_in_upper_;
  offset_t raised_pivots_ = 0;

  // The row at hand: its values by column, which count where last_row_ names it, and those columns.
  std::vector<T> row_;
  std::vector<index_t> last_row_, right_;
  std::priority_queue<index_t, std::vector<index_t>, std::greater<>> left_;
};

template <class T>
ThresholdFactors threshold_factors_in(const Matrix& matrix, const IlutOptions& options) {
  const Preprocessed ready =
      preprocessed(matrix, {.scale = options.scale, .match = options.match, .reorder = options.reorder});
  const double cap = std::min(options.fill * static_cast<double>(matrix.entries()), 1e18);
  const offset_t most_nonzeros = std::max(static_cast<offset_t>(cap), matrix.rows());

  ThresholdFactorisation<T> ilut(*ready.matrix, options.pivot_floor);
  double drop = options.drop;
  while (!ilut.factor(drop, most_nonzeros)) drop = std::max(drop * 4, 1e-4);
  ilut.unscale(ready.row_factor, ready.column_factor);
  ilut.set_pivots_of_empty_lines(largest_of(matrix.type()) / 8);

  const QueuePtr& queue = matrix.queue();
  const Factors factors{sent_to(*ilut.factors(), queue, matrix.type()), ready.row_order.sent_to(queue),
                        ready.column_order.sent_to(queue)};
  std::string note = fmt::format("Factored on the host with a drop tolerance of {:.2g}, into {}.", drop,
                                 describe_fill(factors.lu->entries(), matrix));
  if (ilut.raised_pivots() > 0) note += fmt::format(" Small pivots raised: {}.", ilut.raised_pivots());
  if (ready.unmatched_row >= 0) note += ' ' + structurally_singular_note(ready.unmatched_row);
  return {factors, note, ready.unmatched_row >= 0};
}

/// The values decide the matching and the factors' pattern. The structure itself keeps the ordering.
class Ilut final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    const ThresholdFactors found = threshold_factors(*input.csr(), input.options.ilut);
    return inverse_of_factors(found.factors, input.options.ilut.sweeps, found.note);
  }
};

OptionList ilut_options(Options& options) {
  IlutOptions& own = options.ilut;
  return {
      {"drop", &own.drop, at_least(0),
       "Entries under this share of their row's largest are dropped, and enlarge its pivot instead"},
      {"fill", &own.fill, at_least(1),
       "The most nonzeros of the factors, over those of A. Past it they start again with a higher drop"},
      {"scale", &own.scale, {}, "Scales rows and columns so that their largest entries are near 1"},
      {"match", &own.match, {}, "Moves large entries to the diagonal, by a maximum-weight matching (MC64)"},
      {"reorder", &own.reorder, {}, "Takes the rows in approximate minimum degree order"},
      {"pivot_floor", &own.pivot_floor, at_least(0),
       "A pivot under this share of its row's largest entry is raised to that"},
      sweeps_option(own.sweeps),
  };
}

}  // namespace

ThresholdFactors threshold_factors(const Matrix& matrix, const IlutOptions& options) {
  if (is_complex(matrix.type())) return threshold_factors_in<std::complex<double>>(matrix, options);
  return threshold_factors_in<double>(matrix, options);
}

PreconditionerKind ilut_preconditioner() {
  return {.name = "ilut",
          .summary = "Incomplete LU that drops small entries. It is factored on the host",
          .options = ilut_options,
          .analyse = analyse_as<Ilut>};
}

}  // namespace spargo::detail
