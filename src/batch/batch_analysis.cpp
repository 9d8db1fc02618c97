#include "batch/batch_analysis.hpp"

#include "batch/shared_factors.hpp"
#include "core/error.hpp"
#include "graph/matching.hpp"
#include "solver/option_table.hpp"
#include "solver/plans.hpp"
#include "solver/system_matrix.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

constexpr offset_t most_rows = 100000, most_entries = 2000000;
/// Each multiplication of the factors is listed.
constexpr double most_multiplications = 5e7;

void check_batch(const Matrix& typical, const BatchOptions& options) {
  check_square(typical);
  if (typical.rows() > most_rows || typical.entries() > most_entries)
    fail(
        "a system of a batch has at most {} rows and {} entries, and this one has {} and {}; take a Solver, "
        "and update it for each",
        most_rows, most_entries, typical.rows(), typical.entries());
  const auto is_one_of = [](auto given, std::initializer_list<decltype(given)> known) {
    return std::ranges::count(known, given) > 0;
  };
  if (!is_one_of(options.method, {Method::automatic, Method::direct, Method::cg, Method::bicgstab}))
    fail("a batch has no method {}; choose from auto, direct, cg, bicgstab", to_string(options.method));
  if (!is_one_of(options.precond, {Precond::automatic, Precond::jacobi, Precond::ilu0}))
    fail("a batch has no precond {}; choose from auto, jacobi, ilu0", to_string(options.precond));
  if (options.method == Method::direct && options.precond != Precond::automatic)
    fail("method direct takes no preconditioner");
  check_options({.rtol = options.rtol, .atol = options.atol, .max_iters = options.max_iters});
}

/// Empty where the diagonal has no zero. A stored zero may be anything in another system, so it comes last,
/// and first on the diagonal.
std::vector<index_t> matched_columns(const Matrix& on_host) {
  if (!any(is_zero(on_host.diagonal()))) return {};
  const GraphView pattern = graph_of(*on_host.structure());
  const std::vector<std::complex<double>> values = to_complex_host(on_host.values());
  std::vector<double> weights(values.size());
  for (index_t i = 0; i < pattern.vertices(); ++i)
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
      weights[k] = std::isnormal(std::abs(values[k])) ? std::log(std::abs(values[k]))
                   : pattern.target[k] == i           ? -200
                                                      : -201;
  Scaling scaling = equilibrate(pattern, weights);
  return maximum_weight_matching(pattern, weights, scaling).column_of_row;
}

/// Those of ILU(0), at most: each entry of L meets a row of U.
double incomplete_multiplications(const GraphView& pattern) {
  double sum = 0;
  for (index_t i = 0; i < pattern.vertices(); ++i)
    for (const index_t j : pattern.neighbours(i))
      if (j < i)
        sum += static_cast<double>(std::min(pattern.neighbours(i).size(), pattern.neighbours(j).size())) / 2;
  return sum;
}

/// The pivots in an order with little fill, or nothing where iterations are predicted to be cheaper.
std::optional<SharedFactors> complete_factors_for(const Matrix& on_host, const BatchOptions& options) {
  const bool is_named = options.method == Method::direct;
  if (!is_named && (options.method != Method::automatic || options.precond != Precond::automatic))
    return std::nullopt;
  const GraphView pattern = graph_of(*on_host.structure());
  const OrderingRequest request{.column_of_row = matched_columns(on_host)};
  const FillOrdering ordering = find_fill_ordering(pattern, request, nullptr);

  const double rows = pattern.vertices(), multiplications = 2 * ordering.multiplications;
  const double iterating = 2 * std::sqrt(rows) * (4 * static_cast<double>(pattern.edges()) + 14 * rows);
  if (multiplications > most_multiplications && (is_named || !request.column_of_row.empty()))
    fail(
        "the factors of a system in a batch may take {:.0e} multiplications, and these take {:.1e}; take {}a "
        "Solver for each",
        most_multiplications, multiplications, request.column_of_row.empty() ? "method auto, or " : "");
  if (!is_named && request.column_of_row.empty() &&
      multiplications > std::min(std::max(iterating, 1e6), most_multiplications))
    return std::nullopt;

  const std::vector<index_t> row_at(ordering.vertex.begin(), ordering.vertex.end());
  std::vector<index_t> column_at = row_at;
  if (!request.column_of_row.empty())
    for (index_t& column : column_at) column = request.column_of_row[column];
  return SharedFactors(pattern, row_at, column_at, Fill::complete);
}

int append_loading(std::vector<int>& lists, const Assembly& assembly) {
  const auto place = static_cast<int>(lists.size()),
             entries = static_cast<int>(assembly.structure->entries());
  const auto listed = [](const Buffer<offset_t>& given, offset_t count) {
    std::vector<offset_t> counted(count);
    std::iota(counted.begin(), counted.end(), 0);
    return given ? given.to_host() : counted;
  };
  for (const offset_t first : listed(assembly.repeats, entries + 1))
    lists.push_back(place + entries + 1 + static_cast<int>(first));
  for (const offset_t position : listed(assembly.order, assembly.given))
    lists.push_back(static_cast<int>(position));
  return place;
}

}  // namespace

BatchAnalysis::BatchAnalysis(const Pattern& pattern, const Matrix& typical, const BatchOptions& options)
    : pattern_(pattern),
      type_(typical.type()),
      options_(options),
      method_(Method::direct),
      precond_(Precond::none) {
  check_batch(typical, options);
  if (assembly().given > 50 * most_entries)
    fail("a system of a batch has at most {} values, and this one has {}", 50 * most_entries,
         assembly().given);
  const MatrixPtr on_host = sent_to(typical, host_queue(), type_);
  const GraphView graph = graph_of(*on_host->structure());
  std::optional<SharedFactors> factors = complete_factors_for(*on_host, options);
  if (!factors) {
    const bool has_room = incomplete_multiplications(graph) <= most_multiplications;
    if (!has_room && options.precond == Precond::ilu0)
      fail("these rows are too long for precond ilu0 in a batch; take jacobi");
    method_ = options.method == Method::automatic ? Method::bicgstab : options.method;
    precond_ = options.precond != Precond::automatic ? options.precond
               : has_room                            ? Precond::ilu0
                                                     : Precond::jacobi;
    const std::vector<index_t> natural = identity_permutation(graph.vertices());
    factors.emplace(graph, natural, natural, precond_ == Precond::ilu0 ? Fill::pattern : Fill::diagonal);
  }

  const bool by_levels = !queue()->context().is_host();
  std::vector<int> lists;
  BatchTask task = {};
  task.rows = graph.vertices();
  task.entries = static_cast<int>(graph.edges());
  task.given_entries = static_cast<int>(assembly().given);
  task.factor_entries = factors->entries();
  task.method = method_ == Method::direct ? BY_FACTORS : method_ == Method::cg ? BY_CG : BY_BICGSTAB;
  task.most_iterations =
      static_cast<int>(std::min<offset_t>(options.max_iters.value_or(default_max_iters), largest_index));
  task.loading = append_loading(lists, assembly());
  task.factoring = factors->factoring().append_to(lists, by_levels);
  for (const bool is_transposed : {false, true}) {
    task.product = product_schedule(graph, is_transposed).append_to(lists, by_levels);
    const auto [first, second] = factors->substitutions(is_transposed);
    task.second_substitution = second.append_to(lists, by_levels);
    task.first_substitution = first.append_to(lists, by_levels);
    task.pivots = static_cast<int>(lists.size());
    std::ranges::copy(factors->pivots(is_transposed), std::back_inserter(lists));
    tasks_[is_transposed] = task;
  }
  lists_ = Buffer<int>::from_host(queue(), lists);
}

}  // namespace spargo::detail
