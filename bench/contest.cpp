#include "bench.hpp"
#include "core/error.hpp"
#include "core/stopwatch.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace bench {

using spargo::detail::fail;

std::string Case::name() const {
  if (source.starts_with("gallery:")) return source.substr(source.find(':') + 1);
  if (!std::filesystem::exists(source)) return source;
  const std::string file = std::filesystem::path(source).filename();
  return file.substr(0, file.find('.'));
}

double Contender::time(int repeats) {
  const spargo::detail::Stopwatch watch;
  for (int k = 0; k < repeats; ++k) run();
  wait();
  return watch.seconds() / repeats;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Result contest(const Session& session, const Case& which, const Contenders& contenders,
               const std::function<double(const std::vector<double>&)>& error_of, double tolerance) {
  // Short runs are repeated, so that the one wait at the end of a round does not count.
  constexpr double shortest_round = 0.004;
  std::vector<int> repeats;
  for (const auto& contender : contenders) {
    contender->time(1);
    repeats.push_back(static_cast<int>(std::ceil(shortest_round / contender->time(1))));
  }
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < session.rounds; ++round)
    for (std::size_t k = 0; k < contenders.size(); ++k) times[k].push_back(contenders[k]->time(repeats[k]));

  Result result{which.name(), which.set, median(times[0])};
  for (std::size_t k = 0; k < contenders.size(); ++k) {
    const double error = error_of(contenders[k]->result());
    if (!(error <= tolerance))
      fail("{}: {} is wrong, with an error of {:.2e}", result.name, contenders[k]->name(), error);
    if (k == 0) result.error = error;
    if (k > 0) result.peers.emplace_back(contenders[k]->name(), median(times[k]));
  }
  return result;
}

std::string output_of(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += " '";
    for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
    line += '\'';
  }
  std::FILE* pipe = popen(line.c_str(), "r");
  if (!pipe) fail("cannot start {}", command[0]);
  std::string text;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) text += static_cast<char>(c);
  if (pclose(pipe) != 0) fail("{} failed", command[0]);
  return text;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "spargo-bench-XXXXXX";
  if (!mkdtemp(name.data())) fail("cannot make the folder {}", name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace bench
