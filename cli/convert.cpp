#include "api/operator.hpp"
#include "commands.hpp"
#include "outputs.hpp"

namespace spargo::cli {

void convert(const std::string& source, const std::string& name) {
  const std::string output = output_path(name);
  api::OutputFile::check(output);
  api::Operator::read(source).write(output);
}

}  // namespace spargo::cli
