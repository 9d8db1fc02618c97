// Contenders that use cores as MPI ranks. Each of their turns is a run of a program with a rank for each of
// our threads: ranks that stayed alive between turns would spin on the cores that the others need.

#include "bench.hpp"
#include "core/threads.hpp"

#include <fmt/core.h>

#include <fstream>

namespace bench {

namespace {

class OnRanks final : public Contender {
 public:
  /// `job` is the number of CG iterations, "vector" and the number of an Operation, or a preconditioner's
  /// options.
  OnRanks(std::string name, const char* program, std::int64_t rows, std::string job, std::size_t results)
      : Contender(std::move(name)), program_(program), rows_(rows), job_(std::move(job)), results_(results) {
    save("result", std::vector<double>(results));
  }

  template <class T>
  void save(const char* name, const std::vector<T>& values) {
    std::ofstream(folder_ / name, std::ios::binary)
        .write(reinterpret_cast<const char*>(values.data()),
               static_cast<std::streamsize>(values.size() * sizeof(T)));
  }

  double time(int repeats) override {
    const auto ranks = std::filesystem::read_symlink("/proc/self/exe").parent_path() / program_;
    return std::stod(output_of({"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", SPARGO_MPIEXEC,
                                "--use-hwthread-cpus", "-n", std::to_string(spargo::detail::thread_count()),
                                ranks, folder_ / "", std::to_string(rows_), job_, std::to_string(repeats)}));
  }

  std::vector<double> result() override {
    std::vector<double> values(results_);
    std::ifstream(folder_ / "result", std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(values.size() * sizeof(double)));
    return values;
  }

 private:
  TemporaryFolder folder_;
  const char* program_;
  std::int64_t rows_;
  std::string job_;
  std::size_t results_;
};

std::unique_ptr<Contender> on_ranks(const std::string& name, const char* program, const Task& task,
                                    const std::string& job) {
  auto contender = std::make_unique<OnRanks>(name, program, task.rows, job, task.rows);
  contender->save("offsets", task.offsets);
  contender->save("columns", task.columns);
  contender->save("values", task.values);
  contender->save("vector", task.vector);
  return contender;
}

}  // namespace

std::unique_ptr<Contender> ours_on_ranks(const Task& task) {
  return on_ranks("spargo on ranks", "spargo-bench-ranks", task, std::to_string(task.iterations));
}

void add_petsc(const Task& task, Contenders& contenders) {
  const auto add = [&](const std::string& name, const std::string& job) {
    contenders.push_back(on_ranks(name, "spargo-bench-petsc", task, job));
  };
  if (task.job == Job::product) add("PETSc", std::to_string(task.iterations));
  if (task.job != Job::multigrid) return;
  // What hypre's manual advises for large problems, without and with a level of aggressive coarsening.
  const std::string tuned =
      "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
      "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_no_CF -pc_hypre_boomeramg_relax_type_down "
      "l1-Gauss-Seidel -pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel";
  add("BoomerAMG", "-pc_type hypre");
  add("BoomerAMG, tuned", tuned);
  add("BoomerAMG, aggressive", tuned + " -pc_hypre_boomeramg_agg_nl 1");
}

void add_petsc(const VectorTask& task, Contenders& contenders) {
  if (task.operation == Operation::rotate || task.operation == Operation::product) return;
  auto peer = std::make_unique<OnRanks>("PETSc", "spargo-bench-petsc", task.x.size(),
                                        fmt::format("vector {}", static_cast<int>(task.operation)),
                                        task.reduces() ? 1 : task.x.size());
  peer->save("x", task.x);
  peer->save("y", task.y);
  peer->save("z", task.z);
  contenders.push_back(std::move(peer));
}

}  // namespace bench
