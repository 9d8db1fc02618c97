#include "solver/setup.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "device/host_memory.hpp"
#include "krylov/row_weights.hpp"
#include "precond/diagonal.hpp"
#include "precond/each_rank.hpp"
#include "precond/numbering.hpp"
#include "solver/option_table.hpp"
#include "solver/registry.hpp"

namespace spargo::detail {
namespace {

Options checked_options(Options options, bool has_custom, const SplitPtr& split) {
  check_options(options);
  if (has_custom) options.precond = Precond::custom;
  if (!has_custom && options.precond == Precond::custom)
    fail("precond custom needs a preconditioner as the Solver's second argument");
  if (split) agree_on(options, split);
  return options;
}

Preconditioner for_other_values(Preconditioner built) {
  if (built.for_other_values) built.op = built.for_other_values;
  built.renumbered = nullptr;
  return built;
}

}  // namespace

Preconditioner does_not_fit(const OutOfMemory& error, const SplitPtr& split) {
  if (split) throw error;
  return lacks_memory(error);
}

Setup::Setup(OperatorPtr matrix, Options options, OperatorPtr custom, Rows rows)
    : options_(checked_options(std::move(options), custom != nullptr, matrix->height().split)),
      custom_(std::move(custom)),
      given_(std::move(matrix)),
      repartitioning_(Repartitioning::of(*given_, options_)),
      matrix_(first_working_matrix(), options_, rows, nullptr),
      analyses_(std::make_shared<Analyses>()) {
  choose_plans();
  build_first_plan();
}

Setup::Setup(OperatorPtr matrix, const Setup& old, Reuse reuse)
    : options_(old.options_),
      custom_(old.custom_),
      given_(std::move(matrix)),
      repartitioning_(reuse == Reuse::nothing ? Repartitioning::of(*given_, options_) : old.repartitioning_),
      matrix_(working_matrix(), options_, old.matrix_.rows(),
              reuse == Reuse::nothing ? nullptr : &old.matrix_) {
  // What was built while other unknowns were eliminated does not fit the reduced matrix.
  if (!matrix_.keeps_old_structure()) reuse = Reuse::nothing;
  analyses_ = reuse == Reuse::nothing ? std::make_shared<Analyses>() : old.analyses_;
  if (reuse == Reuse::everything) {
    take_over_plans_of(old);
  } else {
    choose_plans(reuse == Reuse::structure ? &old : nullptr);
  }
  build_first_plan();
}

Setup::Setup(OperatorPtr matrix, Options options, std::shared_ptr<const Analyses> analyses)
    : options_(std::move(options)),
      given_(std::move(matrix)),
      matrix_(given_, options_, Rows::as_given, nullptr),
      analyses_(std::move(analyses)),
      is_inner_(true) {
  choose_plans();
  build_first_plan();
}

// The first move leaves blocks in the pool whose sizes do not come back.
OperatorPtr Setup::first_working_matrix() const {
  OperatorPtr own = working_matrix();
  if (own != given_ && own->height().split) release_unused_host_memory();
  return own;
}

void Setup::choose_plans(const Setup* old) {
  plans_ = plans_for(*matrix_.reduced(), options_, fill());
  planner_.start(plans_);
  const std::optional<std::size_t> kept = old ? planner_.follow(old->planner_, plans_) : std::nullopt;
  built_ = std::vector<Lazy<Preconditioner>>(plans_.size());
  if (kept) built_[0].get([&] { return for_other_values(old->preconditioner(*kept)); });
  if (matrix_.elimination()) whole_.reset(new Whole{matrix_.given()});
}

void Setup::take_over_plans_of(const Setup& old) {
  plans_ = old.plans_;
  built_ = std::vector<Lazy<Preconditioner>>(plans_.size());
  whole_ = old.whole_;
  planner_.take_over(old.planner_);
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    const Preconditioner* built = old.built_[plan].if_made();
    if (!built || !built->op) continue;
    Preconditioner kept = *built;
    kept.seconds = 0;
    built_[plan].get([&] { return kept; });
  }
}

void Setup::build_first_plan() {
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    if (!preconditioner(plan).op) continue;
    first_plan_ = plan;
    break;
  }
  seconds_ = since_start_.seconds();
  log(Level::info, "set up {} with precond {} for {} unknowns", to_string(plans_[first_plan_].method),
      to_string(plans_[first_plan_].precond), matrix_.given()->height().total());
}

// An inexact elimination leaves terms out, and factors of the whole matrix cost no more.
const Elimination* Setup::elimination_for(std::size_t plan) const {
  const Elimination* elimination = matrix_.elimination();
  if (!elimination || elimination->is_exact()) return elimination;
  return kind_of(plans_[plan].method).factorisation ? nullptr : elimination;
}

OperatorPtr Setup::matrix_of(std::size_t plan) const {
  return elimination_for(plan) ? matrix_.reduced() : matrix_.given();
}

Preconditioner Setup::build(const Plan& plan, const OperatorPtr& matrix, const Analyses& analyses) const {
  if (custom_) return {custom_};
  const auto sparse = std::dynamic_pointer_cast<const SparseOperator>(matrix);
  if (!sparse) return {identity_like(*matrix)};  // The plans for an operator name no other.
  return analyses.build_renumbered(kind_of_inverse(plan.method, plan.precond), sparse, options_,
                                   kind_of(plan.method).demand, plan.most_multiplications);
}

/// Whether a later plan might still fit in memory where this one does not. That is so after multigrid or
/// factors, and the first plan is otherwise the smallest, or the caller's own choice.
bool Setup::may_pass_over(std::size_t plan) const {
  if (options_.precond != Precond::automatic) return false;
  const Precond precond = plans_[plan].precond;
  const bool is_large =
      plans_[plan].method == Method::direct || (precond != Precond::jacobi && precond != Precond::none);
  return plan > 0 || (plans_.size() > 1 && is_large);
}

const Preconditioner& Setup::preconditioner(std::size_t plan) const {
  if (options_.precond != Precond::automatic) plan = 0;  // The plans then differ only in their method.
  return built_[plan].get([&] {
    try {
      const Stopwatch building;
      const auto in_use = [&] {
        return static_cast<std::int64_t>(matrix_.given()->queue()->context().pool().use().in_use);
      };
      const std::int64_t before = in_use();
      Preconditioner built = build(plans_[plan], matrix_of(plan), *analyses_);
      if (repartitioning_ && !repartitioning_->note().empty())
        built.note += (built.note.empty() ? "" : " ") + repartitioning_->note();
      built.seconds = building.seconds();
      built.bytes = std::max<std::int64_t>(in_use() - before, 0);
      meet(split());
      return built;
    } catch (const OutOfMemory& error) {
      if (!may_pass_over(plan)) throw;
      return does_not_fit(error, split());
    }
  });
}

Preconditioner Setup::whole_preconditioner() const {
  const std::size_t first = plans_[first_plan_].is_kept ? first_plan_ + 1 : first_plan_;
  Preconditioner of_reduced = in_given_numbering(preconditioner(first));
  const Elimination* elimination = elimination_for(first);
  if (!elimination || !of_reduced.op) return of_reduced;
  return whole_->preconditioner.get([&]() -> Preconditioner {
    const Plan& plan = plans_[first];
    if (!kind_of_inverse(plan.method, plan.precond).needs_boundary_eliminated) {
      Preconditioner of_whole = together(split(), [&] { return build(plan, whole_->matrix, Analyses()); });
      if (of_whole.op) return in_given_numbering(of_whole);
    }
    return {elimination->extended(whole_->matrix, of_reduced.op)};
  });
}

/// A symmetric matrix needs no transposed copy, and no workspace for one.
Mode Setup::cheapest_equal_mode(std::size_t plan, Mode mode) const {
  if (mode == Mode::plain || custom_ || options_.symmetry == Symmetry::general) return mode;
  const auto sparse = std::dynamic_pointer_cast<const SparseOperator>(matrix_of(plan));
  return sparse && sparse->match_with(mode) != Match::none ? Mode::plain : mode;
}

Workspace Setup::lease(std::size_t plan, Mode mode, const QueuePtr& queue, int columns,
                       bool with_row_weights) const {
  mode = cheapest_equal_mode(plan, mode);
  return workspaces_.lease({plan, mode, with_row_weights, queue.get(), columns}, [&] {
    const MethodKind method = kind_of(plans_[plan].method);
    const RenumberingPtr& numbering = preconditioner(plan).numbering;
    OperatorPtr matrix = matrix_of(plan), inverse = preconditioner(plan).op;
    if (numbering) matrix = numbering->inward(std::static_pointer_cast<const Matrix>(matrix));
    // The caller's preconditioner knows nothing of the elimination, and must not move the fixed unknowns.
    if (custom_ && matrix_.elimination())
      inverse = with_scaled_result(inverse, matrix_.elimination()->is_free());
    const MethodInput input{
        .A = {matrix, mode},
        .M = {inverse, mode},
        .queue = queue,
        .options = &options_,
        .columns = columns,
        .row_weights = with_row_weights
                           ? make_array(queue, real_of(matrix->type()), matrix->height(), columns)
                           : Array{},
        .is_preconditioned = plans_[plan].precond != Precond::none || method.factorisation};
    return method.make(input);
  });
}

}  // namespace spargo::detail
