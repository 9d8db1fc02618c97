#include "api/cache.hpp"

#include "api/conversions.hpp"
#include "device/disk_cache.hpp"
#include "solver/registry.hpp"
#include "solver/solver.hpp"

namespace spargo::api {
namespace {

/// A few iterations of each method, which use all the kernels that more would.
void solve_briefly(const detail::MatrixPtr& matrix) {
  const auto solve = [&](const Options& options) {
    const auto column = [&](double value) {
      return as_block(constant_array(matrix->queue(), matrix->type(), matrix->rows(), value));
    };
    checked_solve(*set_up(matrix, options, nullptr), Mode::plain, column(1), column(0));
  };
  constexpr int past_a_restart = 31;
  solve({.max_iters = past_a_restart});
  for (const Method method : detail::registered_methods()) {
    const detail::MethodKind kind = detail::kind_of(method);
    if (kind.factorisation) continue;
    solve({.method = method, .max_iters = past_a_restart});
    if (!kind.only_precond) solve({.method = method, .precond = Precond::ilu0, .max_iters = 2});
  }
  if (matrix->rows() > 10000) solve({.precond = Precond::amg, .max_iters = 2});
}

}  // namespace

CacheUse cache_use() {
  CacheUse use{.folder = detail::cache_folder().string()};
  for (const auto& file : cached_files(detail::Cached::kernel)) {
    ++use.kernels;
    use.bytes += std::filesystem::file_size(file);
  }
  return use;
}

void clear_cache() {
  for (const auto& file : cached_files(detail::Cached::kernel)) std::filesystem::remove(file);
}

bool compiles_kernels(const Device& device) { return !Access::queue(device)->context().is_host(); }

void warm_cache(const Device& device, Precision precision, std::vector<std::string> matrices) {
  if (detail::cache_folder().empty()) fail("there is nothing to warm: the cache is off");
  if (matrices.empty() && compiles_kernels(device))
    matrices = {"gallery:poisson2d:100", "gallery:poisson3d:20", "gallery:poisson3d:70",
                "gallery:convdiff3d:20", "gallery:cloud:20"};
  for (const std::string& source : matrices) {
    const Operator matrix = Operator::read(source);
    solve_briefly(
        sent_to(*matrix_in(matrix), Access::queue(device), value_type(precision, is_complex(matrix.type()))));
  }
  if (compiles_kernels(device) && cached_files(detail::Cached::kernel).empty())
    fail("cannot write to {}; name another folder in SPARGO_CACHE", detail::cache_folder().string());
}

}  // namespace spargo::api
