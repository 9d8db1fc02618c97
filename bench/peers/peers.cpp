#include "bench.hpp"

namespace bench {
namespace {

template <class AnyTask>
void add_petsc_if_built([[maybe_unused]] Session& session, [[maybe_unused]] const AnyTask& task,
                        [[maybe_unused]] Contenders& contenders) {
#ifdef SPARGO_HAS_PETSC
  add_petsc(task, contenders);
#else
  session.missing.insert("PETSc (petsc-dev)");
#endif
}

template <class AnyTask>
void add_cpu_peers([[maybe_unused]] Session& session, [[maybe_unused]] const AnyTask& task,
                   [[maybe_unused]] Contenders& contenders) {
#ifdef SPARGO_HAS_EIGEN
  add_eigen(task, contenders);
#else
  session.missing.insert("Eigen (libeigen3-dev)");
#endif
#ifdef SPARGO_HAS_VIENNACL
  add_viennacl(task, contenders);
#else
  session.missing.insert("ViennaCL (libviennacl-dev)");
#endif
  add_petsc_if_built(session, task, contenders);
}

template <class AnyTask>
void add_cuda_peers(Session& session, [[maybe_unused]] const AnyTask& task,
                    [[maybe_unused]] Contenders& contenders) {
#ifdef SPARGO_HAS_CUSPARSE
  const std::string& name = session.device.name();
  const int device = std::stoi(name.substr(name.find(':') + 1));
  if constexpr (std::is_same_v<AnyTask, VectorTask>) {
    add_cublas(task, device, contenders);
  } else if (task.job == Job::multigrid) {
    session.missing.insert("AmgX (it has no system package)");
  } else if (task.has_triangles()) {
    add_cusparse_triangular(task, device, contenders);
  } else if (task.job != Job::product) {
    add_cusparse_matrix_products(task, device, contenders);
  } else {
    add_cusparse(task, device, contenders);
    session.missing.insert("cusparseSpMVOp (not in CUDA 13.0; this benchmark never calls it)");
  }
#else
  session.missing.insert("cuSPARSE and cuBLAS (the CUDA toolkit, 12.4 or later)");
#endif
}

template <class AnyTask>
void add_all(Session& session, const AnyTask& task, Contenders& contenders) {
  if (!session.with_peers) return;
  if (!session.gpu) return add_cpu_peers(session, task, contenders);
  if (session.device.name().starts_with("cuda")) return add_cuda_peers(session, task, contenders);
  for (const spargo::DeviceInfo& info : spargo::devices())
    if (info.available && info.name.starts_with("cuda") && info.description == session.device.description())
      return contenders.push_back(ours(spargo::Device(info.name), task, "spargo on CUDA"));
  session.missing.insert("spargo on CUDA (on the same card)");
}

}  // namespace

Contenders contenders_on_ranks([[maybe_unused]] Session& session, [[maybe_unused]] const Task& task) {
  Contenders contenders;
#ifdef SPARGO_MPIEXEC
  contenders.push_back(ours_on_ranks(task));
  contenders.push_back(ours(session.device, task, "spargo on threads"));
  if (session.with_peers) add_petsc_if_built(session, task, contenders);
#endif
  if (contenders.empty() || session.gpu) throw std::runtime_error("this suite needs MPI, and --device cpu");
  return contenders;
}

void add_peers(Session& session, const Task& task, Contenders& contenders) {
  add_all(session, task, contenders);
}
void add_peers(Session& session, const VectorTask& task, Contenders& contenders) {
  add_all(session, task, contenders);
}

}  // namespace bench
