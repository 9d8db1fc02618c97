// Rows in level order would scatter every access to b and x. So the unit here is a run of neighbouring rows,
// and it is the runs that get levels. The runs of one level are shared among the threads, and a thread
// takes rows from a few of them in turn, so that it need not wait for each division.

#include "device/cpu/simd.hpp"
#include "expression/panel_row.hpp"
#include "kernels/launch.hpp"
#include "sparse/triangular/schedule.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

using namespace dialect;

constexpr int longest_run = 128;
constexpr offset_t least_task_work = 2048, least_saved_work = 32768;

/// Rows are counted here in the order of a serial solve.
struct Run {
  index_t first, size;
  int level = 0;
  offset_t work = 0;
};

struct Task {
  index_t place;
  offset_t entry;
};

/// Cuts where the level falls steeply, as at the end of a grid line, since a run across that would chain the
/// lines together. Where it falls all the time, only the length counts.
std::vector<Run> cut_into_runs(const Dependencies& of, const int* level) {
  const auto level_at = [&](index_t turn) { return level[of.upper ? of.rows - 1 - turn : turn]; };
  const auto falls = [&](index_t turn) { return turn > 0 && level_at(turn) + 16 < level_at(turn - 1); };
  offset_t falls_seen = 0;
  for (index_t turn = 0; turn < of.rows; ++turn) falls_seen += falls(turn);
  const bool cut_at_falls = falls_seen * 16 <= of.rows;
  std::vector<Run> runs;
  for (index_t turn = 0; turn < of.rows; ++turn) {
    if (runs.empty() || runs.back().size == longest_run || (cut_at_falls && falls(turn)))
      runs.push_back({turn, 0});
    ++runs.back().size;
  }
  return runs;
}

void sort_by_level(const Dependencies& of, std::vector<Run>& runs) {
  std::vector<int> level(of.rows);  // Of each row's run, and 0 until that is known.
  for (Run& run : runs) {
    const index_t low = of.upper ? of.rows - run.first - run.size : run.first;
    for (index_t row = low; row < low + run.size; ++row) {
      for (const index_t other : std::span(of.column.data() + of.first.data()[row], of.length.data()[row]))
        run.level = std::max(run.level, level[other]);
      run.work += 2 + of.length.data()[row];
    }
    std::fill_n(level.begin() + low, run.size, ++run.level);
  }
  std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.level < b.level; });
}

template <class V>
struct Sweep {
  const index_t *order, *from;
  const int* length;
  const V *value, *diagonal, *b;
  V* x;
  offset_t b_step, x_step;
};

/// For that many neighbouring columns. Gives the entry after its last. Long rows have four sums, so that none
/// waits for the step before.
template <class V, bool long_rows, int columns>
offset_t solve_places(Sweep<V> sweep, index_t first, index_t last, offset_t k) {
  constexpr int ahead = 256;
  using Row = PanelRow<V, columns>;

  const auto take = [&](offset_t entry, Row& sum) {
    sum.add_product(negate(sweep.value[entry]), sweep.x + sweep.from[entry] * sweep.x_step);
  };
  for (index_t place = first; place < last; ++place) {
    const index_t row = sweep.order[place];
    const offset_t end = k + sweep.length[place];
    Row sum;
    sum.load(sweep.b + row * sweep.b_step);
    if constexpr (long_rows) {
      Row more[3];
      for (; end - k > 4; k += 4) {
        __builtin_prefetch(sweep.value + k + ahead);
        __builtin_prefetch(sweep.from + k + ahead);
        take(k, sum);
#pragma GCC unroll 3
        for (int j = 0; j < 3; ++j) take(k + 1 + j, more[j]);
      }
      (sum += more[0]) += (more[1] += more[2]);
    }
    __builtin_prefetch(sweep.value + k + ahead);
    __builtin_prefetch(sweep.from + k + ahead);
    for (; k < end; ++k) take(k, sum);
    if (sweep.diagonal) sum.divide_by(sweep.diagonal[place]);
    sum.store(sweep.x + row * sweep.x_step);
  }
  return k;
}

class HostSchedule final : public Schedule {
 public:
  HostSchedule(const Dependencies& dependencies, const Levels& levels)
      : of_(dependencies),
        levels_(levels.count),
        order_(of_.queue(), of_.rows),
        length_(of_.queue(), of_.rows) {
    std::vector<Run> runs = cut_into_runs(of_, levels.of_row.data());
    sort_by_level(of_, runs);
    offset_t all_work = 0, saved_work = 0;
    bool was_shared = true;
    for (auto first = runs.begin(), last = first; first != runs.end(); first = last) {
      offset_t work = 0;
      for (; last != runs.end() && last->level == first->level; ++last) work += last->work;
      const auto parts =
          std::clamp<offset_t>(std::min(work / least_task_work, last - first), 1, thread_count());
      const int before = static_cast<int>(tasks_.size());
      for (offset_t part = 0, given = 0; part < parts; ++part) {
        auto end = first;
        for (; end != last && (given + end->work / 2) * parts < work * (part + 1); ++end) given += end->work;
        if (parts > 1 || was_shared) {
          tasks_.push_back(end_);
          after_.push_back(before);
        }
        while (first != end) {
          // Long rows have enough work of their own to overlap.
          const offset_t together = std::min<offset_t>(first->work <= 8 * first->size ? 4 : 1, end - first);
          place({first, first + together});
          first += together;
        }
      }
      was_shared = parts > 1;
      all_work += work;
      saved_work += work - work / parts - (was_shared ? least_task_work / 4 : 0);
    }
    tasks_.push_back(end_);
    threads_pay_ = saved_work > least_saved_work + all_work / 8;
  }

  int levels() const override { return levels_; }

  PackedTriangle pack(const Array& values, const Array& diagonal) const override {
    const Array packed = make_array(of_.queue(), values.type, end_.entry);
    with_type(values.type, [&]<class V>() { rearrange(buffer_of<V>(values), buffer_of<V>(packed)); });
    return {packed,
            diagonal.memory ? evaluated(of_.queue(), at_positions(diagonal, as_array(order_))) : Array{}};
  }

  Step bind(Program&, const PackedTriangle& triangle, const Block& b, const Block& x) const override {
    const Buffer<index_t>& from = from_.get([&] {
      Buffer<index_t> columns(of_.queue(), end_.entry);
      rearrange(of_.column, columns);
      return columns;
    });
    return with_type(x.values.type, [&]<class V>() -> Step {
      const auto data = [](const Array& array) {
        return array.memory ? reinterpret_cast<V*>(host_address(array)) : nullptr;
      };
      const Sweep<V> sweep{order_.data(),
                           from.data(),
                           length_.data(),
                           data(triangle.values),
                           data(triangle.diagonal),
                           data(b.values),
                           data(x.values),
                           row_step(b),
                           row_step(x)};
      // Columns that lie side by side share SIMD lanes.
      const offset_t b_pitch = column_step(b), x_pitch = column_step(x);
      const int lanes =
          b_pitch == 1 && x_pitch == 1 ? static_cast<int>(std::gcd(x.cols, most_host_columns)) : 1;
      const auto solve = with_columns(lanes, [&]<int known>() {
        return has_long_rows() ? vectorised<&solve_places<V, true, known>>()
                               : vectorised<&solve_places<V, false, known>>();
      });
      return [=, this, columns = x.cols](Queue&) {
        // A piece of the matrix stays in the cache for all columns.
        const offset_t piece = columns > lanes ? 128 : largest_index;
        in_order([&](const Task& task, index_t last) {
          offset_t entry = task.entry, next = entry;
          for (index_t first = task.place, end = first; first < last; first = end, entry = next) {
            end = static_cast<index_t>(std::min<offset_t>(first + piece, last));
            Sweep<V> one = sweep;
            for (offset_t column = 0; column < columns; column += lanes) {
              one.b = sweep.b + column * b_pitch;
              one.x = sweep.x + column * x_pitch;
              next = solve(one, first, end, entry);
            }
          }
        });
      };
    });
  }

  void run(const RowTask& work) const override {
    in_order([&](const Task& task, index_t last) {
      for (index_t place = task.place; place < last; ++place)
        work.on_host(order_.data()[place], of_.row_start.data(), of_.column.data(), of_.length.data());
    });
  }

 private:
  bool has_long_rows() const { return end_.entry > offset_t{10} * of_.rows; }

  /// Gives the next places to a row of each run in turn.
  void place(std::span<const Run> runs) {
    for (index_t k = 0, placed = 1; placed > 0; ++k) {
      placed = 0;
      for (const Run& run : runs) {
        if (k >= run.size) continue;
        const index_t row = of_.upper ? of_.rows - 1 - run.first - k : run.first + k;
        order_.data()[end_.place] = row;
        end_.entry += length_.data()[end_.place++] = of_.length.data()[row];
        ++placed;
      }
    }
  }

  /// A row's nearest neighbour comes last, since that is the one it may have to wait for.
  template <class T>
  void rearrange(const Buffer<T>& by_row, const Buffer<T>& by_place) const {
    in_order([&](const Task& task, index_t last) {
      T* out = by_place.data() + task.entry;
      for (index_t place = task.place; place < last; ++place) {
        const T* row = by_row.data() + of_.first.data()[order_.data()[place]];
        const int length = length_.data()[place];
        for (int k = 0; k < length; ++k) *out++ = row[of_.upper ? length - 1 - k : k];
      }
    });
  }

  /// Calls body(task, the place after its last) for each task, once those that it follows are done.
  void in_order(const std::function<void(const Task&, index_t)>& body) const {
    const int threads = threads_pay_ ? thread_count() : 1;
    if (threads == 1) return body(tasks_.front(), of_.rows);
    parallel_levels(after_, threads, [&](int k) { body(tasks_[k], tasks_[k + 1].place); });
  }

  Dependencies of_;
  int levels_;
  Buffer<index_t> order_;
  Buffer<int> length_;
  Lazy<Buffer<index_t>> from_;
  std::vector<Task> tasks_;
  std::vector<int> after_;  ///< For each task, how many must be done before it starts.
  Task end_{};
  bool threads_pay_ = false;
};

}  // namespace

std::shared_ptr<const Schedule> schedule_on_host(const Dependencies& dependencies, const Levels& levels) {
  return std::make_shared<HostSchedule>(dependencies, levels);
}

}  // namespace spargo::detail
