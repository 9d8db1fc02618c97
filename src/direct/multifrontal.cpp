// The numeric factorisation: each front is assembled, partly factored, and copied to the factors, and its
// contribution block waits for its parent.

#include "core/stopwatch.hpp"
#include "direct/front_assembly.hpp"
#include "direct/front_elimination.hpp"
#include "direct/frontal_factors.hpp"

namespace spargo::detail {
namespace {

std::size_t chunk_bytes_for(double factor_bytes, int threads) {
  const double wanted =
      std::clamp(factor_bytes / (threads == 1 ? 2 : 4 * threads), 4096.0, double{largest_chunk_bytes});
  return std::bit_floor(static_cast<std::size_t>(wanted));
}

template <class T>
class Multifrontal {
 public:
  Multifrontal(FrontalFactors<T>& factors, std::span<const T> values, const PivotPolicy& policy,
               const FactorProgress& progress)
      : factors_(factors),
        symbolic_(*factors.symbolic),
        policy_(policy),
        progress_(progress),
        team_(threads_for(static_cast<offset_t>(
                  std::min(symbolic_.factor_entries + symbolic_.operations / 30, 1e15) / 10)),
              [this] { report_progress(); }),
        left_by_task_(symbolic_.parent_task.size()),
        rows_in_subtree_(symbolic_.fronts()) {
    const index_t rows = symbolic_.rows();
    const std::size_t chunk_bytes = chunk_bytes_for(symbolic_.factor_entries * sizeof(T), team_.threads());
    workers_.reserve(team_.threads());
    for (int worker = 0; worker < team_.threads(); ++worker) {
      factors.memory.emplace_back(chunk_bytes);
      const auto after_panel = [this, worker](double operations) { count_work(operations, worker); };
      workers_.push_back({FrontMemory(std::max<std::size_t>(chunk_bytes, 1 << 16)),
                          {team_, symbolic_, values, factors.is_hermitian},
                          {team_, after_panel}});
    }
    factors.first_pivot.resize(symbolic_.fronts() + 1);
    factors.order.resize(symbolic_.fronts());
    factors.pivot.resize(rows);
    factors.diagonal.resize(rows);
    if (factors.kind == Factor::ldl) factors.below_diagonal.resize(rows);
    for (int side = 0; side < symbolic_.sides; ++side) {
      factors.triangles[side].column.resize(rows);
      labels_[side].resize(symbolic_.fronts());
    }
  }

  void run() {
    team_.run_upwards(symbolic_.parent_task, [&](index_t task, int worker) { run_task(task, worker); });
    for (const Worker& worker : workers_) factors_.has_forced_pivots |= worker.has_forced_pivots;
    workers_.clear();
    if (failed_position_ != no_failure) throw NotPositiveDefinite{symbolic_.row_at[failed_position_]};
    renumber_by_position(factors_, labels_, team_);
  }

 private:
  static constexpr index_t no_failure = largest_index;

  struct alignas(cache_line_bytes) Worker {
    FrontMemory memory;
    FrontAssembly<T> assembly;
    FrontElimination<T> elimination;
    std::vector<Front<T>> waiting = {}, children = {};
    double uncounted_operations = 0;
    bool has_forced_pivots = false;
  };

  void run_task(index_t task, int number) {
    Worker& worker = workers_[number];
    for (const index_t front : symbolic_.tasks[task]) {
      // Fronts before a failure go on, so the one that is reported is the first, with any number of threads.
      if (symbolic_.first_pivot[front] > failed_position_) return worker.waiting.clear();
      take_children(front, worker);
      Front<T> own = worker.assembly.assembled(front, worker.children, worker.memory);
      for (Front<T>& child : worker.children) child.release(worker.memory);
      worker.children.clear();
      if (!eliminate(front, own, worker)) return worker.waiting.clear();
      store(front, own, worker, factors_.memory[number]);
      if (own.order() < 256)
        count_work(symbolic_.sides * operations_of_front(own.eliminated, own.order()), number);

      const index_t parent = symbolic_.parent[front];
      if (parent < 0) {
        own.release(worker.memory);
      } else if (symbolic_.task_of_front[parent] == task) {
        worker.waiting.push_back(std::move(own));
      } else {
        left_by_task_[task].emplace(std::move(own));
      }
    }
  }

  /// Those of the same task are the latest that wait.
  void take_children(index_t front, Worker& worker) {
    const index_t task = symbolic_.task_of_front[front];
    const auto is_own = [&](index_t child) { return symbolic_.task_of_front[child] == task; };
    const auto first_own = worker.waiting.end() - std::ranges::count_if(symbolic_.children[front], is_own);
    auto next_own = first_own;
    rows_in_subtree_[front] = symbolic_.pivots(front);
    for (const index_t child : symbolic_.children[front]) {
      worker.children.push_back(
          std::move(is_own(child) ? *next_own++ : left_by_task_[symbolic_.task_of_front[child]].value()));
      rows_in_subtree_[front] += rows_in_subtree_[child];
    }
    worker.waiting.erase(first_own, worker.waiting.end());
  }

  bool eliminate(index_t number, Front<T>& front, Worker& worker) {
    const double zero_level = policy_.zero_level(rows_in_subtree_[number]);
    const PivotRule rule{factors_.kind, factors_.is_hermitian, policy_.threshold, zero_level};
    const int allowance = policy_.delays_freely ? front.order() : std::max(100, symbolic_.order(number) / 2);
    worker.has_forced_pivots |=
        worker.elimination.eliminate(front, rule, symbolic_.parent[number] < 0 ? 0 : allowance);
    if (factors_.kind != Factor::cholesky || front.eliminated == front.fully_summed()) return true;
    const index_t position = front.labels(lower_side)[front.eliminated];
    for (index_t seen = failed_position_;
         position < seen && !failed_position_.compare_exchange_weak(seen, position);) {
    }
    return false;
  }

  /// Until all fronts are done, the final positions are not known, so a pivot is filed under its row's label.
  void store(index_t number, Front<T>& front, Worker& worker, Arena& memory) {
    const int order = front.order(), count = front.eliminated;
    factors_.first_pivot[number + 1] = count;
    factors_.order[number] = order;
    for (int side = 0; side < front.sides(); ++side) {
      labels_[side][number] = memory.take<index_t>(order);
      std::copy_n(front.labels(side), order, labels_[side][number]);
    }

    const int turn = order < 256 ? order : columns_in_turn;
    for (int stage = 0, stage_end = 0; stage < count; stage = stage_end) {
      stage_end = std::min(stage + columns_in_stage(team_.threads()), count);
      for (int side = 0; side < front.sides(); ++side)
        for (int j = stage; j < stage_end; ++j)
          factors_.triangles[side].column[front.labels(lower_side)[j]] =
              memory.take<T>(order - j - 1) - (j + 1);
      team_.for_each(divide_up(stage_end - stage, turn), [&](offset_t number_of_turn) {
        const int first = stage + static_cast<int>(number_of_turn) * turn;
        for (int j = first; j < std::min(first + turn, stage_end); ++j)
          store_column(front, j, worker.elimination.pivots()[j]);
      });
      front.release_before(stage_end, worker.memory);
    }
  }

  void store_column(const Front<T>& front, int j, Pivot pivot) {
    const index_t label = front.labels(lower_side)[j];
    const T* const lower = front.columns(lower_side)[j];
    T* const l = factors_.triangles[lower_side].column[label];
    std::copy(lower + j + 1, lower + front.order(), l + j + 1);
    factors_.pivot[label] = pivot;
    factors_.diagonal[label] = lower[j];
    if (factors_.kind == Factor::ldl)
      factors_.below_diagonal[label] = pivot == Pivot::first_of_two ? std::exchange(l[j + 1], T(0)) : T(0);
    if (front.sides() == 1) return;
    const T* const upper = front.columns(upper_side)[j];
    T* const u = factors_.triangles[upper_side].column[label];
    const T scale = reciprocal_or_zero(lower[j]);
    for (int i = j + 1, order = front.order(); i < order; ++i) u[i] = times(upper[i], scale);
  }

  void count_work(double operations, int worker) {
    double& uncounted = workers_[worker].uncounted_operations;
    uncounted += operations + 1e4;
    if (uncounted < 1e7) return;
    operations_done_ += std::exchange(uncounted, 0);
    team_.check_in(worker);
  }

  void report_progress() {
    if (!progress_ || since_report_.seconds() < 0.05) return;
    since_report_ = {};
    progress_(std::min(operations_done_ / (symbolic_.operations + 1e4 * symbolic_.fronts()), 1.0));
  }

  FrontalFactors<T>& factors_;
  const Symbolic& symbolic_;
  PivotPolicy policy_;
  const FactorProgress& progress_;
  TaskTeam team_;
  std::vector<Worker> workers_;
  std::vector<std::optional<Front<T>>> left_by_task_;
  HostVector<index_t> rows_in_subtree_;
  std::array<HostVector<index_t*>, 2> labels_;
  std::atomic<index_t> failed_position_ = no_failure;
  std::atomic<double> operations_done_ = 0;
  Stopwatch since_report_;
};

}  // namespace

template <class T>
FrontalFactors<T> factor_multifrontal(const std::shared_ptr<const Symbolic>& symbolic,
                                      std::span<const T> values, Factor kind, bool is_hermitian,
                                      const PivotPolicy& policy, const FactorProgress& progress) {
  FrontalFactors<T> factors;
  factors.symbolic = symbolic;
  factors.kind = kind;
  factors.is_hermitian = is_hermitian;
  Multifrontal<T>(factors, values, policy, progress).run();
  return factors;
}

#define INSTANTIATE(T)                                                                                       \
  template FrontalFactors<T> factor_multifrontal(const std::shared_ptr<const Symbolic>&, std::span<const T>, \
                                                 Factor, bool, const PivotPolicy&, const FactorProgress&);
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
