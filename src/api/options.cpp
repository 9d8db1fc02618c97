#include "api/options.hpp"

#include "api/conversions.hpp"
#include "solver/option_table.hpp"
#include "solver/registry.hpp"
#include "sparse/matrix.hpp"

#include <fmt/ranges.h>

namespace spargo::api {
namespace {

using detail::Choice, detail::Option, detail::OptionGroup, detail::RowOffsets;

/// Each inner solver in a name costs a level of recursion.
void check_depth(std::string_view name) {
  constexpr int deepest = 32;
  if (std::ranges::count(name, '.') > deepest)
    fail("the option {}... is nested over {} deep", name.substr(0, 40), deepest);
}

OptionKind kind_of_option(const Option& option) {
  return visit_member(
      option, [](bool*) { return OptionKind::flag; }, [](double*) { return OptionKind::number; },
      [](std::optional<double>*) { return OptionKind::number; },
      [](const Choice&) { return OptionKind::choice; }, [](RowOffsets*) { return OptionKind::offsets; },
      [](ColumnSet*) { return OptionKind::columns; }, [](InnerOptions*) { return OptionKind::inner_solver; },
      [](AnyMatrix*) { return OptionKind::matrix; }, [](auto*) { return OptionKind::integer; });
}

std::string allowed_values(const Option& option) {
  std::string range = describe(option.range);
  return visit_member(
      option, [](const Choice& choice) { return fmt::format("{}", fmt::join(choice.choices(), ", ")); },
      [&](RowOffsets*) { return "blocks of rows " + range; }, [&](ColumnSet*) { return "columns: " + range; },
      [&](auto*) { return range; });
}

/// Of an option that points into the default Options.
std::string default_value(const Option& option) {
  return visit_member(
      option, [](bool* flag) { return std::string(*flag ? "on" : "off"); },
      [](int* number) { return std::to_string(*number); },
      [](double* number) { return fmt::format("{:g}", *number); },
      [](const Choice& choice) { return std::string(choice.names[choice.read(choice.member)]); },
      [&](auto*) { return std::string(option.when_empty); });
}

OptionInfo info_of(const Option& option, const std::string& prefix) {
  return {.name = prefix + std::string(option.name),
          .kind = kind_of_option(option),
          .help = std::string(option.help),
          .allowed = allowed_values(option),
          .by_default = default_value(option)};
}

/// What follows `start` and the separator, where the name has both.
std::optional<std::string_view> after(std::string_view name, std::string_view start, char separator) {
  const bool goes_on = name.size() > start.size() && name[start.size()] == separator;
  if (!goes_on || !name.starts_with(start)) return std::nullopt;
  return name.substr(start.size() + 1);
}

/// `spell` turns an option's name into the form that `wanted` has, with that separator between its parts.
/// `path` is that of the inner solvers so far.
template <class Spell>
std::optional<OptionInfo> find_spelled(std::string_view wanted, char separator, const Spell& spell,
                                       const std::string& path = {}) {
  check_depth(path);
  Options defaults;
  for (const OptionGroup& group : detail::option_groups(defaults)) {
    for (const Option& option : group.options) {
      const std::string name = group.prefix() + std::string(option.name);
      const std::string spelled = spell(name);
      if (spelled == wanted) return info_of(option, path + group.prefix());
      const std::optional<std::string_view> rest = after(wanted, spelled, separator);
      if (rest && kind_of_option(option) == OptionKind::inner_solver)
        return find_spelled(*rest, separator, spell, path + name + '.');
    }
  }
  return std::nullopt;
}

template <class Wanted>
const Wanted& value_as(const OptionValue& value, const Option& option, std::string_view name) {
  const Wanted* found = std::get_if<Wanted>(&value);
  if (!found) fail("{} must be {}", name, describe(kind_of_option(option)));
  return *found;
}

void assign(const Option& option, std::string_view name, const OptionValue& value) {
  const auto narrowed = [&] {
    const std::int64_t wide = value_as<std::int64_t>(value, option, name);
    if (!std::in_range<int>(wide))
      fail("{} must be {} of 32 bits, and is {}", name, describe(OptionKind::integer), wide);
    return static_cast<int>(wide);
  };
  const auto number = [&] {
    const auto* whole = std::get_if<std::int64_t>(&value);
    return whole ? static_cast<double>(*whole) : value_as<double>(value, option, name);
  };
  visit_member(
      option, [&](bool* member) { *member = value_as<bool>(value, option, name); },
      [&](int* member) { *member = narrowed(); }, [&](std::optional<int>* member) { *member = narrowed(); },
      [&](std::optional<std::int64_t>* member) { *member = value_as<std::int64_t>(value, option, name); },
      [&](double* member) { *member = number(); }, [&](std::optional<double>* member) { *member = number(); },
      [&](const Choice& choice) { choice.choose(value_as<std::string>(value, option, name)); },
      [&](RowOffsets* member) { *member = value_as<RowOffsets>(value, option, name); },
      [&](ColumnSet* member) {
        Access::inner(*member) = copy_of(block_in(value_as<Array>(value, option, name)), Order::column_major);
      },
      [&](AnyMatrix* member) {
        Access::inner(*member) = std::dynamic_pointer_cast<const detail::Matrix>(
            Access::inner(value_as<Operator>(value, option, name)));
        if (!Access::inner(*member)) fail("{} must be {}", name, describe(OptionKind::matrix));
      },
      [&](InnerOptions*) { fail("{} must be {}", name, describe(OptionKind::inner_solver)); });
}

/// `rest` is the end of `name`, from where it enters these options.
void set_within(Options& options, std::string_view rest, std::string_view name, const OptionValue& value) {
  for (const OptionGroup& group : detail::option_groups(options)) {
    const std::optional<std::string_view> own = group.name.empty() ? rest : after(rest, group.name, '.');
    if (!own) continue;
    for (const Option& option : group.options) {
      if (option.name == *own) return assign(option, name, value);
      const auto* inner = std::get_if<InnerOptions*>(&option.member);
      const std::optional<std::string_view> deeper = after(*own, option.name, '.');
      if (!inner || !deeper) continue;
      Options changed = (*inner)->get();
      set_within(changed, *deeper, name, value);
      **inner = std::move(changed);
      return;
    }
  }
  fail("there is no option '{}'", name);
}

}  // namespace

std::string_view describe(OptionKind kind) {
  switch (kind) {
    case OptionKind::flag: return "true or false";
    case OptionKind::integer: return "a whole number";
    case OptionKind::number: return "a number";
    case OptionKind::choice: return "a string";
    case OptionKind::offsets: return "a list of whole numbers";
    case OptionKind::columns: return "a vector or columns";
    case OptionKind::matrix: return "a sparse matrix";
    case OptionKind::inner_solver: return "the options of a solver";
  }
  return {};
}

std::vector<OptionInfo> list_options() {
  Options defaults;
  std::vector<OptionInfo> all;
  for (const OptionGroup& group : detail::option_groups(defaults))
    for (const Option& option : group.options) all.push_back(info_of(option, group.prefix()));
  return all;
}

std::optional<OptionInfo> find_option(std::string_view name) {
  return find_spelled(name, '.', [](const std::string& own) { return own; });
}

std::optional<OptionInfo> find_option_by_flag(std::string_view flag) {
  return find_spelled(flag, '-', flag_of);
}

std::string flag_of(std::string name) {
  std::ranges::replace(name, '.', '-');
  std::ranges::replace(name, '_', '-');
  return name;
}

bool is_option_list(std::string_view name) { return find_option(fmt::format("{}.0", name)).has_value(); }

bool is_option_group(std::string_view name) {
  if (const std::optional<OptionInfo> option = find_option(name))
    return option->kind == OptionKind::inner_solver;
  if (is_option_list(name)) return true;
  Options defaults;
  return std::ranges::any_of(detail::option_groups(defaults), [&](const OptionGroup& group) {
    return !group.name.empty() && find_option(fmt::format("{}.{}", name, group.options[0].name));
  });
}

void set_option(Options& options, std::string_view name, const OptionValue& value) {
  check_depth(name);
  set_within(options, name, name, value);
}

Options options_from(const NamedOptions& named) {
  Options options;
  for (const auto& [name, value] : named) set_option(options, name, value);
  return options;
}

void check(const Options& options) { detail::check_options(options); }

double rtol_of(const Options& options, Precision precision) {
  return detail::rtol_for(options, value_type(precision, false));
}

std::vector<AlgorithmInfo> list_methods() {
  std::vector<AlgorithmInfo> all;
  for (const Method method : detail::registered_methods()) {
    const detail::MethodKind kind = detail::kind_of(method);
    all.push_back({kind.name, kind.summary, kind.factorisation == nullptr});
  }
  return all;
}

std::vector<AlgorithmInfo> list_preconditioners() {
  std::vector<AlgorithmInfo> all;
  for (const Precond precond : detail::registered_preconditioners()) {
    const detail::PreconditionerKind kind = detail::kind_of(precond);
    all.push_back({kind.name, kind.summary, kind.scope != detail::Scope::own_block});
  }
  return all;
}

}  // namespace spargo::api
