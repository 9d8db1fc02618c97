#include "bench.hpp"

namespace bench {
namespace {

void add_cpu_peers(Session& session, [[maybe_unused]] const Task& task, Contenders& contenders) {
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
  const std::size_t before = contenders.size();
  add_petsc(task, contenders);
  if (contenders.size() == before) session.missing.insert("PETSc (petsc-dev)");
}

}  // namespace

void add_peers(Session& session, const Task& task, Contenders& contenders) {
  if (!session.with_peers) return;
  if (!session.gpu) return add_cpu_peers(session, task, contenders);
  const std::string& name = session.device.name();
  if (name.starts_with("cuda")) {
#ifdef SPARGO_HAS_CUSPARSE
    add_cusparse(task, std::stoi(name.substr(name.find(':') + 1)), contenders);
    session.missing.insert("cusparseSpMVOp (not in CUDA 13.0; this benchmark never calls it)");
#else
    session.missing.insert("cuSPARSE and cuBLAS (the CUDA toolkit, 12.4 or later)");
#endif
    return;
  }
  for (const spargo::DeviceInfo& info : spargo::devices())
    if (info.available && info.name.starts_with("cuda") && info.description == session.device.description())
      return contenders.push_back(ours(spargo::Device(info.name), task, "spargo on CUDA"));
  session.missing.insert("spargo on CUDA (on the same card)");
}

}  // namespace bench
