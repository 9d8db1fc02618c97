// The recurrences of Takahashi, Fagan and Chin (1973), from the root down. Z = (L D U)⁻¹ satisfies
// U Z = D⁻¹ L⁻¹ and Lᵀ Zᵀ = D⁻ᵀ U⁻ᵀ, whose right sides are lower triangular. So within a front, the pivots'
// rows of Z and of Zᵀ are backward substitutions on the rest, and the parent's front holds that.

#include "direct/selected_inverse.hpp"

#include "core/task_team.hpp"

namespace spargo::detail {
namespace {

template <class T>
class SelectedInversion {
 public:
  SelectedInversion(const FrontalFactors<T>& factors, const GraphView& pattern)
      : factors_(factors),
        symbolic_(*factors.symbolic),
        last_side_(factors.sides() - 1),
        team_(threads_for(factors.entries)),
        inherited_(symbolic_.fronts()),
        place_(team_.threads()),
        result_(pattern.edges()) {
    file_entries(pattern);
  }

  HostVector<T> run() {
    team_.run_downwards(symbolic_.parent_task, [&](index_t task, int worker) {
      const std::span<const index_t> fronts = symbolic_.tasks[task];
      for (auto front = fronts.rbegin(); front != fronts.rend(); ++front) invert(*front, place_[worker]);
    });
    return std::move(result_);
  }

 private:
  static constexpr int panel_width = 32, columns_in_turn = 96;

  /// The part of Z on one front, row-major. The one that L is solved with, on the lower side, is Zᵀ. With
  /// one side that is all, since Z is its transpose or adjoint.
  struct Block {
    std::ptrdiff_t lead;
    std::array<HostVector<T>, 2> values;

    T& at(int side, int i, int j) { return values[side][i * lead + j]; }
    const T& at(int side, int i, int j) const { return values[side][i * lead + j]; }
  };

  /// A front's rest in its parent's block, which lives until all children have taken theirs.
  struct Inheritance {
    std::shared_ptr<const Block> block;
    std::array<HostVector<index_t>, 2> place;
  };

  using Places = std::array<HostVector<index_t>, 2>;  ///< In the front at hand, by side and position.

  /// Each wanted entry is in the front of its earlier position.
  void file_entries(const GraphView& pattern) {
    std::array<std::vector<index_t>, 2> position;
    for (int side = 0; side < 2; ++side)
      position[side] = inverse_permutation(factors_.triangle(side).index_at);
    HostVector<index_t> front_at(factors_.rows());
    for (index_t f = 0; f < symbolic_.fronts(); ++f)
      std::fill_n(front_at.begin() + factors_.first_pivot[f], factors_.pivots(f), f);
    const auto for_each_entry = [&](const auto& visit) {
      for (index_t i = 0; i < pattern.vertices(); ++i) {
        for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
          const Wanted entry{k, position[lower_side][i], position[upper_side][pattern.target[k]]};
          visit(front_at[std::min(entry.row, entry.column)], entry);
        }
      }
    };
    wanted_.start.assign(symbolic_.fronts() + 1, 0);
    for_each_entry([&](index_t front, const Wanted&) { ++wanted_.start[front]; });
    std::partial_sum(wanted_.start.begin(), wanted_.start.end(), wanted_.start.begin());
    wanted_.item.resize(pattern.edges());
    for_each_entry([&](index_t front, const Wanted& entry) { wanted_.item[--wanted_.start[front]] = entry; });
  }

  index_t position_in_rest(index_t front, int side, int i) const {
    return factors_.position_of(side, factors_.triangle(side).rest[front][i]);
  }

  void invert(index_t front, Places& place) {
    const int pivots = factors_.pivots(front), order = factors_.order[front];
    const auto block = std::make_shared<Block>();
    block->lead = order + kernels_.vector_rows;  // A loop may run over by a part of a vector.
    for (int side = 0; side <= last_side_; ++side) block->values[side].resize(order * block->lead);
    inherit(*block, std::exchange(inherited_[front], {}), pivots, order);
    for (int end = pivots; end > 0;) {
      int first = std::max(end - panel_width, 0);
      if (factors_.pivot[factors_.first_pivot[front] + first] == Pivot::second_of_two) --first;
      invert_panel(*block, front, first, end);
      end = first;
    }

    for (int side = 0; side < 2; ++side) {
      place[side].resize(factors_.rows());
      std::iota(place[side].begin() + factors_.first_pivot[front],
                place[side].begin() + factors_.first_pivot[front + 1], 0);
      for (int i = pivots; i < order; ++i) place[side][position_in_rest(front, side, i - pivots)] = i;
    }
    for (const Wanted& entry : wanted_[front])
      result_[entry.number] =
          block->at(lower_side, place[lower_side][entry.row], place[upper_side][entry.column]);
    for (const index_t child : symbolic_.children[front]) {
      inherited_[child].block = block;
      for (int side = 0; side < 2; ++side) {
        HostVector<index_t>& own = inherited_[child].place[side];
        own.resize(factors_.order[child] - factors_.pivots(child));
        for (int i = 0; i < std::ssize(own); ++i) own[i] = place[side][position_in_rest(child, side, i)];
      }
    }
  }

  void inherit(Block& block, const Inheritance& from, int pivots, int order) {
    team_.for_each(divide_up(order, 256), [&](offset_t turn) {
      for (int side = 0; side <= last_side_; ++side) {
        for (auto i = static_cast<int>(turn * 256); i < std::min<offset_t>(order, (turn + 1) * 256); ++i) {
          T* const row = &block.at(side, i, 0);
          std::fill(row + (i < pivots ? 0 : order), row + block.lead, T(0));
          if (i < pivots) continue;
          std::fill(row, row + pivots, T(0));
          const T* const source = &from.block->at(side, from.place[side][i - pivots], 0);
          for (int j = pivots; j < order; ++j) row[j] = source[from.place[1 - side][j - pivots]];
        }
      }
    });
  }

  /// The rows and columns from `first` up to `end`, from those after them.
  void invert_panel(Block& block, index_t front, int first, int end) {
    const int order = factors_.order[front];
    const auto columns_of = [&](int side) {
      return factors_.triangle(side).column.data() + factors_.first_pivot[front];
    };
    const auto whole_vectors = [&](int count) {
      return (count + kernels_.vector_rows - 1) & -kernels_.vector_rows;
    };
    const auto mirrored = [&](T value) { return conjugated_if(factors_.is_hermitian, value); };

    team_.for_each(divide_up(order - end, columns_in_turn), [&](offset_t turn) {
      const int left = end + static_cast<int>(turn) * columns_in_turn,
                right = std::min(left + columns_in_turn, order);
      for (int side = 0; side <= last_side_; ++side) {
        kernels_.backward(columns_of(side), {first, order, first, end}, &block.at(side, 0, left), block.lead,
                          whole_vectors(right - left));
        for (int j = left; j < right; ++j)
          for (int i = first; i < end; ++i)
            block.at(last_side_ - side, j, i) = mirrored(block.at(side, i, j));
      }
    });

    // The diagonal block of Zᵀ. Its right side is D⁻ᵀ U⁻ᵀ, and its rows may be longer than the panel is wide.
    const int width = whole_vectors(end - first);
    HostVector<T> work(std::size_t{1} * (order - first) * width, T(0));
    T* const x = work.data() - std::ptrdiff_t{first} * width;
    const auto row = [&](int i) { return x + std::ptrdiff_t{i} * width; };
    for (int i = first; i < end; ++i) row(i)[i - first] = 1;
    kernels_.forward(columns_of(last_side_), {first, end, first, end}, x, width, width);
    for (int i = first; i < end; ++i) {
      const index_t p = factors_.first_pivot[front] + i;
      const bool has_two = factors_.pivot[p] == Pivot::first_of_two;
      for (int k = 0; k < width; ++k) {
        const T own = mirrored(row(i)[k]), next = has_two ? mirrored(row(i + 1)[k]) : T(0);
        row(i)[k] = times(factors_.inverse_diagonal[p], own);
        if (!has_two) continue;
        row(i)[k] += times(factors_.inverse_below_diagonal[p], next);
        row(i + 1)[k] = times(mirrored(factors_.inverse_below_diagonal[p]), own) +
                        times(factors_.inverse_diagonal[p + 1], next);
      }
      i += has_two;
    }
    for (int i = end; i < order; ++i) std::copy_n(&block.at(lower_side, i, first), end - first, row(i));
    kernels_.backward(columns_of(lower_side), {first, order, first, end}, x, width, width);
    // Rounding errors that are not symmetric would grow from panel to panel, so there one triangle gives
    // both.
    for (int i = first; i < end; ++i) {
      if (factors_.is_hermitian) row(i)[i - first] = std::real(row(i)[i - first]);
      for (int j = last_side_ == upper_side ? first : i; j < end; ++j) {
        block.at(last_side_, j, i) = mirrored(row(i)[j - first]);
        block.at(lower_side, i, j) = row(i)[j - first];
      }
    }
  }

  struct Wanted {
    offset_t number;
    index_t row, column;  ///< Positions.
  };

  const FrontalFactors<T>& factors_;
  const Symbolic& symbolic_;
  const DenseKernels<T>& kernels_ = dense_kernels<T>();
  int last_side_;
  TaskTeam team_;
  Lists<Wanted> wanted_;
  std::vector<Inheritance> inherited_;
  std::vector<Places> place_;
  HostVector<T> result_;
};

}  // namespace

template <class T>
HostVector<T> selected_inverse_of(const FrontalFactors<T>& factors, const GraphView& pattern) {
  return SelectedInversion<T>(factors, pattern).run();
}

#define INSTANTIATE(T) template HostVector<T> selected_inverse_of(const FrontalFactors<T>&, const GraphView&);
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
