#include "outputs.hpp"

#include <filesystem>

namespace spargo::cli {
namespace {

namespace fs = std::filesystem;

struct NamedFile {
  std::string role;
  std::optional<std::string> path;
};

bool is_same_stored_file(const std::string& a, const std::string& b) {
  std::error_code missing;
  return fs::is_regular_file(a, missing) && fs::equivalent(a, b, missing);
}

/// Outputs need not exist yet. Any number of them may go to a device such as /dev/null.
bool is_same_output(const std::string& a, const std::string& b) {
  std::error_code missing;
  if (a == "-" || b == "-") return a == b;
  if (fs::exists(a, missing)) return is_same_stored_file(a, b);
  return fs::weakly_canonical(fs::absolute(a, missing), missing) ==
         fs::weakly_canonical(fs::absolute(b, missing), missing);
}

}  // namespace

std::string output_path(const std::string& name) { return name == "-" ? "/dev/stdout" : name; }

void check_outputs(const SolveRequest& request) {
  const api::ProblemFiles& files = request.files;
  std::vector<NamedFile> inputs = {
      {"the matrix", files.matrix}, {"-b", files.b}, {"--config", request.config}, {"--db", files.db}};
  for (const std::string& path : files.dA) inputs.push_back({"--dA", path});
  for (const auto& [name, source] : files.options)
    if (api::ProblemFiles::is_file(name, source)) inputs.push_back({"--" + api::flag_of(name), source});

  std::vector<NamedFile> earlier;
  for (const NamedFile& output :
       {NamedFile{"-o", request.output}, {"--dx", request.dx}, {"--report", request.page}}) {
    if (!output.path) continue;
    for (const NamedFile& input : inputs)
      if (input.path && is_same_stored_file(*input.path, output_path(*output.path)))
        api::fail("{} {} would write over {}, {}; name another file", output.role, *output.path, input.role,
                  *input.path);
    for (const NamedFile& other : earlier)
      if (is_same_output(*other.path, *output.path))
        api::fail("{} and {} name the same file, {}", other.role, output.role, *output.path);
    api::OutputFile::check(output_path(*output.path));
    earlier.push_back(output);
  }
}

bool writes_to_standard_output(const SolveRequest& request) {
  return request.output == "-" || request.dx == "-" || request.page == "-";
}

}  // namespace spargo::cli
