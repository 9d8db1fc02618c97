#include "solver/setup.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "solver/direct.hpp"

namespace spargo::detail {
namespace {

constexpr int default_restart = 30, refinement_restart = 8;

std::unique_ptr<Krylov> make_krylov(Method method, const System& system) {
  switch (method) {
    case Method::cg: return make_cg(system);
    case Method::bicgstab: return make_bicgstab(system);
    case Method::jacobi: return make_jacobi_method(system);
    case Method::minres: return make_minres(system);
    // The direct solver refines with GMRES (Carson and Higham, 2017), which also copes with old factors.
    default: return make_gmres(system);
  }
}

}  // namespace

Preconditioner does_not_fit(const OutOfMemory& error, const SplitPtr& split) {
  if (split) throw error;
  return {nullptr, fmt::format("It does not fit: {}.", error.what()), Reason::too_large};
}

Setup::Setup(OperatorPtr matrix, Options options, OperatorPtr custom)
    : matrix_(std::move(matrix)),
      options_(std::move(options)),
      custom_(std::move(custom)),
      analyses_(std::make_shared<Analyses>()) {
  check_options(options_);
  if (custom_) options_.precond = Precond::custom;
  if (!custom_ && options_.precond == Precond::custom)
    fail("precond custom needs a preconditioner as the Solver's second argument");
  if (split()) agree_on(options_, split());

  start(nullptr);
}

Setup::Setup(OperatorPtr matrix, const Setup& old, Reuse reuse)
    : matrix_(std::move(matrix)),
      options_(old.options_),
      custom_(old.custom_),
      analyses_(reuse == Reuse::nothing ? std::make_shared<Analyses>() : old.analyses_) {
  start(reuse == Reuse::everything ? &old : nullptr);
}

void Setup::start(const Setup* kept) {
  const Stopwatch watch;
  if (sparse()) {
    sparse()->check_finite();
    sparse()->pack();
  }
  plans_ = kept ? kept->plans_ : plans_for(*matrix_, options_);
  null_space_ = NullSpace(*matrix_, options_);
  built_ = std::vector<Lazy<Preconditioner>>(plans_.size());
  for (std::size_t plan = 0; kept && plan < plans_.size(); ++plan)
    if (const Preconditioner* old = kept->built_[plan].if_made(); old && old->op)
      built_[plan].get([&] { return *old; });
  while (first_plan_ < plans_.size() && !preconditioner(first_plan_).op) ++first_plan_;
  first_plan_ %= plans_.size();
  seconds_ = watch.seconds();
  log(Level::info, "set up {} with precond {} for {} unknowns", to_string(plans_[first_plan_].method),
      to_string(plans_[first_plan_].precond), matrix_->height().total());
}

Preconditioner Setup::build(const Plan& plan) const {
  const auto matrix = std::dynamic_pointer_cast<const Stored>(matrix_);
  switch (plan.precond) {
    case Precond::custom: return {custom_};
    case Precond::jacobi: return jacobi(*matrix, plan.method == Method::minres);
    case Precond::chebyshev: return chebyshev(matrix, options_.chebyshev);
    case Precond::amg: return amg(matrix, options_, *analyses_);
    default: break;
  }
  if (plan.precond == Precond::none && plan.method != Method::direct) return identity(*matrix_);
  return on_each_rank(*matrix, [&](const MatrixPtr& block) { return build_on_block(plan, block); });
}

Preconditioner Setup::build_on_block(const Plan& plan, const MatrixPtr& matrix) const {
  switch (plan.precond) {
    case Precond::block_jacobi: return block_jacobi(*matrix, options_.block_jacobi, *analyses_);
    case Precond::ilu0: return ilu0(matrix, options_.ilu0, *analyses_);
    case Precond::ic0: return ic0(matrix, options_.ic0, *analyses_);
    case Precond::iluk: return iluk(matrix, options_.iluk, *analyses_);
    case Precond::ilut: return ilut(*matrix, options_.ilut, *analyses_);
    case Precond::block_ilu: return block_ilu(matrix, options_.block_ilu, *analyses_);
    default: return direct(*matrix, plan.most_work, *analyses_);
  }
}

const Preconditioner& Setup::preconditioner(std::size_t plan) const {
  const bool is_named = options_.precond != Precond::automatic || options_.method == Method::direct;
  // Where only the method is chosen, all plans share one.
  if (is_named && plans_[0].method != Method::direct) plan = 0;
  return built_[plan].get([&]() -> Preconditioner {
    try {
      Preconditioner built = build(plans_[plan]);
      meet(split());
      return built;
    } catch (const OutOfMemory& error) {
      if (is_named || (plan == 0 && plans_[0].precond != Precond::amg)) throw;
      return does_not_fit(error, split());
    }
  });
}

Setup::Lease Setup::lease(std::size_t plan, Mode mode, const QueuePtr& queue) const {
  std::unique_lock lock(mutex_);
  auto found = std::find_if(workspaces_.begin(), workspaces_.end(), [&](const Workspace& workspace) {
    return !workspace.busy && workspace.plan == plan && workspace.mode == mode &&
           workspace.queue == queue.get();
  });
  if (found == workspaces_.end()) {
    lock.unlock();
    const Method method = plans_[plan].method;
    auto made = make_krylov(method, {.A = {matrix_, mode},
                                     .M = {preconditioner(plan).op, mode},
                                     .queue = queue,
                                     .restart = options_.restart.value_or(
                                         method == Method::direct ? refinement_restart : default_restart),
                                     .omega = options_.omega.value_or(1),
                                     .keeps_trail = options_.history || options_.monitor,
                                     .in_step = bool(options_.monitor)});
    lock.lock();
    found = workspaces_.insert(workspaces_.end(), {plan, mode, queue.get(), std::move(made), false});
  }
  found->busy = true;
  return {found->krylov.get(), [this, found](Krylov*) {
            const std::lock_guard returning(mutex_);
            found->busy = false;
          }};
}

}  // namespace spargo::detail
