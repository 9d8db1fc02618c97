#include <spargo/spargo.hpp>

#include "commands.hpp"
#include "io/formats.hpp"
#include "json.hpp"
#include "solver/plans.hpp"

#include <algorithm>

namespace spargo::cli {
namespace {

Json row_lengths(const detail::Structure& structure) {
  const std::int64_t* start = structure.row_start().data();
  std::int64_t least = structure.longest_row(), empty = 0;
  for (std::int64_t i = 0; i < structure.rows(); ++i) {
    least = std::min(least, start[i + 1] - start[i]);
    empty += start[i + 1] == start[i];
  }
  const double mean = static_cast<double>(structure.entries()) / std::max(structure.rows(), 1);
  return {{"min", least}, {"mean", mean}, {"max", structure.longest_row()}, {"empty", empty}};
}

Json diagonal_signs(const detail::Matrix& matrix) {
  std::int64_t positive = 0, negative = 0, zero = 0, other = 0;
  for (const std::complex<double> value : to_complex_host(matrix.diagonal()))
    ++(value == 0.0        ? zero
       : value.imag() != 0 ? other
       : value.real() > 0  ? positive
       : value.real() < 0  ? negative
                           : other);
  return {{"positive", positive}, {"negative", negative}, {"zero", zero}, {"other", other}};
}

/// What solve would start with, or why it would refuse.
Json plan(const detail::MatrixPtr& matrix) {
  try {
    const detail::Plan first = detail::first_plan(*matrix);
    return {{"method", to_string(first.method)},
            {"precond", to_string(first.precond)},
            {"why", first.why},
            {"device", Device(automatic_device(matrix->values().size)).name()}};
  } catch (const Error& error) {
    return {{"refused", error.what()}};
  }
}

void print_text(const Json& facts) {
  const Json &lengths = facts["row_lengths"], &diagonal = facts["diagonal"], &solve = facts["solve"];
  const auto text = [](const Json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  const bool complex = facts["complex"];
  std::cout << fmt::format("size      {} x {}, {} {} entries\n", text(facts["rows"]), text(facts["cols"]),
                           text(facts["entries"]), complex ? "complex" : "real")
            << fmt::format("symmetry  {}\n", complex && facts["hermitian"] ? "Hermitian"
                                             : facts["symmetric"]          ? "symmetric"
                                                                           : "none")
            << fmt::format(
                   "diagonal  {} positive, {} negative, {} zero or missing{}\n", text(diagonal["positive"]),
                   text(diagonal["negative"]), text(diagonal["zero"]),
                   diagonal["other"] == 0 ? "" : fmt::format(", {} not real", text(diagonal["other"])))
            << fmt::format("rows      {} to {} entries, {:.1f} on average; {} empty\n", text(lengths["min"]),
                           text(lengths["max"]), lengths["mean"].get<double>(), text(lengths["empty"]))
            << fmt::format("b         {}\n", facts["right_hand_sides"] == 0
                                                 ? "none in the file"
                                                 : text(facts["right_hand_sides"]) + " in the file")
            << (solve.contains("refused")
                    ? fmt::format("solve     would refuse: {}\n", text(solve["refused"]))
                    : fmt::format("solve     method {}, precond {}, device {}\n", text(solve["method"]),
                                  text(solve["precond"]), text(solve["device"])));
}

}  // namespace

void info(const std::string& source, bool json) {
  const detail::Problem problem = detail::load_problem(source, {});
  const detail::Matrix& matrix = *problem.matrix;
  const bool complex = is_complex(matrix.type());
  const Json facts = {{"matrix", source},
                      {"rows", matrix.rows()},
                      {"cols", matrix.cols()},
                      {"entries", matrix.values().size},
                      {"complex", complex},
                      {"symmetric", matrix.match_with(Mode::transposed) != detail::Match::none},
                      {"hermitian", matrix.is_hermitian()},
                      {"diagonal", diagonal_signs(matrix)},
                      {"row_lengths", row_lengths(*matrix.structure())},
                      {"right_hand_sides", problem.right_sides.cols},
                      {"solve", plan(problem.matrix)}};
  json ? print(facts) : print_text(facts);
}

}  // namespace spargo::cli
