// Writes the source of a pass's kernel, by filling in pass.kernel.

#include "expression/signature.hpp"
#include "kernels/source.hpp"

#include <fmt/core.h>

#include <algorithm>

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
    const std::string body = take_steps("      ");

    const std::string uniforms = std::exchange(scalar_loads_, "");
    for (const auto& [target, total] : totals_) write(target, total);
    for (const Statement& statement : pass_.scalars) write(statement.target, formula(statement.value));
    const std::string finish = take_steps("    ");

    std::string kernel = kernel_text("expression/pass");
    replace_all(kernel, "$parameters", parameters_);
    replace_all(kernel, "$stopped", pass_.stop.memory ? address(pass_.stop) + " != 0" : "false");
    replace_all(kernel, "$uniforms", uniforms);
    replace_all(kernel, "$registers", registers_);
    replace_all(kernel, "$loads", loads_);
    replace_all(kernel, "$body", body);
    replace_all(kernel, "$inputs", scalar_loads_);
    replace_all(kernel, "$finish", finish);
    return fmt::format("{}#define DEPTH {}\n#define SUMS {}\ntypedef {} sum_t;\n{}{}{}",
                       signature_.half_groups ? kernel_text("kernels/half_groups") : "", signature_.depth,
                       signature_.sums, suffix_of(signature_.sum_type), functions_,
                       signature_.sums > 0 ? kernel_text("kernels/reduce") : "", kernel);
  }

 private:
  /// The name that holds an array's current value, so that a statement sees the ones before it.
  struct Variable {
    std::string value;
    bool written = false;
  };

  void declare_operands() {
    for (std::size_t k = 0; k < signature_.arrays.size(); ++k)
      parameters_ +=
          fmt::format(",\n    INOUT({0}) a{1}, offset_t a{1}_at", suffix_of(signature_.arrays[k]->type), k);
    for (std::size_t k = 0; k < signature_.constants.size(); ++k)
      parameters_ += fmt::format(",\n    {} k{}", suffix_of(signature_.constants[k]->type), k);
    for (const Node* node : signature_.leaves) {
      const BoundLeaf& bound = pass_.leaves.at(node);
      const std::string function = fmt::format("leaf{}", leaf_values_.size());
      functions_ += fmt::format("#define LEAF {}\n#define VALUE {}\n{}{}#undef LEAF\n#undef VALUE\n",
                                function, suffix_of(node->type), bound.defines, kernel_text(bound.file));
      std::string call = fmt::format("{0}((index_t)i, a{1} + a{1}_at", function,
                                     signature_.index_of(node->operands[0]->array));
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

  std::string address(const Array& array) const {
    return fmt::format("a{0}[a{0}_at{1}]", signature_.index_of(array), array.scalar ? "" : " + i");
  }

  /// A value of this entry that is fetched before the body.
  std::string preloaded(Type type, const std::string& source) {
    const std::string name = new_name('v');
    registers_ += fmt::format("    {} {}[DEPTH];\n", suffix_of(type), name);
    loads_ += fmt::format("      {}[u] = {};\n", name, source);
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
    variables_[signature_.index_of(array)] = {named(array.type, value), true};
  }

  /// The steps so far, followed by the stores of what they wrote. Later steps start from memory again.
  std::string take_steps(std::string_view indent) {
    std::string code;
    for (const std::string& step : std::exchange(steps_, {})) code += fmt::format("{}{}\n", indent, step);
    for (std::size_t k = 0; k < variables_.size(); ++k)
      if (const Variable variable = std::exchange(variables_[k], {}); variable.written)
        code += fmt::format("{}{} = {};\n", indent, address(*signature_.arrays[k]), variable.value);
    return code;
  }

  std::string formula(const Term& term) {
    const Node& node = *term;
    const std::string_view type = suffix_of(node.type), real = suffix_of(real_of(node.type));
    switch (node.op) {
      case Op::constant: return fmt::format("k{}", position_in(signature_.constants, node));
      case Op::array: return read(node.array);
      case Op::position: return fmt::format("({})i", type);
      case Op::leaf: return leaf_values_[position_in(signature_.leaves, node)];
      default: break;
    }
    const Type from = node.operands[0]->type;
    const std::string first = formula(node.operands[0]);
    if (node.op == Op::convert) {
      if (!is_complex(from)) return fmt::format("from_parts_{}(({}){}, 0)", type, real, first);
      return fmt::format("from_parts_{0}(({1}){2}.x, ({1}){2}.y)", type, real, first);
    }
    std::string call = fmt::format("{}_{}({}", name_of(node.op), suffix_of(from), first);
    for (std::size_t i = 1; i < node.operands.size() && node.operands[i]; ++i)
      call += ", " + formula(node.operands[i]);
    return call + ")";
  }

  void sweep(const Statement& statement) {
    if (statement.reduction == Reduction::none) return write(statement.target, formula(statement.value));
    const Type type = statement.value->type;
    const std::string_view real = suffix_of(real_of(type));
    const std::string name = named(type, formula(statement.value));
    const auto parts = is_complex(type) ? std::vector{name + ".x", name + ".y"} : std::vector{name};
    std::string total = fmt::format("sums[{}]", sums_);
    if (statement.reduction == Reduction::norm2) {
      for (const std::string& part : parts)
        steps_.push_back(fmt::format("add_square_{}(sums + {}, {});", real, sums_, part));
      total = fmt::format("norm_from_sums_{}(sums + {})", real, sums_);
    } else {
      for (std::size_t k = 0; k < parts.size(); ++k)
        steps_.push_back(fmt::format("sums[{}] += {};", sums_ + k, parts[k]));
      if (is_complex(type))
        total = fmt::format("from_parts_{}({}, sums[{}])", suffix_of(type), total, sums_ + 1);
    }
    totals_.emplace_back(statement.target, total);
    sums_ += sum_count(statement);
  }

  const Pass& pass_;
  const Signature& signature_;
  std::vector<Variable> variables_;  // One for each of the signature's arrays.
  std::vector<std::string> leaf_values_, steps_;
  std::vector<std::pair<Array, std::string>> totals_;
  std::string functions_, parameters_, scalar_loads_, registers_, loads_;
  int names_ = 0, sums_ = 0;
};

}  // namespace

std::string generate_source(const Pass& pass, const Signature& signature) {
  return Generator(pass, signature).source();
}

}  // namespace spargo::detail
