#include "solver/option_table.hpp"

#include "core/error.hpp"
#include "solver/registry.hpp"

#include <cmath>

namespace spargo {
namespace detail {
namespace {

Choice symmetry_choice(Symmetry& symmetry) {
  return one_of(symmetry, "symmetry", {"auto", "general", "symmetric", "hermitian"});
}

/// Those of the driver, which belong to no one algorithm.
OptionList general_options(Options& options) {
  return {
      {"method", method_choice(options.method), {}, "The method"},
      {"precond", precond_choice(options.precond), {}, "The preconditioner"},
      {"rtol", &options.rtol, at_least(0),
       "Converged means |b - Ax| <= max(rtol |b|, atol), with rows of every scale solved",
       "1e-8, or 1e-5 in single precision, or else as far as rounding allows"},
      {"atol", &options.atol, from_to(0, HUGE_VAL), "The absolute tolerance"},
      {"max_iters", &options.max_iters, at_least(0), "The most iterations, over all plans and restarts",
       "10000 for each plan"},
      {"null_space", &options.null_space, at_least(1),
       "Vectors that A maps to zero. x is made orthogonal to them"},
      {"fields", &options.fields, from_to(1, 1),
       "For a saddle point: a whole number for each row. The constraints have their own, which is the "
       "highest unless their diagonal is zero",
       "the rows with a zero on the diagonal are the constraints"},
      {"symmetry",
       symmetry_choice(options.symmetry),
       {},
       "What is known of A. A symmetry that it lacks is refused"},
      {"repartition",
       one_of(options.repartition, "repartitioning", {"auto", "never", "always"}),
       {},
       "Across MPI ranks: whether the solver moves rows to other ranks, inside. auto does where that cuts "
       "far fewer entries"},
      {"history", &options.history, {}, "Adds each iteration's relative residual to the report"},
  };
}

/// For reading alone. The table is written once, with pointers that can also set.
Options& for_reading(const Options& options) { return const_cast<Options&>(options); }

void check_inner_options(const Options& inner, const std::string& name) {
  for (const OptionGroup& group : option_groups(for_reading(inner))) {
    for (const Option& option : group.options) {
      const bool is_given = visit_member(
          option, [](ColumnSet* columns) { return columns->cols() > 0; },
          [](RowOffsets* offsets) { return !offsets->empty(); },
          [](AnyMatrix* matrix) { return matrix->rows() > 0; }, [](const auto&) { return false; });
      if (is_given)
        fail("{} cannot take {}{}, since an inner solver's matrix has rows of its own", name, group.prefix(),
             option.name);
    }
  }
  if (inner.max_iters == 0)
    fail("{}.max_iters must be at least 1, or the inner solver gives only zeros", name);
  if (inner.precond == Precond::custom) fail("{} cannot take precond custom", name);
  try {
    check_options(inner);
  } catch (const Error& error) {
    fail("in {}: {}", name, error.what());
  }
}

void check_method_takes_precond(const Options& options) {
  const MethodKind method = kind_of(options.method);
  if (!method.only_precond || options.precond == Precond::automatic) return;
  if (options.precond != method.only_precond)
    fail("method {} {}, so it cannot take precond {}", method.name, method.why_only,
         to_string(options.precond));
}

std::size_t hash_of_all(const Options& options);

/// Of columns only the number counts, since each rank has its own rows of them.
std::size_t hash_of(const Option& option) {
  const auto of_number = [](auto number) { return std::hash<double>()(static_cast<double>(number)); };
  return visit_member(
      option, [&](const Choice& choice) { return of_number(choice.read(choice.member)); },
      [&](ColumnSet* columns) { return of_number(columns->cols()); },
      [&](RowOffsets*) { return of_number(0); }, [&](AnyMatrix*) { return of_number(0); },
      [&](InnerOptions* inner) { return inner->empty() ? of_number(0) : hash_of_all(inner->get()); },
      [&]<class Number>(std::optional<Number>* number) {
        return *number ? of_number(**number) : of_number(-1);
      },
      [&](auto* number) { return of_number(*number); });
}

/// Calls visit(group, option) for each that all ranks must agree on.
template <class Visit>
void for_each_common_option(const Options& options, const Visit& visit) {
  for (const OptionGroup& group : option_groups(for_reading(options))) {
    if (group.scope != Scope::whole_matrix) continue;
    for (const Option& option : group.options)
      if (option.name != "history") visit(group, option);
  }
}

std::size_t hash_of_all(const Options& options) {
  std::size_t hash = 0;
  for_each_common_option(
      options, [&](const OptionGroup&, const Option& option) { hash = 31 * hash + hash_of(option); });
  return hash;
}

/// The first rank whose hash is not that of the next one, or -1.
offset_t first_disagreement(const SplitPtr& split, std::size_t hash) {
  const std::vector<std::size_t> all = from_each_rank(split, hash);
  const auto found = std::ranges::adjacent_find(all, std::not_equal_to());
  return found == all.end() ? -1 : found - all.begin();
}

bool keeps_symmetry_here(Precond precond, const Options& options) {
  const PreconditionerKind kind = kind_of(precond);
  if (!kind.keeps_symmetry(options)) return false;
  if (!kind.options) return true;
  for (const Option& option : kind.options(for_reading(options))) {
    const auto* member = std::get_if<InnerOptions*>(&option.member);
    if (!member) continue;
    const Options inner = (*member)->get();
    if (asks_to_iterate(inner)) return false;
    const bool names_preconditioner =
        inner.precond != Precond::automatic && inner.method == Method::automatic;
    if (names_preconditioner && !keeps_symmetry_here(inner.precond, inner)) return false;
  }
  return true;
}

}  // namespace

std::vector<OptionGroup> option_groups(Options& options) {
  std::vector<OptionGroup> groups = {{"", Scope::whole_matrix, general_options(options)}};
  for (const Method method : registered_methods())
    if (const auto declare = kind_of(method).options)
      std::ranges::move(declare(options), std::back_inserter(groups[0].options));
  for (const Precond precond : registered_preconditioners()) {
    const PreconditionerKind kind = kind_of(precond);
    if (!kind.options) continue;
    std::string name(kind.name);
    std::ranges::replace(name, '-', '_');
    groups.push_back({std::move(name), kind.scope, kind.options(options)});
  }
  for (const Method method : registered_methods()) {
    if (!kind_of(method).factorisation) continue;
    const PreconditionerKind kind = kind_of(method).factorisation();
    groups.push_back({std::string(kind.name), kind.scope, kind.options(options)});
  }
  return groups;
}

void check_options(const Options& options) {
  for (const OptionGroup& group : option_groups(for_reading(options))) {
    const std::string prefix = group.prefix();
    for (const Option& option : group.options) {
      check_range(option, prefix);
      const auto* inner = std::get_if<InnerOptions*>(&option.member);
      if (inner && !(*inner)->empty())
        check_inner_options((*inner)->get(), prefix + std::string(option.name));
    }
  }
  for (const Method method : registered_methods())
    if (const auto check = kind_of(method).check) check(options);
  for (const Precond precond : registered_preconditioners())
    if (const auto check = kind_of(precond).check) check(options);
  check_method_takes_precond(options);
}

void agree_on(Options& options, const SplitPtr& split) {
  if (first_disagreement(split, hash_of_all(options)) >= 0) {
    for_each_common_option(options, [&](const OptionGroup& group, const Option& option) {
      if (const offset_t rank = first_disagreement(split, hash_of(option)); rank >= 0)
        fail("all ranks must give {} {}{}, and ranks {} and {} do not",
             std::holds_alternative<ColumnSet*>(option.member) ? "as many columns of" : "the same",
             group.prefix(), option.name, rank, rank + 1);
    });
  }
  options.history = on_any_rank(split, options.history);
  if (on_any_rank(split, bool(options.monitor)))
    options.monitor = [split, own = options.monitor](const Progress& now) {
      return on_any_rank(split, own && own(now));
    };
}

bool keeps_symmetry(Precond precond, const Options& options, const SplitPtr& split) {
  return !on_any_rank(split, !keeps_symmetry_here(precond, options));
}

}  // namespace detail

std::string_view to_string(Symmetry symmetry) {
  return detail::symmetry_choice(symmetry).names.at(static_cast<std::size_t>(symmetry));
}

Symmetry parse_symmetry(std::string_view name) {
  Symmetry symmetry = Symmetry::automatic;
  detail::symmetry_choice(symmetry).choose(name);
  return symmetry;
}

}  // namespace spargo
