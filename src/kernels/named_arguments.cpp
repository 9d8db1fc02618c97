#include "kernels/named_arguments.hpp"

#include "core/error.hpp"
#include "kernels/source.hpp"

#include <sstream>
#include <vector>

namespace spargo::detail {
namespace {

struct DeclaredParameter {
  std::string type, name;
};

/// What stands between a kernel's parentheses, or in a macro's body.
std::string text_of_list(const ParameterList& list) {
  const std::string text = kernel_text(list.files);
  const std::string kernel = fmt::format("KERNEL void {}(", list.name);
  if (const std::size_t start = text.find(kernel); start != std::string::npos) {
    const std::size_t first = start + kernel.size();
    return text.substr(first, text.find(") {", first) - first);
  }
  const std::string macro = fmt::format("#define {} ", list.name);
  const std::size_t start = text.find(macro);
  if (start == std::string::npos) fail("there is no {} in the kernel files {}", list.name, list.files);
  const std::size_t first = start + macro.size();
  std::size_t end = text.find('\n', first);
  while (text[end - 1] == '\\') end = text.find('\n', end + 1);
  return text.substr(first, end - first);
}

std::vector<DeclaredParameter> declared_parameters(const ParameterList& list) {
  std::string text = text_of_list(list);
  std::erase(text, '\\');
  std::istringstream declarations(text);
  std::vector<DeclaredParameter> parameters;
  for (std::string declaration; std::getline(declarations, declaration, ',');) {
    DeclaredParameter parameter;
    // A macro is a single word.
    if (std::istringstream(declaration) >> parameter.type >> parameter.name) parameters.push_back(parameter);
  }
  return parameters;
}

/// 0 for a type whose size depends on the kernel's value type.
std::size_t bytes_of_parameter(std::string_view type) {
  if (type.ends_with(')')) return sizeof(void*);
  if (type == "offset_t") return sizeof(offset_t);
  if (type == "int" || type == "index_t") return sizeof(index_t);
  return 0;
}

}  // namespace

void check_arguments(const ParameterList& list, std::initializer_list<ArgumentShape> arguments) {
  const std::vector<DeclaredParameter> parameters = declared_parameters(list);
  if (arguments.size() > parameters.size())
    fail("{} has {} parameters, and got {} arguments", list.name, parameters.size(), arguments.size());
  auto parameter = parameters.begin();
  for (const ArgumentShape& argument : arguments) {
    if (argument.name != parameter->name)
      fail("{} got the argument {} for its parameter {}", list.name, argument.name, parameter->name);
    const std::size_t wanted = bytes_of_parameter(parameter->type);
    if (wanted != 0 && argument.bytes != 0 && argument.bytes != wanted)
      fail("{} takes {} as {}, and got {} bytes", list.name, argument.name, parameter->type, argument.bytes);
    ++parameter;
  }
}

}  // namespace spargo::detail
