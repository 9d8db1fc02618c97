// From the elimination tree to fronts, and from those to tasks.

#include "direct/symbolic.hpp"

#include <utility>

namespace spargo::detail {
namespace {

/// Columns that share a front. It is known by its last column.
struct Supernode {
  index_t pivots, order;
  float zeros;
};

/// A front costs about as much as some dozens of entries do, and a narrow one moves more numbers than it
/// multiplies. So a child joins its parent where that stores few zeros (Ashcraft and Grimes, 1989).
bool is_worth_merging(const Supernode& merged) {
  const double share = merged.pivots <= 16 ? 0.3 : merged.pivots <= 64 ? 0.1 : 0.02;
  return merged.zeros <= std::max(24.0, share * entries_of_front(merged.pivots, merged.order));
}

/// A device takes a front in tiles of 64 x 64, at a cost of some thousands of entries each. Beyond that a
/// merger pays where it saves assembling a contribution block of `rest` rows for few more zeros.
bool is_worth_merging_into_tiles(const Supernode& merged, float more_zeros, index_t rest) {
  constexpr float zeros_like_a_front = 3000;
  return merged.zeros <= zeros_like_a_front ||
         (merged.zeros <= 0.1 * entries_of_front(merged.pivots, merged.order) &&
          more_zeros <= zeros_like_a_front + 30 * static_cast<float>(rest));
}

/// For each column, the last one of its supernode.
HostVector<index_t> amalgamate(const FillOrdering& tree, FrontSize size, HostVector<Supernode>& supernodes) {
  const auto n = static_cast<index_t>(tree.parent.size());
  HostVector<index_t> last_child(n, -1), sibling(n), last_column(n);
  for (index_t j = 0; j < n; ++j) {
    Supernode own{1, tree.count[j], 0};
    last_column[j] = j;
    const auto try_to_merge = [&](index_t child) {
      const Supernode& below = supernodes[child];
      const float more_zeros =
          static_cast<float>(below.pivots) * static_cast<float>(own.order - (below.order - below.pivots));
      const Supernode merged{own.pivots + below.pivots, own.order + below.pivots,
                             own.zeros + below.zeros + more_zeros};
      const bool merges = more_zeros <= 0 ||
                          (size == FrontSize::tiles
                               ? is_worth_merging_into_tiles(merged, more_zeros, below.order - below.pivots)
                               : is_worth_merging(merged));
      if (!merges) return;
      own = merged;
      last_column[child] = j;
    };
    // The child with the longest column adds the fewest zeros, and goes first.
    index_t closest = last_child[j];
    for (index_t child = closest; child >= 0; child = sibling[child])
      if (tree.count[child] > tree.count[closest]) closest = child;
    if (closest >= 0) try_to_merge(closest);
    for (index_t child = last_child[j]; child >= 0; child = sibling[child])
      if (child != closest) try_to_merge(child);
    supernodes[j] = own;
    if (tree.parent[j] >= 0) sibling[j] = std::exchange(last_child[tree.parent[j]], j);
  }
  for (index_t j = n - 1; j >= 0; --j) last_column[j] = last_column[last_column[j]];
  return last_column;
}

void count_costs(Symbolic& symbolic) {
  const auto triangle = [](double order) { return order * (order + 1) / 2; };
  double waiting = 0, peak = 0, factors = 0;
  for (index_t f = 0; f < symbolic.fronts(); ++f) {
    const double pivots = symbolic.pivots(f), order = symbolic.order(f);
    // The children's blocks shrink as the front grows, and the front shrinks as the factors grow.
    double children = 0;
    for (const index_t child : symbolic.children[f])
      children += triangle(symbolic.order(child) - symbolic.pivots(child));
    waiting -= children;
    peak = std::max(peak, factors + waiting + std::max(children, triangle(order)) +
                              std::min(children, triangle(order)) / 2);
    factors += entries_of_front(pivots, order);
    waiting += triangle(order - pivots);
    symbolic.operations += symbolic.sides * operations_of_front(pivots, order);
    symbolic.largest_front = std::max(symbolic.largest_front, symbolic.order(f));
  }
  symbolic.factor_entries = symbolic.sides * factors - (symbolic.sides - 1) * symbolic.rows();
  symbolic.workspace_entries = symbolic.sides * (peak - factors);
}

/// The tasks do not depend on the number of threads, since they fix the order of a solve's sums.
void form_tasks(Symbolic& symbolic) {
  const index_t fronts = symbolic.fronts();
  // A front's cost is its share of a factorisation plus its share of a solve.
  HostVector<double> of_subtree(fronts, 0);
  double total = 0;
  for (index_t f = 0; f < fronts; ++f) {
    const double pivots = symbolic.pivots(f), order = symbolic.order(f);
    of_subtree[f] += 100 + entries_of_front(pivots, order) +
                     operations_of_front(pivots, order) * symbolic.factor_entries / symbolic.operations;
    (symbolic.parent[f] < 0 ? total : of_subtree[symbolic.parent[f]]) += of_subtree[f];
  }
  const double largest = std::max(total / 128, 4e4), smallest = largest / 16;

  HostVector<index_t>& task_of = symbolic.task_of_front;
  task_of.resize(fronts);
  HostVector<index_t> above;
  const auto new_task = [&](index_t parent_task) {
    above.push_back(parent_task);
    return static_cast<index_t>(above.size() - 1);
  };
  const auto is_worth_a_task = [&](index_t f) { return of_subtree[f] >= smallest; };
  index_t task_of_trees = -1;
  double cost_of_trees = HUGE_VAL;
  for (index_t f = fronts - 1; f >= 0; --f) {
    if (symbolic.parent[f] < 0 && is_worth_a_task(f)) {
      task_of[f] = new_task(-1);
    } else if (symbolic.parent[f] < 0) {
      if (cost_of_trees > largest) {
        task_of_trees = new_task(-1);
        cost_of_trees = 0;
      }
      task_of[f] = task_of_trees;
      cost_of_trees += of_subtree[f];
    }
    const bool forks =
        of_subtree[f] > largest && std::ranges::count_if(symbolic.children[f], is_worth_a_task) > 1;
    for (const index_t child : symbolic.children[f])
      task_of[child] = forks && is_worth_a_task(child) ? new_task(task_of[f]) : task_of[f];
  }

  // Numbered by their last fronts, the tasks are in postorder too.
  const auto count = static_cast<index_t>(above.size());
  HostVector<index_t> number(count, -1);
  index_t next = count;
  for (index_t f = fronts - 1; f >= 0; --f) {
    if (number[task_of[f]] < 0) number[task_of[f]] = --next;
    task_of[f] = number[task_of[f]];
  }
  symbolic.parent_task.resize(count);
  for (index_t t = 0; t < count; ++t) symbolic.parent_task[number[t]] = above[t] < 0 ? -1 : number[above[t]];
  symbolic.tasks = members_of(task_of, count);
}

}  // namespace

Lists<index_t> members_of(std::span<const index_t> group_of, index_t groups) {
  Lists<index_t> lists{HostVector<offset_t>(groups + 1, 0)};
  for (const index_t group : group_of)
    if (group >= 0) ++lists.start[group];
  std::partial_sum(lists.start.begin(), lists.start.end(), lists.start.begin());
  lists.item.resize(lists.start.back());
  for (auto k = static_cast<index_t>(group_of.size()) - 1; k >= 0; --k)
    if (group_of[k] >= 0) lists.item[--lists.start[group_of[k]]] = k;
  return lists;
}

Symbolic assembly_tree(const FillOrdering& ordering, std::span<const index_t> column_of_row, int sides,
                       FrontSize size) {
  const auto n = static_cast<index_t>(ordering.parent.size());
  HostVector<Supernode> supernodes(n);
  const HostVector<index_t> last_column = amalgamate(ordering, size, supernodes);

  Symbolic symbolic;
  symbolic.sides = sides;
  symbolic.ordering = ordering.method;
  HostVector<index_t> front_of(n);
  index_t fronts = 0;
  for (index_t j = 0; j < n; ++j)
    if (last_column[j] == j) front_of[j] = fronts++;
  symbolic.first_pivot.assign(fronts + 1, 0);
  symbolic.parent.resize(fronts);
  symbolic.rest.start.assign(fronts + 1, 0);
  for (index_t j = 0; j < n; ++j) {
    if (last_column[j] != j) continue;
    const index_t f = front_of[j];
    symbolic.first_pivot[f + 1] = symbolic.first_pivot[f] + supernodes[j].pivots;
    symbolic.rest.start[f + 1] = symbolic.rest.start[f] + supernodes[j].order - supernodes[j].pivots;
    symbolic.parent[f] = ordering.parent[j] < 0 ? -1 : front_of[last_column[ordering.parent[j]]];
  }
  symbolic.children = members_of(symbolic.parent, fronts);

  symbolic.row_at.resize(n);
  HostVector<index_t> next_position = symbolic.first_pivot;
  for (index_t j = 0; j < n; ++j)
    symbolic.row_at[next_position[front_of[last_column[j]]]++] = ordering.vertex[j];
  symbolic.column_at = symbolic.row_at;
  if (!column_of_row.empty())
    for (index_t& column : symbolic.column_at) column = column_of_row[column];

  count_costs(symbolic);
  form_tasks(symbolic);
  return symbolic;
}

}  // namespace spargo::detail
