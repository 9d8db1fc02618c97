#include "solver/setup.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "solver/direct.hpp"
#include "solver/symmetry.hpp"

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

Setup::Setup(OperatorPtr matrix, Options options, OperatorPtr custom, Rows rows)
    : matrix_(std::move(matrix)), options_(std::move(options)), custom_(std::move(custom)), rows_(rows) {
  check_options(options_);
  if (custom_) options_.precond = Precond::custom;
  if (!custom_ && options_.precond == Precond::custom)
    fail("precond custom needs a preconditioner as the Solver's second argument");
  if (split()) agree_on(options_, split());

  start(nullptr, Reuse::nothing);
}

Setup::Setup(OperatorPtr matrix, const Setup& old, Reuse reuse)
    : matrix_(std::move(matrix)), options_(old.options_), custom_(old.custom_), rows_(old.rows_) {
  start(&old, reuse);
}

void Setup::examine_rows() {
  sparse()->pack();
  if (rows_ == Rows::as_given) return sparse()->check_finite();
  const RowSurvey survey = survey_rows(*sparse());
  row_scales_ = uneven_row_scales(survey);
  // Jacobi's sweeps are the same at any scale of the rows, and a caller may count on their formula.
  if (options_.method != Method::jacobi) elimination_ = Elimination::of(*sparse(), survey);
}

bool Setup::keeps_elimination_of(const Setup& old) {
  if (!elimination_ || !old.elimination_) return !elimination_ && !old.elimination_;
  return elimination_->is_exact() == old.elimination_->is_exact() &&
         elimination_->shares_structure_with(*old.elimination_);
}

void Setup::start(const Setup* old, Reuse reuse) {
  const Stopwatch watch;
  check_square(*matrix_);
  if (sparse()) examine_rows();
  // What was built for other fixed unknowns does not fit the reduced matrix.
  if (reuse != Reuse::nothing && !keeps_elimination_of(*old)) reuse = Reuse::nothing;
  analyses_ = reuse == Reuse::nothing ? std::make_shared<Analyses>() : old->analyses_;
  if (elimination_) elimination_->reduced()->pack();
  if (sparse()) check_symmetry(*reduced(), options_.symmetry);
  const Setup* kept = reuse == Reuse::everything ? old : nullptr;
  if (elimination_) whole_.reset(new Whole{matrix_});
  if (kept) whole_ = kept->whole_;
  plans_ = kept ? kept->plans_ : plans_for(*reduced(), options_);
  null_space_ = NullSpace(*matrix_, options_);
  built_ = std::vector<Lazy<Preconditioner>>(plans_.size());
  for (std::size_t plan = 0; kept && plan < plans_.size(); ++plan)
    if (const Preconditioner* built = kept->built_[plan].if_made(); built && built->op)
      built_[plan].get([&] { return *built; });
  while (first_plan_ < plans_.size() && !preconditioner(first_plan_).op) ++first_plan_;
  first_plan_ %= plans_.size();
  seconds_ = watch.seconds();
  log(Level::info, "set up {} with precond {} for {} unknowns", to_string(plans_[first_plan_].method),
      to_string(plans_[first_plan_].precond), matrix_->height().total());
}

Applied Setup::matrix_in(Mode mode) const {
  const bool is_same = mode != Mode::plain && sparse() && sparse()->match_with(mode) == Match::exact;
  return {matrix_, is_same ? Mode::plain : mode};
}

const Array& Setup::row_scales(Mode mode) const {
  if (mode == Mode::plain || !sparse() || rows_ == Rows::as_given) return row_scales_;
  return column_scales_.get([&] {
    Array scales = uneven_row_scales(survey_rows(*sparse()->transposed()));
    meet(split());
    return scales;
  });
}

// Factors of the whole matrix cost no more, and leave nothing out.
const Elimination* Setup::elimination_for(std::size_t plan) const {
  const bool factors_whole =
      elimination_ && !elimination_->is_exact() && plans_[plan].method == Method::direct;
  return factors_whole ? nullptr : elimination();
}

void Setup::check_operator() const {
  if (sparse()) return;
  operator_checked_.get([&] {
    check_symmetry(*matrix_, options_.symmetry);
    return true;
  });
}

Preconditioner Setup::build(const Plan& plan, const OperatorPtr& system, const Analyses& analyses) const {
  const auto matrix = std::dynamic_pointer_cast<const Stored>(system);
  switch (plan.precond) {
    case Precond::custom: return {custom_};
    case Precond::jacobi: return jacobi(*matrix, plan.method == Method::minres);
    case Precond::chebyshev: return chebyshev(matrix, options_.chebyshev);
    case Precond::amg: return amg(matrix, options_, analyses);
    default: break;
  }
  if (plan.precond == Precond::none && plan.method != Method::direct) return identity(*matrix_);
  return on_each_rank(*matrix, [&](const MatrixPtr& block) { return build_on_block(plan, block, analyses); });
}

Preconditioner Setup::build_on_block(const Plan& plan, const MatrixPtr& matrix,
                                     const Analyses& analyses) const {
  switch (plan.precond) {
    case Precond::block_jacobi: return block_jacobi(*matrix, options_.block_jacobi, analyses);
    case Precond::ilu0: return ilu0(matrix, options_.ilu0, analyses);
    case Precond::ic0: return ic0(matrix, options_.ic0, analyses);
    case Precond::iluk: return iluk(matrix, options_.iluk, analyses);
    case Precond::ilut: return ilut(*matrix, options_.ilut, analyses);
    case Precond::block_ilu: return block_ilu(matrix, options_.block_ilu, analyses);
    default:
      return direct(*matrix, counts_as_hermitian(*matrix, options_.symmetry), plan.most_work, analyses);
  }
}

const Preconditioner& Setup::preconditioner(std::size_t plan) const {
  const bool is_named = options_.precond != Precond::automatic || options_.method == Method::direct;
  // Where only the method is chosen, all plans share one.
  if (is_named && plans_[0].method != Method::direct) plan = 0;
  return built_[plan].get([&]() -> Preconditioner {
    try {
      Preconditioner built = build(plans_[plan], system_of(plan), *analyses_);
      meet(split());
      return built;
    } catch (const OutOfMemory& error) {
      if (is_named || (plan == 0 && plans_[0].precond != Precond::amg)) throw;
      return does_not_fit(error, split());
    }
  });
}

// One that has a formula is built again, of the whole matrix. The others are worth more when they are of the
// reduced one, as are those that the whole matrix does not have.
Preconditioner Setup::whole_preconditioner() const {
  const Plan& plan = plans_[first_plan_];
  if (!elimination_for(first_plan_) || !preconditioner(first_plan_).op) return preconditioner(first_plan_);
  return whole_->preconditioner.get([&] {
    const bool has_formula = plan.precond != Precond::amg && plan.method != Method::direct;
    Preconditioner built = has_formula
                               ? together(split(), [&] { return build(plan, whole_->matrix, Analyses()); })
                               : Preconditioner();
    if (!built.op) built.op = elimination_->extended(whole_->matrix, preconditioner(first_plan_).op);
    return built;
  });
}

std::unique_ptr<Krylov> Setup::make_workspace(std::size_t plan, Mode mode, bool weighted,
                                              const QueuePtr& queue) const {
  const Method method = plans_[plan].method;
  OperatorPtr inverse = preconditioner(plan).op;
  // The caller's preconditioner knows nothing of the elimination, and must not move the fixed unknowns.
  if (custom_ && elimination_) inverse = with_scaled_result(inverse, elimination_->is_free());
  return make_krylov(
      method,
      {.A = {system_of(plan), mode},
       .M = {inverse, mode},
       .queue = queue,
       .restart = options_.restart.value_or(method == Method::direct ? refinement_restart : default_restart),
       .omega = options_.omega.value_or(1),
       .keeps_trail = options_.history || options_.monitor,
       .in_step = bool(options_.monitor),
       .row_weights = weighted ? make_array(queue, real_of(matrix_->type()), matrix_->height()) : Array{},
       .is_preconditioned = plans_[plan].precond != Precond::none || method == Method::direct});
}

Setup::Lease Setup::lease(std::size_t plan, Mode mode, bool weighted, const QueuePtr& queue) const {
  // A symmetric matrix needs no transposed copy, and no workspace for one.
  if (mode != Mode::plain && sparse() && !custom_ && options_.symmetry != Symmetry::general &&
      static_cast<const Stored&>(*system_of(plan)).match_with(mode) != Match::none)
    mode = Mode::plain;
  const auto lend = [this](Workspace& workspace) -> Lease {
    workspace.busy = true;
    return {workspace.krylov.get(), [this, &workspace](Krylov*) {
              const UpdateLock returning(mutex_);
              workspace.busy = false;
            }};
  };
  {
    const UpdateLock lock(mutex_);
    for (Workspace& workspace : workspaces_)
      if (!workspace.busy && workspace.plan == plan && workspace.mode == mode &&
          workspace.weighted == weighted && workspace.queue == queue.get())
        return lend(workspace);
  }
  auto made = make_workspace(plan, mode, weighted, queue);
  const UpdateLock lock(mutex_);
  workspaces_.push_back({plan, mode, weighted, queue.get(), std::move(made), false});
  return lend(workspaces_.back());
}

}  // namespace spargo::detail
