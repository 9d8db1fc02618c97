#include "api/matrix_facts.hpp"
#include "commands.hpp"
#include "json.hpp"

#include <cmath>

namespace spargo::cli {
namespace {

Json json_of_facts(const std::string& source, const api::MatrixFacts& facts) {
  const auto& [positive, negative, zero, other] = facts.diagonal;
  const auto& lengths = facts.row_lengths;
  const auto& solve = facts.solve;
  Json plan = {{"refused", solve.refusal}};
  if (solve.refusal.empty())
    plan = {{"method", to_string(solve.method)},
            {"precond", to_string(solve.precond)},
            {"why", solve.why},
            {"device", solve.device}};
  Json factors;
  if (facts.factors)
    factors = {{"kind", facts.factors->kind},
               {"ordering", facts.factors->ordering},
               {"entries", std::llround(facts.factors->entries)},
               {"bytes", std::llround(facts.factors->bytes)},
               {"operations", facts.factors->operations}};
  return {{"matrix", source},
          {"rows", facts.rows},
          {"cols", facts.cols},
          {"entries", facts.entries},
          {"complex", facts.is_complex},
          {"symmetric", facts.is_symmetric},
          {"hermitian", facts.is_hermitian},
          {"diagonal", {{"positive", positive}, {"negative", negative}, {"zero", zero}, {"other", other}}},
          {"row_lengths",
           {{"min", lengths.least}, {"mean", lengths.mean}, {"max", lengths.most}, {"empty", lengths.empty}}},
          {"right_hand_sides", facts.right_hand_sides},
          {"solve", plan},
          {"factors", factors}};
}

std::string_view symmetry_in_words(const api::MatrixFacts& facts) {
  if (facts.is_complex && facts.is_hermitian) return "Hermitian";
  return facts.is_symmetric ? "symmetric" : "none";
}

void print_facts(const api::MatrixFacts& facts) {
  const auto& diagonal = facts.diagonal;
  const auto& lengths = facts.row_lengths;
  const auto& solve = facts.solve;
  std::cout << fmt::format("size      {} x {}, {} {} entries\n", facts.rows, facts.cols, facts.entries,
                           facts.is_complex ? "complex" : "real");
  std::cout << fmt::format("symmetry  {}\n", symmetry_in_words(facts));
  std::cout << fmt::format("diagonal  {} positive, {} negative, {} zero or missing{}\n", diagonal.positive,
                           diagonal.negative, diagonal.zero,
                           diagonal.other == 0 ? "" : fmt::format(", {} not real", diagonal.other));
  std::cout << fmt::format("rows      {} to {} entries, {:.1f} on average; {} empty\n", lengths.least,
                           lengths.most, lengths.mean, lengths.empty);
  std::cout << fmt::format("b         {} in the file\n",
                           facts.right_hand_sides == 0 ? "none" : std::to_string(facts.right_hand_sides));
  if (const auto& factors = facts.factors)
    std::cout << fmt::format(
        "factors   {} in {} order: {:.3g} entries, {:.3g} MB at the peak, {:.2g} operations\n", factors->kind,
        factors->ordering, factors->entries, factors->bytes / 1e6, factors->operations);
  if (solve.refusal.empty()) {
    std::cout << fmt::format("solve     method {}, precond {}, device {}\n", to_string(solve.method),
                             to_string(solve.precond), solve.device);
  } else {
    std::cout << fmt::format("solve     would refuse: {}\n", solve.refusal);
  }
}

}  // namespace

void info(const std::string& source, bool json) {
  const api::MatrixFacts facts = api::facts_of(source);
  if (json) return print(json_of_facts(source, facts));
  print_facts(facts);
}

}  // namespace spargo::cli
