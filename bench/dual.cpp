#include "bench.hpp"
#include "peers/dual_kernels.hpp"

#include <fmt/core.h>

namespace bench {
namespace {

using namespace spargo;

void fill(DualVectorView<double>&& array, DualNumbers numbers) {
  const Vector<std::int64_t> k =
      offsets_from_sizes(array.device(), Vector<int>(array.device(), array.size() - 1, 1));
  const auto reduced = [](const auto& n) { return n - n / DualNumbers::prime * DualNumbers::prime; };
  for (int c = 0; c <= array.tangents(); ++c) {
    const Vector<std::int64_t> root = reduced((k + numbers.offset) * DualNumbers::multiplier(c));
    (c == 0 ? array.value() : array.tangent(c - 1)) = cast<double>(reduced(root * root)) / DualNumbers::prime;
  }
}

std::vector<double> reference_result(const DualTask& task) {
  return task.sampled([&](int c, std::int64_t i) {
    double sum = 0;
    for (std::int64_t n = 0; n < (task.offsets ? task.offsets[i + 1] - task.offsets[i] : task.cols); ++n) {
      const std::int64_t k = task.offsets   ? task.offsets[i] + n
                             : task.by_rows ? i * task.cols + n
                                            : n * task.rows + i;
      const std::int64_t j = task.offsets ? task.columns[k] : n;
      sum += numbers_of_a(c, k) * numbers_of_x(0, j) + (c > 0 ? numbers_of_a(0, k) * numbers_of_x(c, j) : 0);
    }
    return sum;
  });
}

template <class Matrix>
class Ours final : public Contender {
 public:
  Ours(const DualTask& task, const Matrix& A, const DualVector<double>& x, bool values_only)
      : Contender(values_only ? "values only" : "spargo"),
        task_(task),
        A_(A),
        x_(x),
        y_(A * x),
        values_only_(values_only) {
    y_.value() = 0.0;
  }

  std::vector<double> result() override { return sampled(task_, y_); }

 private:
  void run() override {
    if (values_only_) {
      y_.value() = A_.value() * x_.value();
    } else {
      y_ = A_ * x_;
    }
  }
  void wait() override { y_.device().synchronize(); }

  const DualTask& task_;
  const Matrix& A_;
  const DualVector<double>& x_;
  DualVector<double> y_;
  bool values_only_;
};

class Suite {
 public:
  explicit Suite(Session& session) : session_(session) {}

  void run_dense(const std::string& set, std::int64_t rows, std::int64_t cols) {
    for (const bool by_rows : {true, false}) {
      const Case which{fmt::format("{} x {}, {}", rows, cols, by_rows ? "rows" : "columns"), set};
      for (const DualTask& task : that_fit({rows, cols, 0, by_rows})) {
        DualDenseMatrix<double> A(session_.device, rows, cols, task.tangents,
                                  by_rows ? Order::row_major : Order::column_major);
        fill(A.entries(), numbers_of_a);
        run(which, task, A, A.entries());
      }
    }
  }

  void run_sparse(const Case& which) {
    const SparseMatrix<double> plain = read_matrix<double>(session_.device, which.source);
    const Csr<double> csr = plain.to_csr();
    for (const DualTask& task :
         that_fit({plain.rows(), plain.cols(), 0, true, csr.row_offsets.data(), csr.columns.data()})) {
      DualVector<double> values(session_.device, task.entries(), task.tangents);
      fill(values.range(0, values.size()), numbers_of_a);
      run(which, task, DualSparseMatrix<double>(plain.pattern(), values), values.range(0, values.size()));
    }
  }

 private:
  /// Up to three copies of the matrix live at once.
  std::vector<DualTask> that_fit(DualTask task) const {
    std::vector<DualTask> tasks;
    for (const int tangents : {1, 8, 32, 64}) {
      task.tangents = tangents;
      if (5 * sizeof(double) * (1 + tangents) * task.entries() <= session_.device.memory().limit)
        tasks.push_back(task);
    }
    return tasks;
  }

  Rivals rivals_for(const DualTask& task, [[maybe_unused]] const DualVectorView<double>& a,
                    [[maybe_unused]] const DualVector<double>& x) {
    Rivals rivals;
    if (session_.with_peers && session_.device.name().starts_with("cuda")) {
#ifdef SPARGO_HAS_CUSPARSE
      add_dual_kernels(task, a, x, rivals);
#else
      session_.missing.insert("hand-written kernels (the CUDA toolkit, 12.4 or later)");
#endif
    } else if (session_.with_peers && !session_.gpu) {
      add_dual_loops(task, rivals);
#ifdef SPARGO_HAS_SACADO
      add_sacado(task, rivals);
#else
      session_.missing.insert("Sacado (libtrilinos-sacado-dev)");
#endif
    }
    return rivals;
  }

  /// Ours takes turns with each rival. Its time is that beside the fastest peer.
  template <class Matrix>
  void run(const Case& which, const DualTask& task, const Matrix& A, const DualVectorView<double>& a) {
    DualVector<double> x(session_.device, task.cols, task.tangents);
    fill(x.range(0, x.size()), numbers_of_x);
    const std::vector<double> wanted = reference_result(task);
    Contenders pair(2);
    pair[0] = std::make_unique<Ours<Matrix>>(task, A, x, false);
    const auto against = [&](std::unique_ptr<Contender> other) {
      pair[1] = std::move(other);
      Result result = contest(
          session_, which, pair, [&](const auto& found) { return relative_difference(found, wanted); },
          1e-12);
      pair[1].reset();
      return result;
    };
    const auto entries = static_cast<double>(task.entries());
    const double operations = (2 + 4 * task.tangents) * entries;

    Result result = against(std::make_unique<Ours<Matrix>>(task, A, x, true));
    result.table = {{"values only", result.peers[0].second, 2 * entries}};
    result.peers.clear();
    for (const Rival& rival : rivals_for(task, a, x)) {
      const Result beside = against(rival.make());
      const auto& timing = beside.peers[0];
      result.table.push_back({timing.first, timing.second, operations});
      if (!rival.is_peer) continue;
      if (std::ranges::all_of(result.peers, [&](const auto& peer) { return timing.second < peer.second; }))
        result.seconds = beside.seconds;
      result.peers.push_back(timing);
    }
    result.table.push_back({"spargo", result.seconds, operations});
    const double bytes = 8.0 * (1 + task.tangents) * (entries + static_cast<double>(task.rows + task.cols)) +
                         (task.offsets ? 4 * entries + 8 * static_cast<double>(task.rows) : 0);
    result.name += fmt::format(", p = {}", task.tangents);
    result.extras = {{"share_of_copy", bytes / result.seconds / bandwidth_}};
    session_.report(result);
    session_.device.trim_memory();
  }

  Session& session_;
  double bandwidth_ = copy_bandwidth(session_.device);
};

}  // namespace

std::vector<double> sampled(const DualTask& task, const DualVector<double>& y) {
  const std::int64_t count = (task.rows - 1) / task.spacing() + 1;
  DualVector<double> few = y.slice(0, count, task.spacing());
  const FlatView<double> flat = few.flat();
  const std::vector<double> numbers = flat.numbers.to_host();
  return task.sampled([&](int c, std::int64_t i) {
    return numbers[i / task.spacing() * flat.entry_stride + c * flat.part_stride];
  });
}

void dual_suite(Session& session) {
  Suite suite(session);
  if (session.runs("large")) suite.run_dense("large", 100'000, 100);
  if (session.runs("large")) suite.run_dense("large", 4096, 4096);
  if (session.runs("small")) suite.run_dense("small", 300, 100);
  for (const Case& which : session.cases) {
    if (which.set != "solve") suite.run_sparse(which);
    if (which.set != "sparse") time_derivatives(session, which);
  }
}

}  // namespace bench
