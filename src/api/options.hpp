#pragma once

// Options by name. A name is the path of members in Options, such as "ilut.fill". It may go on into an inner
// solver to any depth, as "schwarz.inner.ilut.fill" does.

#include <spargo/options.hpp>

#include "api/array.hpp"
#include "api/operator.hpp"

#include <map>
#include <variant>

namespace spargo::api {

enum class OptionKind { flag, integer, number, choice, offsets, columns, inner_solver, matrix };

/// Such as "a whole number", for a message.
std::string_view describe(OptionKind kind);

/// In a config file or a flag, such an option is given by the name of its file.
inline bool is_given_as_file(OptionKind kind) {
  return kind == OptionKind::columns || kind == OptionKind::matrix;
}

struct OptionInfo {
  std::string name;
  OptionKind kind;
  std::string help;        ///< One sentence with no full stop.
  std::string allowed;     ///< Its range or its choices, in words. It may be empty.
  std::string by_default;  ///< In words. It may be empty.
};

/// All but those within an inner solver, which are the same again.
std::vector<OptionInfo> list_options();
/// At any depth.
std::optional<OptionInfo> find_option(std::string_view name);
/// The reverse of flag_of, at any depth.
std::optional<OptionInfo> find_option_by_flag(std::string_view flag);
/// With `-` for each `.` and `_`.
std::string flag_of(std::string name);
/// Whether other names go on from this one: it is that of a preconditioner's options, or of an inner solver.
bool is_option_group(std::string_view name);
/// Whether it is a group whose members are named 0, 1, …
bool is_option_list(std::string_view name);

using OptionValue =
    std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>, Array, Operator>;
using NamedOptions = std::map<std::string, OptionValue>;

/// Columns are copied. Throws for an unknown name, and for a value of another kind.
void set_option(Options& options, std::string_view name, const OptionValue& value);
/// The defaults, with those changes.
Options options_from(const NamedOptions& named);

/// Throws what a Solver would for these options, whatever its matrix.
void check(const Options& options);
/// The relative tolerance that applies.
double rtol_of(const Options& options, Precision precision);

struct AlgorithmInfo {
  std::string_view name, summary;
  bool spans_ranks;  ///< If not, it works on each rank's own block, or needs the whole matrix on one.
};

std::vector<AlgorithmInfo> list_methods();
std::vector<AlgorithmInfo> list_preconditioners();

}  // namespace spargo::api
