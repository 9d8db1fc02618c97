// The positions in each front, and the places there of the entries of A and of the children's rows.

#include "core/threads.hpp"
#include "direct/symbolic.hpp"

#include <utility>

namespace spargo::detail {
namespace {

// Until its front is known, an entry's place is the position of its other index.

/// The entries from the diagonal on, in each row. With a lower side, that has the diagonal instead.
AssemblyMap entries_by_rows(TaskTeam& team, const Symbolic& symbolic, const GraphView& pattern,
                            std::span<const index_t> position_of_column) {
  const index_t rows = symbolic.rows(), skip = symbolic.sides - 1;
  AssemblyMap map{{HostVector<offset_t>(rows + 1)}, {}};
  HostVector<offset_t>& start = map.place.start;
  start[0] = 0;
  for_each_vertex(team, rows, [&](index_t p) {
    index_t count = 0;
    for (const index_t column : pattern.neighbours(symbolic.row_at[p]))
      count += position_of_column[column] >= p + skip;
    start[p + 1] = count;
  });
  std::partial_sum(start.begin(), start.end(), start.begin());
  map.place.item.resize(start.back());
  map.source.resize(start.back());
  for_each_vertex(team, rows, [&](index_t p) {
    offset_t k = pattern.start[symbolic.row_at[p]];
    for (offset_t next = start[p], end = start[p + 1]; next < end; ++k) {
      const index_t position = position_of_column[pattern.target[k]];
      map.place.item[next] = position;
      map.source[next] = k;
      next += position >= p + skip;
    }
  });
  return map;
}

/// The entries from the diagonal down, in each column.
AssemblyMap entries_by_columns(const Symbolic& symbolic, const GraphView& pattern,
                               std::span<const index_t> position_of_column) {
  const auto for_each_entry = [&](const auto& visit) {
    for (index_t p = symbolic.rows() - 1; p >= 0; --p) {
      const index_t row = symbolic.row_at[p];
      for (offset_t k = pattern.start[row]; k < pattern.start[row + 1]; ++k)
        if (const index_t pivot = position_of_column[pattern.target[k]]; pivot <= p) visit(pivot, p, k);
    }
  };
  AssemblyMap map{{HostVector<offset_t>(symbolic.rows() + 1, 0)}, {}};
  HostVector<offset_t>& start = map.place.start;
  for_each_entry([&](index_t pivot, index_t, offset_t) { ++start[pivot]; });
  std::partial_sum(start.begin(), start.end(), start.begin());
  map.place.item.resize(start.back());
  map.source.resize(start.back());
  for_each_entry([&](index_t pivot, index_t position, offset_t k) {
    map.place.item[--start[pivot]] = position;
    map.source[start[pivot]] = k;
  });
  return map;
}

/// One thread's part of the work.
class FrontMapper {
 public:
  explicit FrontMapper(Symbolic& symbolic) : symbolic_(symbolic) {}

  void map(index_t front) {
    if (last_front_.empty()) {
      last_front_.assign(symbolic_.rows(), -1);
      place_.resize(symbolic_.rows());
    }
    gather_rest(front);
    index_t next = 0;
    for (index_t p = symbolic_.first_pivot[front]; p < symbolic_.first_pivot[front + 1]; ++p)
      place_[p] = next++;
    for (const index_t p : symbolic_.rest[front]) place_[p] = next++;
    for (AssemblyMap& map : symbolic_.entries)
      for (index_t& entry : entries_of(map, front)) entry = place_[entry];
    for (const index_t child : symbolic_.children[front])
      for (offset_t k = symbolic_.rest.start[child]; k < symbolic_.rest.start[child + 1]; ++k)
        symbolic_.place_in_parent[k] = place_[symbolic_.rest.item[k]];
  }

 private:
  std::span<index_t> entries_of(AssemblyMap& map, index_t front) const {
    if (map.place.size() == 0) return {};
    index_t* const all = map.place.item.data();
    return {all + map.place.start[symbolic_.first_pivot[front]],
            all + map.place.start[symbolic_.first_pivot[front + 1]]};
  }

  /// The union of the children's rests and of the pivots' entries. Each child's is already in order.
  void gather_rest(index_t front) {
    const index_t end_of_pivots = symbolic_.first_pivot[front + 1];
    const std::span<index_t> rest = symbolic_.rest[front];
    auto end = rest.begin();
    const auto find_new = [&](std::span<const index_t> positions) {
      const std::size_t known = found_.size();
      found_.resize(known + positions.size());
      auto out = found_.begin() + static_cast<offset_t>(known);
      for (const index_t p : positions) {
        *out = p;
        out += (std::exchange(last_front_[p], front) != front) & (p >= end_of_pivots);
      }
      found_.erase(out, found_.end());
    };
    const auto merge_found = [&] {
      auto old_end = std::exchange(end, end + std::ssize(found_));
      for (auto out = end; !found_.empty();) {
        if (old_end != rest.begin() && old_end[-1] > found_.back()) {
          *--out = *--old_end;
        } else {
          *--out = found_.back();
          found_.pop_back();
        }
      }
    };
    constexpr int most_merges = 4;
    int merges = 0;
    for (const index_t child : symbolic_.children[front]) {
      find_new(symbolic_.rest[child]);
      if (merges++ < most_merges) merge_found();
    }
    for (AssemblyMap& map : symbolic_.entries) find_new(entries_of(map, front));
    std::ranges::sort(found_);
    merge_found();
  }

  Symbolic& symbolic_;
  HostVector<index_t> last_front_, place_, found_;
};

void map_whole_pattern(Symbolic& symbolic, const GraphView& pattern) {
  HostVector<index_t> position_of_column(symbolic.rows());
  for (index_t p = 0; p < symbolic.rows(); ++p) position_of_column[symbolic.column_at[p]] = p;
  TaskTeam team(threads_for(pattern.edges() / 12));
  team.run([&](int) {
    team.for_each(symbolic.sides, [&](offset_t k) {
      if (k == 0) symbolic.entries[upper_side] = entries_by_rows(team, symbolic, pattern, position_of_column);
      if (k == 1) symbolic.entries[lower_side] = entries_by_columns(symbolic, pattern, position_of_column);
    });
  });
  symbolic.rest.item.resize(symbolic.rest.start.back());
  symbolic.place_in_parent.resize(symbolic.rest.start.back());
  std::vector<FrontMapper> mappers(team.threads(), FrontMapper(symbolic));
  team.run_upwards(symbolic.parent_task, [&](index_t task, int worker) {
    for (const index_t front : symbolic.tasks[task]) mappers[worker].map(front);
  });
}

/// Symmetric factors need a symmetric pattern. Where A lacks an entry of that, it reads the zero after its
/// last.
void map_fronts_of_symmetrised(Symbolic& symbolic, const GraphView& pattern) {
  const Graph whole = symmetrised(pattern, {});
  map_whole_pattern(symbolic, whole.view());
  AssemblyMap& map = symbolic.entries[upper_side];
  parallel_for(symbolic.rows(), threads_for(pattern.edges() / 12), [&](offset_t p) {
    const index_t i = symbolic.row_at[p];
    const std::span<const index_t> row = pattern.neighbours(i);
    const bool is_unchanged = row.size() == whole.view().neighbours(i).size();
    for (offset_t k = map.place.start[p]; k < map.place.start[p + 1]; ++k) {
      offset_t& source = map.source[k];
      if (is_unchanged) {
        source += pattern.start[i] - whole.start[i];
        continue;
      }
      const auto found = std::ranges::lower_bound(row, whole.target[source]);
      const bool is_stored = found != row.end() && *found == whole.target[source];
      source = is_stored ? pattern.start[i] + (found - row.begin()) : pattern.edges();
    }
  });
}

}  // namespace

void map_fronts(Symbolic& symbolic, const GraphView& pattern, bool is_symmetric) {
  if (symbolic.sides == 2 || is_symmetric) return map_whole_pattern(symbolic, pattern);
  map_fronts_of_symmetrised(symbolic, pattern);
}

}  // namespace spargo::detail
