#include "solver/setup.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

constexpr int default_restart = 30, longest_restart = 1000;

/// Hermitian to within rounding, with a diagonal of one sign: all that can be said cheaply of definiteness.
bool may_be_definite(const Matrix& matrix) {
  if (!matrix.packed().is_known_hermitian() && !matrix.nearly_equals_its(Mode::adjoint)) return false;
  const Array diagonal = matrix.diagonal();
  if (diagonal.size == 0) return true;
  const Term sign = where(less(real(element(diagonal, 0)), 0.0), -1.0F, 1.0F);
  return !any(equal(less(0.0, sign * real(diagonal)), 0));
}

std::unique_ptr<Krylov> make_krylov(Method method, const System& system) {
  switch (method) {
    case Method::cg: return make_cg(system);
    case Method::bicgstab: return make_bicgstab(system);
    case Method::jacobi: return make_jacobi_method(system);
    default: return make_gmres(system);
  }
}

}  // namespace

void check_options(const Options& options) {
  for (const auto& [name, value] :
       {std::pair{"rtol", options.rtol.value_or(0)}, std::pair{"atol", options.atol}})
    if (!std::isfinite(value) || value < 0)
      fail("{} must be a finite number, 0 or more, and is {}", name, value);
  if (options.max_iters.value_or(0) < 0) fail("max_iters must be 0 or more, and is {}", *options.max_iters);
  if (const int restart = options.restart.value_or(1); restart < 1 || restart > longest_restart)
    fail("restart must be from 1 to {}, and is {}", longest_restart, restart);
  if (const double omega = options.omega.value_or(1); !(omega > 0 && omega < 2))
    fail("omega must be above 0 and below 2, and is {}", omega);
  if (options.omega && options.method != Method::jacobi)
    fail("omega is for method jacobi, and the method is {}", to_string(options.method));
  if (options.method == Method::jacobi && options.precond != Precond::automatic &&
      options.precond != Precond::jacobi)
    fail("method jacobi divides by the diagonal, so it cannot take precond {}", to_string(options.precond));
}

Setup::Setup(OperatorPtr matrix, const Options& options, const OperatorPtr& kept, Precond kept_as)
    : matrix_(std::move(matrix)), options_(options), method_(options.method), precond_(options.precond) {
  const Stopwatch watch;
  check_options(options);
  if (matrix_->rows() != matrix_->cols())
    fail("the matrix is {} x {}, and only a square one can be solved", matrix_->rows(), matrix_->cols());
  const auto* sparse = dynamic_cast<const Matrix*>(matrix_.get());
  if (sparse) {
    sparse->check_finite();
    sparse->packed();
  }

  if (method_ == Method::jacobi) {
    if (!sparse || kept_as == Precond::custom)
      fail("method jacobi needs a sparse matrix, and takes no preconditioner");
    precond_ = Precond::jacobi;
  }

  if (kept) {
    precond_ = kept_as;
    preconditioner_ = {kept};
  } else if (precond_ == Precond::custom) {
    fail("precond custom needs a preconditioner as the Solver's second argument");
  } else if (precond_ != Precond::none && sparse) {
    preconditioner_ = jacobi(*sparse);
    precond_ = preconditioner_.op || precond_ == Precond::jacobi ? Precond::jacobi : Precond::none;
  } else if (precond_ == Precond::jacobi) {
    fail("precond jacobi needs a sparse matrix, and this operator has no stored entries");
  } else {
    precond_ = Precond::none;
  }
  if (precond_ == Precond::none) preconditioner_ = identity(*matrix_);

  if (method_ == Method::automatic)
    method_ = sparse && precond_ != Precond::custom && may_be_definite(*sparse) ? Method::cg : Method::gmres;
  seconds_ = watch.seconds();
  log(Level::info, "set up {} with precond {} for {} unknowns", to_string(method_), to_string(precond_),
      matrix_->rows());
}

Setup::Lease Setup::lease(Method method, Mode mode, const QueuePtr& queue) const {
  std::unique_lock lock(mutex_);
  auto found = std::find_if(workspaces_.begin(), workspaces_.end(), [&](const Workspace& workspace) {
    return !workspace.busy && workspace.method == method && workspace.mode == mode &&
           workspace.queue == queue.get();
  });
  if (found == workspaces_.end()) {
    lock.unlock();
    auto made = make_krylov(method, {{matrix_, mode},
                                     {preconditioner_.op, mode},
                                     queue,
                                     options_.restart.value_or(default_restart),
                                     options_.omega.value_or(1)});
    lock.lock();
    found = workspaces_.insert(workspaces_.end(), {method, mode, queue.get(), std::move(made), false});
  }
  found->busy = true;
  return {found->krylov.get(), [this, found](Krylov*) {
            const std::lock_guard returning(mutex_);
            found->busy = false;
          }};
}

}  // namespace spargo::detail
