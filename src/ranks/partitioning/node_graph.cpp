#include "ranks/partitioning/node_graph.hpp"

#include "sparse/nodes.hpp"

namespace spargo::detail {
namespace {

/// From a sample of this rank's rows that starts where a node of any size would. `place` has the number of
/// each of the strip's columns within the field, or -1. Gives 0 where there are too few rows.
int node_size_of_sample(const SplitMatrix& matrix, const Split& field, const List& place) {
  constexpr offset_t all_sizes = 840, usual_sizes = 12, most_rows = 4 * all_sizes;
  const offset_t unit = field.size() >= 2 * all_sizes ? all_sizes : usual_sizes;
  const offset_t first = divide_up(field.first(), unit) * unit;
  const offset_t count = std::min(field.first() + field.size() - first, most_rows) / unit * unit;
  if (count <= 0) return 0;

  const Strip strip = matrix.strip();
  const StructurePtr on_host = sent_to(strip.matrix->structure(), host_queue());
  const GraphView all = graph_of(*on_host);
  Graph sample;
  List taken;
  for (index_t row = 0; std::ssize(sample.start) <= count; ++row) {
    if (place[strip.columns.below() + row] < first) continue;
    for (offset_t k = all.start[row]; k < all.start[row + 1]; ++k) {
      if (place[all.target[k]] < 0) continue;
      sample.target.push_back(static_cast<index_t>(place[all.target[k]] % (all_sizes << 21)));
      taken.push_back(k);
    }
    sample.start.push_back(std::ssize(taken));
  }
  const QueuePtr& queue = matrix.queue();
  const auto structure =
      std::make_shared<Structure>(all_sizes << 21, Buffer<offset_t>::from_host(queue, sample.start),
                                  Buffer<index_t>::from_host(queue, sample.target));
  return unknowns_per_node(
      {structure, evaluated(queue, at_positions(strip.matrix->values(), on_device(queue, taken)))}, true);
}

}  // namespace

RowRuns node_runs(const SplitMatrix& matrix, const List& is_apart, int node_size) {
  const SplitStructure& structure = *matrix.structure();
  const SplitPtr& rows = structure.rows;
  const SplitPtr field = extent_like(rows, rows->size() - std::ranges::count(is_apart, 1)).split;
  const bool is_one_field = field->total() == rows->total();
  List place(rows->size(), -1);
  for (offset_t row = 0, next = field->first(); row < rows->size(); ++row)
    if (is_apart.empty() || !is_apart[row]) place[row] = next++;

  if (node_size == 0) {
    const int own = node_size_of_sample(
        matrix, *field, is_one_field ? structure.columns.all_global() : structure.over_columns(place));
    for (const int each : from_each_rank(rows, own)) node_size = std::gcd(node_size, each);
  }
  if (node_size == 0 || field->total() % node_size != 0) node_size = 1;

  List of_row(place.size());
  offset_t count = 0;
  for (std::size_t row = 0; row < place.size(); ++row) {
    count += place[row] < 0 || place[row] % node_size == 0;
    of_row[row] = count - 1;
  }
  const SplitPtr split = extent_like(rows, count).split;
  for (offset_t& run : of_row) run += split->first();
  return {split, std::move(of_row), is_one_field || node_size == 1 ? node_size : 0};
}

NodeGraph::NodeGraph(const SplitMatrix& matrix, const RowRuns& runs) : split_(runs.split) {
  const SplitStructure& rows = *matrix.structure();
  weigh_runs(*rows.rows, runs);
  if (runs.size == 1) {
    structure_ = sent_to(rows.strip(), host_queue());
    find_ghosts(rows.columns, rows.route);
  } else {
    const Numbering numbering = connect_runs(rows, runs);
    find_ghosts(numbering, Route::fetching(split_, host_queue(), numbering.others()));
  }
  lists_ = graph_of(*structure_);
}

void NodeGraph::weigh_runs(const Split& rows, const RowRuns& runs) {
  for (offset_t row = 0; row < rows.size(); ++row)
    if (runs.of_row[row] == split_->first() + std::ssize(first_row_))
      first_row_.push_back(rows.first() + row);
  // The last run ends where the first of a later rank starts.
  const List starts = from_each_rank(split_, first_row_.empty() ? rows.total() : first_row_[0]);
  offset_t next = rows.total();
  for (const offset_t start : std::span(starts).subspan(split_->ranks()->rank() + 1))
    next = std::min(next, start);
  weight_.resize(first_row_.size());
  for (offset_t run = split_->size() - 1; run >= 0; --run)
    weight_[run] = static_cast<index_t>(std::exchange(next, first_row_[run]) - first_row_[run]);
}

Numbering NodeGraph::connect_runs(const SplitStructure& rows, const RowRuns& runs) {
  const List run_of_column = rows.over_columns(runs.of_row);
  Numbering numbering(split_, run_of_column);
  const List vertex_of = numbering.local(run_of_column);
  const StructurePtr strip = sent_to(rows.strip(), host_queue());
  const GraphView all = graph_of(*strip);
  Graph graph;
  for (const offset_t row : first_row_) {
    offset_t last = -1;
    for (const index_t column : all.neighbours(static_cast<index_t>(row - rows.rows->first())))
      if (std::exchange(last, vertex_of[column]) != vertex_of[column])
        graph.target.push_back(static_cast<index_t>(last));
    graph.start.push_back(std::ssize(graph.target));
  }
  structure_ =
      std::make_shared<Structure>(numbering.size(), Buffer<offset_t>::from_host(host_queue(), graph.start),
                                  Buffer<index_t>::from_host(host_queue(), graph.target));
  return numbering;
}

void NodeGraph::find_ghosts(const Numbering& numbering, const Route& route) {
  first_ = static_cast<index_t>(numbering.below());
  HostVector<index_t> there(numbering.others().size());
  std::iota(there.begin(), there.begin() + first_, 0);
  std::iota(there.begin() + first_, there.end(), end());
  there = route.exchange().reversed().carry(std::move(there));

  const Array on_host = sent_to(route.taken(), host_queue(), Type::i64);
  const std::span<const offset_t> taken(buffer_of<offset_t>(on_host).data(), there.size());
  ghost_start_.assign(split_->size() + 1, 0);
  for (const offset_t vertex : taken) ++ghost_start_[vertex];
  std::partial_sum(ghost_start_.begin(), ghost_start_.end(), ghost_start_.begin());
  ghost_.resize(taken.size());
  std::size_t k = 0;
  for (const auto [rank, count] : route.exchange().to())
    for (const std::size_t last = k + count; k < last; ++k)
      ghost_[--ghost_start_[taken[k]]] = {rank, there[k]};
}

}  // namespace spargo::detail
