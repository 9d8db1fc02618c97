// As the rows go by, the mirror images of their entries right of the diagonal come up in the order in which
// the later rows store them. So a cursor in each row finds them. A thread has the cursors of some rows.

#include "sparse/mirror_on_host.hpp"

#include "core/threads.hpp"
#include "device/host_vector.hpp"

namespace spargo::detail {
namespace {

template <class T>
class MirrorComparison {
 public:
  MirrorComparison(const Matrix& matrix, Mode mode, double tolerance, const Array& scales)
      : pattern_(graph_of(*matrix.structure())),
        values_(buffer_of<T>(matrix.values()).data()),
        scales_(buffer_of<Real<T>>(scales).data()),
        tolerance_(static_cast<Real<T>>(tolerance)),
        conjugates_(mode == Mode::adjoint),
        cursor_(pattern_.start.begin(), pattern_.start.end()) {}

  Match run() {
    const int parts = threads_for(pattern_.edges() / 16);
    // A row has more entries left of the diagonal the later it comes, unless the numbering is local.
    parallel_for_uneven(parts == 1 ? 1 : 2 * parts, 1, parts, [&](offset_t turn) {
      const int turns = parts == 1 ? 1 : 2 * parts;
      const Share share{turns - 1 - static_cast<int>(turn), turns};
      compare_left_parts(static_cast<index_t>(share.begin(pattern_.vertices())),
                         static_cast<index_t>(share.end(pattern_.vertices())));
    });
    return differs_ ? Match::none : is_inexact_ ? Match::to_rounding : Match::exact;
  }

 private:
  void compare_left_parts(index_t first, index_t end) {
    const index_t* const column = pattern_.target.data();
    bool is_inexact = false, differs = false;
    const auto compare = [&](T a, T b, index_t i, index_t j) {
      if constexpr (!std::is_floating_point_v<T>) b = conjugates_ ? std::conj(b) : b;
      is_inexact |= a != b;
      const Real<T> gap = std::abs(std::real(a - b)) + std::abs(std::imag(a - b));
      // Each row's scale is at least its own entry, which nearly always settles it.
      if (gap <= tolerance_ * std::min(std::abs(std::real(a)), std::abs(std::real(b)))) return;
      differs |= !(std::abs(a - b) / std::min(scales_[i], scales_[j]) <= tolerance_);
    };
    const auto pass_unmatched = [&](index_t row, index_t before) {
      offset_t k = cursor_[row];
      for (; k < pattern_.start[row + 1] && column[k] < before; ++k)
        compare(values_[k], T(0), row, column[k]);
      return k;
    };

    for (index_t i = 0; i < end && !differs && !differs_.load(std::memory_order_relaxed); ++i) {
      offset_t k = pattern_.start[i];
      const offset_t last = pattern_.start[i + 1];
      if (i >= first) {
        k = pass_unmatched(i, i);
      } else if (last - k > 64) {
        k = std::lower_bound(column + k, column + last, first) - column;
      } else {
        k += std::count_if(column + k, column + last, [first](index_t j) { return j < first; });
      }
      for (; k < last && column[k] < end; ++k) {
        const index_t j = column[k];
        const offset_t mirror = pass_unmatched(j, i);
        const bool is_stored = mirror < pattern_.start[j + 1] && column[mirror] == i;
        compare(values_[k], is_stored ? values_[mirror] : T(0), i, j);
        cursor_[j] = mirror + is_stored;
      }
    }
    if (is_inexact) is_inexact_ = true;
    if (differs) differs_ = true;
  }

  GraphView pattern_;
  const T* values_;
  const Real<T>* scales_;
  Real<T> tolerance_;
  bool conjugates_;
  HostVector<offset_t> cursor_;
  std::atomic<bool> differs_ = false, is_inexact_ = false;
};

}  // namespace

Match match_on_host(const Matrix& matrix, Mode mode, double tolerance, const Array& scales) {
  switch (matrix.type()) {
    case Type::f32: return MirrorComparison<float>(matrix, mode, tolerance, scales).run();
    case Type::f64: return MirrorComparison<double>(matrix, mode, tolerance, scales).run();
    case Type::c32: return MirrorComparison<std::complex<float>>(matrix, mode, tolerance, scales).run();
    default: return MirrorComparison<std::complex<double>>(matrix, mode, tolerance, scales).run();
  }
}

}  // namespace spargo::detail
