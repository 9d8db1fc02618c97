// Turns a pass into kernel source. Sizes, offsets and numbers are arguments, so the source depends only on
// the shapes of the trees and on which operands are the same.

#include "expression/pass.hpp"
#include "kernels/launch.hpp"

#include <fmt/core.h>

#include <deque>

namespace spargo::detail {
namespace {

void replace_all(std::string& text, std::string_view name, std::string_view with) {
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + with.size()))
    text.replace(at, name.size(), with);
}

class Generator {
 public:
  explicit Generator(const Pass& pass) : pass_(pass) {
    if (pass.stop.memory) stopped = address(pass.stop) + " != 0";
    for (const Statement& statement : pass.sweep) sweep(statement);
    for (const Variable& variable : variables_)
      if (variable.written) body += fmt::format("      {} = {};\n", variable.address, variable.value);

    finishing_ = true;
    for (Variable& variable : variables_) variable.forget();
    for (const auto& [target, total] : totals_) write(target, total, finish_steps_, "    ");
    for (const Statement& statement : pass.scalars)
      write(statement.target, formula(statement.value), finish_steps_, "    ");
    finish += finish_steps_;
    for (const Variable& variable : variables_)
      if (variable.written) finish += fmt::format("    {} = {};\n", variable.address, variable.value);
  }

  std::string parameters, stopped = "false", uniforms, registers, loads, body, finish;
  std::vector<std::pair<std::string, std::string_view>> leaves;
  Arguments arguments;
  int sums = 0, load_count = 0;
  Type sum_type = Type::f32;

 private:
  /// An array, and the name that holds its current value, so that a statement sees the ones before it.
  struct Variable {
    Array array;
    std::string base, address, value;
    bool written = false;

    void forget() {
      value.clear();
      written = false;
    }
  };

  std::string new_name(char kind) { return fmt::format("{}{}", kind, names_++); }

  Variable& variable_for(const Array& array) {
    for (Variable& known : variables_)
      if (same(known.array, array)) return known;
    const std::string name = new_name('a');
    parameters += fmt::format(",\n    INOUT({0}) {1}, offset_t {1}_at", suffix_of(array.type), name);
    arguments.add(array.memory->handle());
    arguments.add(array.offset);
    return variables_.emplace_back(Variable{array, fmt::format("{0} + {0}_at", name),
                                            fmt::format("{0}[{0}_at{1}]", name, array.scalar ? "" : " + i"),
                                            ""});
  }

  const std::string& address(const Array& array) { return variable_for(array).address; }

  /// A value of this entry that is fetched before the body.
  std::string preloaded(Type type, const std::string& source) {
    const std::string name = new_name('v');
    registers += fmt::format("    {} {}[DEPTH];\n", suffix_of(type), name);
    loads += fmt::format("      {}[u] = {};\n", name, source);
    return name + "[u]";
  }

  std::string read(const Array& array) {
    Variable& variable = variable_for(array);
    if (!variable.value.empty()) return variable.value;
    if (!array.scalar) {
      ++load_count;
      return variable.value = preloaded(array.type, variable.address);
    }
    variable.value = new_name('s');
    (finishing_ ? finish : uniforms) += fmt::format("{}const {} {} = {};\n", finishing_ ? "    " : "  ",
                                                    suffix_of(array.type), variable.value, variable.address);
    return variable.value;
  }

  void write(const Array& array, const std::string& value, std::string& code, std::string_view indent) {
    Variable& variable = variable_for(array);
    variable.value = new_name('t');
    variable.written = true;
    code += fmt::format("{}const {} {} = {};\n", indent, suffix_of(array.type), variable.value, value);
  }

  std::string constant(const Node& node) {
    std::string name = new_name('k');
    parameters += fmt::format(",\n    {} {}", suffix_of(node.type), name);
    with_type(node.type, [&]<class V>() {
      using R = dialect::RealOf<V>;
      arguments.add(
          dialect::make_value<V>(static_cast<R>(node.constant.real()), static_cast<R>(node.constant.imag())));
    });
    return name;
  }

  std::string leaf(const Node& node) {
    std::string& value = leaf_values_[&node];
    if (!value.empty()) return value;
    const BoundLeaf& bound = pass_.leaves.at(&node);
    const std::string function = fmt::format("leaf{}", leaves.size());
    leaves.emplace_back(
        fmt::format("#define LEAF {}\n#define VALUE {}\n{}", function, suffix_of(node.type), bound.defines),
        bound.file);
    std::string call = fmt::format("{}((index_t)i, {}", function, variable_for(node.operands[0]->array).base);
    for (std::string type : bound.parameters) {
      const std::string name = new_name('m');
      replace_all(type, "LEAF", function);
      parameters += fmt::format(",\n    {} {}", type, name);
      call += ", " + name;
    }
    arguments.append(bound.arguments);
    load_count += bound.loads;
    return value = preloaded(node.type, call + ")");
  }

  std::string formula(const Term& term) {
    const Node& node = *term;
    const std::string_view type = suffix_of(node.type), real = suffix_of(real_of(node.type));
    switch (node.op) {
      case Op::constant: return constant(node);
      case Op::array: return read(node.array);
      case Op::position: return fmt::format("({})i", type);
      case Op::leaf: return leaf(node);
      default: break;
    }
    const std::string_view from = suffix_of(node.operands[0]->type);
    const std::string first = formula(node.operands[0]);
    if (node.op == Op::convert) {
      if (!is_complex(node.operands[0]->type))
        return fmt::format("from_parts_{}(({}){}, 0)", type, real, first);
      return fmt::format("from_parts_{0}(({1}){2}.x, ({1}){2}.y)", type, real, first);
    }
    std::string call = fmt::format("{}_{}({}", name_of(node.op), from, first);
    for (std::size_t i = 1; i < node.operands.size() && node.operands[i]; ++i)
      call += ", " + formula(node.operands[i]);
    return call + ")";
  }

  void sweep(const Statement& statement) {
    const std::string value = formula(statement.value);
    if (statement.reduction == Reduction::none) return write(statement.target, value, body, "      ");

    const Type type = statement.value->type;
    sum_type = real_of(type);
    const std::string name = new_name('t');
    body += fmt::format("      const {} {} = {};\n", suffix_of(type), name, value);
    const std::vector<std::string> parts =
        is_complex(type) ? std::vector{name + ".x", name + ".y"} : std::vector{name};
    if (statement.reduction == Reduction::norm2) {
      for (const std::string& part : parts)
        body += fmt::format("      add_square_{}(sums + {}, {});\n", suffix_of(sum_type), sums, part);
      totals_.emplace_back(statement.target,
                           fmt::format("norm_from_sums_{}(sums + {})", suffix_of(sum_type), sums));
    } else {
      for (std::size_t k = 0; k < parts.size(); ++k)
        body += fmt::format("      sums[{}] += {};\n", sums + k, parts[k]);
      totals_.emplace_back(
          statement.target,
          is_complex(type) ? fmt::format("from_parts_{}(sums[{}], sums[{}])", suffix_of(type), sums, sums + 1)
                           : fmt::format("sums[{}]", sums));
    }
    sums += sum_count(statement);
  }

  const Pass& pass_;
  std::deque<Variable> variables_;
  std::map<const Node*, std::string> leaf_values_;
  std::vector<std::pair<Array, std::string>> totals_;
  std::string finish_steps_;
  bool finishing_ = false;
  int names_ = 0;
};

}  // namespace

GeneratedPass::GeneratedPass(const Pass& pass, const QueuePtr& queue, Scratch& scratch)
    : context_(&queue->context()) {
  Generator code(pass);
  const Capabilities& can = context_->capabilities();
  const offset_t resident = offset_t{can.compute_units} * can.tuning.groups_per_unit;
  const int depth = std::clamp(can.tuning.loads_in_flight / std::max(code.load_count, 1), 1, 4);
  groups_ = std::min(groups_for(*context_, pass.size), resident);
  needs_second_launch_ = code.sums > 0 && groups_ > 1 && !can.last_group_sees_all;

  void* partial = nullptr;
  if (code.sums > 0)
    partial =
        scratch.get(queue, Scratch::partial_sums, code.sum_type, resident * Pass::most_sums).memory->handle();
  arguments_ = arguments_of(pass.size, static_cast<int>(groups_), partial, queue->zeros());
  arguments_.append(code.arguments);

  leaves_ = std::move(code.leaves);
  header_ = fmt::format("#define DEPTH {}\n#define SUMS {}\ntypedef {} sum_t;\n", depth, code.sums,
                        suffix_of(code.sum_type));
  parts_ = {{"$parameters", std::move(code.parameters)}, {"$stopped", std::move(code.stopped)},
            {"$uniforms", std::move(code.uniforms)},     {"$registers", std::move(code.registers)},
            {"$loads", std::move(code.loads)},           {"$body", std::move(code.body)},
            {"$finish", std::move(code.finish)}};
  key_ = header_;
  for (const auto& [defines, file] : leaves_) key_.append(defines).append(file);
  for (const auto& [name, text] : parts_) key_.append(name).append(text);
}

std::string GeneratedPass::source() const {
  std::string text = header_;
  for (const auto& [defines, file] : leaves_)
    text += fmt::format("{}{}#undef LEAF\n#undef VALUE\n", defines, kernel_text(file));
  std::string kernel(kernel_text("expression/pass"));
  for (const auto& [name, part] : parts_) replace_all(kernel, name, part);
  return fmt::format("{}#if SUMS\n{}#endif\n{}", text, kernel_text("kernels/reduce"), kernel);
}

Step GeneratedPass::step() const {
  Module& module = module_for(*context_, key_, "pass", [&] { return source(); });
  const Kernel* finish = needs_second_launch_ ? &module.kernel("finish") : nullptr;
  return [&kernel = module.kernel("pass"), finish, groups = groups_, arguments = arguments_](Queue& queue) {
    queue.launch(kernel, groups, arguments);
    if (finish) queue.launch(*finish, 1, arguments);
  };
}

}  // namespace spargo::detail
