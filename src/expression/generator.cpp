// Writes the source of a pass's kernel, by filling in pass.kernel or panel_pass.kernel.

#include "expression/signature.hpp"
#include "kernels/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace spargo::detail {
namespace {

void replace_all(std::string& text, std::string_view name, std::string_view with) {
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + with.size()))
    text.replace(at, name.size(), with);
}

std::ptrdiff_t position_in(const std::vector<const Node*>& list, const Node& node) {
  return std::find(list.begin(), list.end(), &node) - list.begin();
}

class Generator {
 public:
  Generator(const Pass& pass, const Signature& signature)
      : pass_(pass), signature_(signature), variables_(signature.arrays.size()) {}

  std::string source() {
    declare_operands();
    for (const Statement& statement : pass_.sweep) sweep(statement);
    const std::string body = take_steps("        ", "if (inside) ");

    const std::string uniforms = std::exchange(scalar_loads_, "");
    for (const auto& [target, total] : totals_) write(*target, total);
    for (const Statement& statement : pass_.scalars) write(statement.target, formula(statement.value));
    const std::string finish = take_steps("    ");

    std::string kernel = kernel_text(pass_.columns > 1 ? "expression/panel_pass" : "expression/pass");
    replace_all(kernel, "$sweep", kernel_text("expression/sweep"));
    replace_all(kernel, "$parameters", parameters_);
    replace_all(kernel, "$stopped", pass_.stop.memory ? address(pass_.stop) + " != 0" : "false");
    replace_all(kernel, "$uniforms", uniforms);
    replace_all(kernel, "$registers", registers_);
    replace_all(kernel, "$loads", loads_);
    replace_all(kernel, "$body", body);
    replace_all(kernel, "$inputs", scalar_loads_);
    replace_all(kernel, "$finish", finish);
    return fmt::format("{}#define DEPTH {}\n#define REDUCES {:d}\n{}{}{}{}",
                       group_shape(signature_.group_size, signature_.groups_per_unit), signature_.depth,
                       signature_.reduces, functions_of_types(), functions_, reduction_source(), kernel);
  }

 private:
  /// The name that holds an array's current value, so that a statement sees the ones before it.
  struct Variable {
    std::string value;
    std::string written_to = {};
  };

  /// Only those that the pass has, since each costs time to compile.
  std::string functions_of_types() const {
    std::string text;
    for (const Type type : real_types_)
      text += text_for_type(
          is_integer(type) ? "kernels/integer expression/ordered" : "expression/floating expression/ordered",
          type);
    return text;
  }

  std::string reduction_source() const {
    if (!signature_.reduces) return "typedef u64 sums_t;\n";
    return fmt::format(
        "{}typedef struct ALIGNED(8) {{\n{}}} sums_t;\n"
        "FUNCTION void start_sums(sums_t* sums) {{\n{}}}\n"
        "FUNCTION void merge_sums(sums_t* sums, sums_t other) {{\n{}}}\n{}",
        kernel_text("expression/ranked"), fields_, starts_, merges_, kernel_text("kernels/reduce"));
  }

  void declare_operands() {
    for (std::size_t k = 0; k < signature_.arrays.size(); ++k) {
      const Array& array = *signature_.arrays[k];
      parameters_ += fmt::format(",\n    INOUT({0}) a{1}, offset_t a{1}_at", suffix_of(array.type), k);
      if (array.stride != 1) parameters_ += fmt::format(", offset_t a{}_stride", k);
      if (array.pitch > 1) parameters_ += fmt::format(", offset_t a{}_pitch", k);
    }
    for (std::size_t k = 0; k < signature_.constants.size(); ++k)
      parameters_ += fmt::format(",\n    {} k{}", suffix_of(signature_.constants[k]->type), k);
    for (const Node* node : signature_.leaves) {
      const BoundLeaf& bound = pass_.leaves.at(node);
      const std::string function = fmt::format("leaf{}", leaf_values_.size());
      functions_ += fmt::format("#define LEAF {}\n#define VALUE {}\n{}{}#undef LEAF\n#undef VALUE\n",
                                function, suffix_of(node->type), bound.defines, kernel_text(bound.file));
      std::string call =
          fmt::format("{0}(i, a{1} + a{1}_at", function, signature_.index_of(node->operands[0]->array));
      for (std::string type : bound.parameters) {
        const std::string name = new_name('m');
        replace_all(type, "LEAF", function);
        parameters_ += fmt::format(",\n    {} {}", type, name);
        call += ", " + name;
      }
      leaf_values_.push_back(preloaded(node->type, call + ")"));
    }
  }

  std::string new_name(char kind) { return fmt::format("{}{}", kind, names_++); }

  std::string address(const Array& array) {
    const std::size_t k = signature_.index_of(array);
    std::string start = fmt::format("a{}_at", k);
    if (array.pitch > 0) start += " + column";
    if (array.pitch > 1) start += fmt::format(" * a{}_pitch", k);
    if (array.scalar) return fmt::format("a{}[{}]", k, start);
    return fmt::format("a{}[{} + {}{}]", k, start, array.places ? read(array.places->positions) : "i",
                       array.stride != 1 ? fmt::format(" * a{}_stride", k) : "");
  }

  /// A value of this entry that is fetched before the body.
  std::string preloaded(Type type, const std::string& source) {
    const std::string name = new_name('v');
    registers_ += fmt::format("      {} {}[DEPTH];\n", suffix_of(type), name);
    loads_ += fmt::format("        {}[u] = {};\n", name, source);
    return name + "[u]";
  }

  std::string read(const Array& array) {
    std::string& value = variables_[signature_.index_of(array)].value;
    if (!value.empty()) return value;
    if (!array.scalar) return value = preloaded(array.type, address(array));
    value = new_name('s');
    scalar_loads_ += fmt::format("  const {} {} = {};\n", suffix_of(array.type), value, address(array));
    return value;
  }

  std::string named(Type type, const std::string& value) {
    std::string name = new_name('t');
    steps_.push_back(fmt::format("const {} {} = {};", suffix_of(type), name, value));
    return name;
  }

  void write(const Array& array, const std::string& value) {
    variables_[signature_.index_of(array)] = {named(array.type, value), address(array)};
  }

  /// The steps so far, followed by the stores of what they wrote. Later steps start from memory again.
  std::string take_steps(std::string_view indent, std::string_view guard = "") {
    std::string code;
    for (const std::string& step : std::exchange(steps_, {})) code += fmt::format("{}{}\n", indent, step);
    for (Variable& known : variables_)
      if (const Variable variable = std::exchange(known, {}); !variable.written_to.empty())
        code += fmt::format("{}{}{} = {};\n", indent, guard, variable.written_to, variable.value);
    return code;
  }

  std::string formula(const Term& term) {
    const Node& node = *term;
    real_types_.insert(real_of(node.type));
    switch (node.op) {
      case Op::constant: return fmt::format("k{}", position_in(signature_.constants, node));
      case Op::array: return read(node.array);
      case Op::position: return "i";
      case Op::leaf: return leaf_values_[position_in(signature_.leaves, node)];
      case Op::convert: return conversion(formula(node.operands[0]), node.operand_type(), node.type);
      default: break;
    }
    std::string operands;
    for (const Term& operand : node.operands)
      if (operand) operands += (operands.empty() ? "" : ", ") + formula(operand);
    return fmt::format("{}_{}({})", operation(node.op).name, suffix_of(node.operand_type()), operands);
  }

  std::string conversion(std::string value, Type from, Type to) {
    if (is_complex(from)) value = named(from, value);
    const std::string re = is_complex(from) ? value + ".x" : value,
                      im = is_complex(from) ? value + ".y" : "0";
    if (is_integer(to))
      return fmt::format("from_{}_{}(0, {})", suffix_of(summed_as(real_of(from))), suffix_of(to), re);
    return fmt::format("from_parts_{0}(({1}){2}, ({1}){3})", suffix_of(to), suffix_of(real_of(to)), re, im);
  }

  void sweep(const Statement& statement) {
    const std::string value = formula(statement.value);
    if (statement.reduction != Reduction::none) return reduce(statement, value);
    held_.emplace_back(&statement.target, statement.with_next ? named(statement.target.type, value) : value);
    if (statement.with_next) return;
    for (const auto& [target, held] : std::exchange(held_, {})) write(*target, held);
  }

  /// Adds a member to sums_t. `merge` is a function of two.
  void add_state(std::string_view type, std::string_view name, std::string_view start, std::string_view merge,
                 int count = 0) {
    fields_ +=
        count > 0 ? fmt::format("  {} {}[{}];\n", type, name, count) : fmt::format("  {} {};\n", type, name);
    for (int k = 0; k < std::max(count, 1); ++k) {
      const std::string member = count > 0 ? fmt::format("{}[{}]", name, k) : std::string(name);
      starts_ += fmt::format("  sums->{} = {};\n", member, start);
      merges_ += fmt::format("  sums->{0} = {1}(sums->{0}, other.{0});\n", member, merge);
    }
  }

  void reduce(const Statement& statement, const std::string& value) {
    const Reduction kind = statement.reduction;
    const std::string_view type = suffix_of(statement.value->type),
                           real = suffix_of(real_of(statement.value->type));
    const bool least = kind == Reduction::min, most = kind == Reduction::max;
    const std::string neutral = least || most ? fmt::format("{}_{}", least ? "highest" : "lowest", type)
                                              : fmt::format("from_parts_{}(0, 0)", type);
    const std::string name = new_name('r'),
                      entry = named(statement.value->type,
                                    fmt::format("choose_{}(inside, {}, {})", type, value, neutral));
    std::string total = "sums." + name;
    if (kind == Reduction::norm2) {
      add_state(real, name, "0", fmt::format("add_{}", real), 3);
      for (const char* part : is_complex(statement.value->type) ? std::vector{".x", ".y"} : std::vector{""})
        steps_.push_back(fmt::format("add_square_{}({}, {}{});", real, total, entry, part));
      total = fmt::format("norm_from_sums_{}({})", real, total);
    } else if (kind == Reduction::argmax) {
      add_state("ranked_t", name, "ranked((i64)((u64)1 << 63), 0)", "higher_ranked");
      steps_.push_back(
          fmt::format("if (rank_{1}({2}) > {0}.rank) {0} = ranked(rank_{1}({2}), i);", total, type, entry));
      total += ".at";
    } else {
      const std::string merge = fmt::format("{}_{}", least ? "minimum" : most ? "maximum" : "add", type);
      add_state(type, name, neutral, merge);
      steps_.push_back(fmt::format("{0} = {1}({0}, {2});", total, merge, entry));
      if (kind == Reduction::mean)
        total = fmt::format("divide_{0}({1}, from_parts_{0}(({2})n, 0))", type, total, real);
    }
    totals_.emplace_back(&statement.target, total);
  }

  const Pass& pass_;
  const Signature& signature_;
  std::vector<Variable> variables_;  // One for each of the signature's arrays.
  std::vector<std::string> leaf_values_, steps_;
  std::vector<std::pair<const Array*, std::string>> totals_, held_;
  std::set<Type> real_types_;
  std::string fields_, starts_, merges_;  // Of sums_t.
  std::string functions_, parameters_, scalar_loads_, registers_, loads_;
  int names_ = 0;
};

}  // namespace

std::string generate_source(const Pass& pass, const Signature& signature) {
  return Generator(pass, signature).source();
}

}  // namespace spargo::detail
