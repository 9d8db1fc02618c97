// PETSc uses cores as MPI ranks, so each of its turns is a run of spargo-bench-petsc with a rank for each
// of our threads. Ranks that stayed alive between turns would spin on the cores that the others need.

#include "bench.hpp"
#include "core/threads.hpp"

#include <fstream>

namespace bench {

#ifdef SPARGO_MPIEXEC
namespace {

class PetscPeer final : public Contender {
 public:
  explicit PetscPeer(const Task& task) : Contender("PETSc"), rows_(task.rows), iterations_(task.iterations) {
    const auto save = [&](const char* name, const auto& values) {
      std::ofstream(folder_ / name, std::ios::binary)
          .write(reinterpret_cast<const char*>(values.data()),
                 static_cast<std::streamsize>(values.size() * sizeof values[0]));
    };
    save("offsets", task.offsets);
    save("columns", task.columns);
    save("values", task.values);
    save("vector", task.vector);
    save("result", task.vector);
  }

  double time(int repeats) override {
    const auto ranks = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "spargo-bench-petsc";
    return std::stod(
        output_of({"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMP_NUM_THREADS=1",
                   "OPENBLAS_NUM_THREADS=1", SPARGO_MPIEXEC, "--use-hwthread-cpus", "-n",
                   std::to_string(spargo::detail::thread_count()), ranks, folder_ / "", std::to_string(rows_),
                   std::to_string(iterations_), std::to_string(repeats)}));
  }

  std::vector<double> result() override {
    std::vector<double> values(rows_);
    std::ifstream(folder_ / "result", std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(values.size() * sizeof(double)));
    return values;
  }

 private:
  TemporaryFolder folder_;
  int rows_, iterations_;
};

}  // namespace

void add_petsc(const Task& task, Contenders& contenders) {
  contenders.push_back(std::make_unique<PetscPeer>(task));
}
#else
void add_petsc(const Task&, Contenders&) {}
#endif

}  // namespace bench
