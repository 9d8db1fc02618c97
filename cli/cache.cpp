#include <spargo/solver.hpp>

#include "commands.hpp"
#include "core/error.hpp"
#include "device/disk_cache.hpp"
#include "io/formats.hpp"
#include "json.hpp"

namespace spargo::cli {
namespace {

using detail::Access, detail::Cached;

/// A few iterations of each method, which use all the kernels that more would.
template <class T>
void solve_briefly(const Device& device, const detail::Matrix& matrix) {
  const auto A = Access::make<SparseMatrix<T>>(sent_to(matrix, Access::queue(device), detail::type_of<T>));
  const DenseMatrix<T> b(device, A.rows(), 1, T(1));
  for (const Method method :
       {Method::automatic, Method::cg, Method::bicgstab, Method::gmres, Method::minres, Method::jacobi}) {
    DenseMatrix<T> x(device, A.rows(), 1);
    Solver<T>(A, {.method = method, .max_iters = 31}).solve(b, x);
    if (method != Method::automatic && method != Method::jacobi)
      Solver<T>(A, {.method = method, .precond = Precond::ilu0, .max_iters = 2}).solve(b, x);
  }
  DenseMatrix<T> x(device, A.rows(), 1);
  if (A.rows() > 10000) Solver<T>(A, {.precond = Precond::amg, .max_iters = 2}).solve(b, x);
}

}  // namespace

void show_cache(bool json) {
  const std::string folder = detail::cache_folder().string();
  const auto kernels = detail::cached_files(Cached::kernel);
  std::uintmax_t bytes = 0;
  for (const auto& file : kernels) bytes += std::filesystem::file_size(file);
  if (json)
    return print(
        {{"folder", folder.empty() ? Json() : Json(folder)}, {"kernels", kernels.size()}, {"bytes", bytes}});
  std::cout << (folder.empty() ? "the cache is off\n"
                               : fmt::format("{}: {} kernels, {:.1f} MB\n", folder, kernels.size(),
                                             static_cast<double>(bytes) / 1e6));
}

void clear_cache() {
  for (const auto& file : detail::cached_files(Cached::kernel)) std::filesystem::remove(file);
}

void warm_cache(const std::string& name, const std::string& precision, std::vector<std::string> matrices) {
  const Device device(name);
  if (detail::cache_folder().empty()) detail::fail("there is nothing to warm: the cache is off");
  const bool compiles = !Access::queue(device)->context().is_host();
  if (!compiles) std::cerr << "the CPU needs no compiled kernels\n";
  if (matrices.empty() && compiles)
    matrices = {"gallery:poisson2d:100", "gallery:poisson3d:20", "gallery:poisson3d:70",
                "gallery:convdiff3d:20", "gallery:cloud:20"};
  const bool single = precision == "single";
  for (const std::string& path : matrices) {
    const auto matrix = detail::load_problem(path, {}).matrix;
    if (is_complex(matrix->type())) {
      (single ? solve_briefly<std::complex<float>> : solve_briefly<std::complex<double>>)(device, *matrix);
    } else {
      (single ? solve_briefly<float> : solve_briefly<double>)(device, *matrix);
    }
  }
  if (compiles && detail::cached_files(Cached::kernel).empty())
    detail::fail("cannot write to {}; name another folder in SPARGO_CACHE", detail::cache_folder().string());
}

}  // namespace spargo::cli
