#include "bench.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

/// On the CPU the large set has about 15 million entries.
std::vector<Case> standard_cases(bool gpu, const std::string& suite) {
  if (suite == "ilu")
    return {{gpu ? "gallery:poisson3d:200" : "gallery:poisson3d:100", "large"},
            {"gallery:convdiff3d:128", "large"}};
  if (suite == "dual")
    return {
        {"gallery:star7:128", "sparse"}, {"gallery:poisson3d:100", "solve"}, {"gallery:star7:10", "small"}};
  if (suite == "amg") {
    std::vector<Case> cases = {{"gallery:poisson3d:100", "large"}, {"gallery:poisson2d:2048", "large"}};
    if (gpu) cases.insert(cases.begin() + 1, {"gallery:poisson3d:200", "large"});
    for (const char* name : {"jump3d:128", "aniso2d:1024", gpu ? "cloud:140" : "cloud:102",
                             gpu ? "elasticity3d:64" : "elasticity3d:40", "convdiff3d:128"})
      cases.push_back({fmt::format("gallery:{}", name), "hard"});
    if (gpu) cases.push_back({"gallery:poisson3d:216", "growth"});
    return cases;
  }
  const bool for_spmv = suite == "spmv";
  const auto large = gpu ? std::vector{"star5:2048", "star7:200", "box27:128", "block3:64", "cloud:140"}
                         : std::vector{"star5:1732", "star7:128", "box27:82", "block3:40", "cloud:102"};
  std::vector<Case> cases;
  cases.reserve(32);
  for (const char* name : large) cases.push_back({fmt::format("gallery:{}", name), "large"});
  if (for_spmv) {
    cases.push_back({gpu ? "gallery:rmat:22" : "gallery:rmat:20", "irregular"});
    cases.push_back({gpu ? "gallery:convdiff3d:200" : "gallery:convdiff3d:128", "unsymmetric"});
  }
  cases.push_back({"gallery:star7:32", "small"});
  if (!for_spmv) return cases;
  for (const char* set : {"columns", "columns-by-rows"})
    for (const char* name : large) cases.push_back({fmt::format("gallery:{}", name), set});
  for (const char* set : {"square", "square-again"})
    for (const char* name : {"gallery:star7:100", "gallery:cloud:100"}) cases.push_back({name, set});
  return cases;
}

std::string duration(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.{}f} us", seconds * 1e6, seconds < 1e-5 ? 2 : 1)
                        : fmt::format("{:.2f} ms", seconds * 1e3);
}

Json json_of(const std::string& suite, const Result& result) {
  Json row = {{"suite", suite},  {"case", result.name},     {"set", result.set}, {"seconds", result.seconds},
              {"peer", nullptr}, {"peer_seconds", nullptr}, {"ratio", nullptr},  {"error", result.error}};
  const auto best = std::min_element(result.peers.begin(), result.peers.end(),
                                     [](const auto& a, const auto& b) { return a.second < b.second; });
  if (best != result.peers.end())
    row.update(
        {{"peer", best->first}, {"peer_seconds", best->second}, {"ratio", best->second / result.seconds}});
  for (const auto& [name, value] : result.extras) row[name] = value;
  for (const auto& [name, seconds] : result.peers) row["all_peers"][name] = seconds;
  for (const auto& [name, seconds, operations] : result.table)
    row["table"][name] = {{"seconds", seconds}, {"gflops", operations / seconds / 1e9}};
  return row;
}

void print_row(std::ostream& out, const Result& result, const Json& row) {
  out << fmt::format("{:<30}{:<16}{:>11}", result.name, result.set, duration(result.seconds));
  if (!row["peer"].is_null())
    out << fmt::format("{:>7.2f}x {} ({})", row["ratio"].get<double>(), row["peer"].get<std::string>(),
                       duration(row["peer_seconds"]));
  for (const auto& [name, value] : result.extras) out << fmt::format("  {} {:.3g}", name, value);
  for (const auto& [name, seconds, operations] : result.table)
    out << fmt::format("\n    {:<42}{:>11}{:>9.1f} GFLOP/s", name, duration(seconds),
                       operations / seconds / 1e9);
  out << std::endl;
}

/// For each set, against the fastest peer of each case and against each peer that ran them all.
void print_means(std::ostream& out, const Json& rows) {
  std::map<std::string, std::map<std::string, std::vector<double>>> ratios;
  const std::string fastest = "the fastest peer";
  for (const Json& row : rows) {
    if (row["peer"].is_null()) continue;
    ratios[row["set"]][fastest].push_back(row["ratio"]);
    for (const auto& peer : row["all_peers"].items())
      ratios[row["set"]][peer.key()].push_back(peer.value().get<double>() / row["seconds"].get<double>());
  }
  for (const auto& [set, by_peer] : ratios) {
    for (const auto& [peer, values] : by_peer) {
      if (values.size() < 2 || values.size() != by_peer.at(fastest).size()) continue;
      double logarithms = 0;
      for (const double value : values) logarithms += std::log(value);
      out << fmt::format("{} set, geometric mean: {:.2f}x {}\n", set,
                         std::exp(logarithms / static_cast<double>(values.size())), peer);
    }
  }
}

int run(int argc, char** argv) {
  const std::map<std::string, void (*)(Session&)> suites = {
      {"spmv", spmv_suite}, {"cg", cg_suite},     {"vector", vector_suite},
      {"trsv", trsv_suite}, {"ilu", ilu_suite},   {"amg", amg_suite},
      {"dual", dual_suite}, {"read", read_suite}, {"mpi", mpi_suite}};
  std::string suite, device_name = "auto";
  std::vector<std::string> only, small, sets;
  int rounds = 15;
  bool json = false, alone = false;
  CLI::App app("Times spargo beside its fastest peers, and checks every result.", "spargo-bench");
  app.add_option("SUITE", suite)->required()->check(CLI::IsMember(suites));
  app.add_option("--device", device_name, "As for spargo solve");
  app.add_option("--only", only,
                 "Files or gallery:NAME:N to run instead of the standard cases of spmv, cg, trsv, ilu, amg, "
                 "dual and mpi");
  app.add_option("--small", small, "Positive definite files to add to the small set");
  app.add_option("--set", sets, "Run only these sets; with --only, the set that says what to do");
  app.add_option("--rounds", rounds, "Timings to take the median of")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_flag("--no-peers", alone, "Time spargo alone");
  app.add_flag("--json", json, "Print a JSON list; the table goes to standard error");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  Session session{
      .device = spargo::Device(device_name), .rounds = rounds, .with_peers = !alone, .sets = sets};
  for (const spargo::DeviceInfo& info : spargo::devices())
    session.gpu |= info.name == session.device.name() && info.gpu;
  if (only.empty()) session.cases = standard_cases(session.gpu, suite);
  for (const std::string& source : only)
    for (const std::string& set : sets.empty() ? std::vector<std::string>{"chosen"} : sets)
      session.cases.push_back({source, set});
  for (const std::string& source : small) session.cases.push_back({source, "small"});

  std::erase_if(session.cases, [&](const Case& which) { return !session.runs(which.set); });

  std::ostream& out = json ? std::cerr : std::cout;
  out << fmt::format("{} on {} ({})\n", suite, session.device.name(), session.device.description());
  Json rows = Json::array();
  session.report = [&](const Result& result) {
    rows.push_back(json_of(suite, result));
    print_row(out, result, rows.back());
  };
  suites.at(suite)(session);
  if (rows.empty()) throw std::runtime_error("this suite has no case in those sets");
  print_means(out, rows);
  for (const std::string& peer : session.missing) out << "missing peer: " << peer << '\n';
  if (json) std::cout << rows.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    return bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "spargo-bench: " << error.what() << '\n';
    return 1;
  }
}
