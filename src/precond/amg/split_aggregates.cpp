#include "precond/amg/split_aggregates.hpp"

#include "ranks/row_fetch.hpp"
#include "sparse/blocks.hpp"

namespace spargo::detail {
namespace {

StructurePtr with_row_starts(const Structure& given, const Array& start) {
  const Structure& nodes = given.nodes();
  return in_blocks(std::make_shared<Structure>(nodes.cols(), buffer_of<offset_t>(start), nodes.column()),
                   given.blocks().height, given.blocks().width);
}

GhostVertices ghosts_in(const SplitStructure& structure) {
  return {structure.rows, structure.columns.below(), [&structure](const Array& all) {
            const offset_t below = structure.columns.below(), above = structure.columns.above(),
                           own = structure.rows->size();
            const Array fetched = structure.route.carry(slice(all, below, own));
            evaluate(slice(all, 0, below), slice(fetched, 0, below));
            evaluate(slice(all, below + own, above), slice(fetched, below, above));
          }};
}

Buffer<index_t> as_narrow(const QueuePtr& queue, const List& list) {
  return Buffer<index_t>::from_host(queue, std::vector<index_t>(list.begin(), list.end()));
}

}  // namespace

StructurePtr with_ghost_rows(const StructurePtr& strip, const Numbering& columns) {
  const QueuePtr& queue = strip->queue();
  return with_row_starts(
      *strip, between(on_device(queue, List(columns.below(), 0)), as_array(strip->nodes().row_start()),
                      on_device(queue, List(columns.above(), strip->nodes().entries()))));
}

StructurePtr without_ghost_rows(const StructurePtr& square, const Numbering& columns) {
  return with_row_starts(
      *square, evaluated(square->queue(), slice(as_array(square->nodes().row_start()), columns.below(),
                                                columns.split()->size() + 1)));
}

StrengthGraph strong_connections(const SplitMatrix& connections, const Array& diagonal, double threshold) {
  const SplitStructure& structure = *connections.structure();
  const Matrix square(with_ghost_rows(without_blocks(structure.strip()), structure.columns),
                      connections.strip_values());
  return strong_connections(square, abs(structure.columns.around(diagonal, structure.route.carry(diagonal))),
                            threshold, ghosts_in(structure));
}

SplitAggregates::SplitAggregates(const SplitMatrix& connections, const StrengthGraph& graph) {
  const SplitStructure& nodes = *connections.structure();
  const QueuePtr& queue = nodes.queue();
  const List seed_of = seeds_near(nodes, graph);
  const Array number = evaluated(queue, min(positions(std::ssize(seed_of) + 1), numbering_->size()));
  const Buffer<index_t> of_all =
      join_aggregates(*with_ghost_rows(without_blocks(nodes.strip()), nodes.columns), graph.strength,
                      as_narrow(queue, seed_of), buffer_of<offset_t>(number));
  of_node_ = buffer_of<index_t>(
      evaluated(queue, slice(as_array(of_all), nodes.columns.below(), nodes.rows->size())));
  send_members();
}

/// For each node and ghost, the aggregate whose seed is that node or its neighbour; or -1. It makes the
/// numbering.
List SplitAggregates::seeds_near(const SplitStructure& nodes, const StrengthGraph& graph) {
  const IndependentSet seeds =
      distance2_independent_set(graph.strong->row_start(), graph.strong->column(), ghosts_in(nodes));
  const auto own_part_of = [&](const Array& all) {
    return to_list(slice(all, nodes.columns.below(), nodes.rows->size()));
  };
  List of_seed = own_part_of(as_array(seeds.is_member));
  const SplitPtr split = extent_like(nodes.rows, std::ranges::count(of_seed, 1)).split;
  for (offset_t next = split->first(); offset_t & each : of_seed) each = each ? next++ : -1;
  of_seed = nodes.over_columns(of_seed);

  List near = own_part_of(as_array(seeds.adjacent_member));
  for (offset_t& each : near) each = each < 0 ? -1 : of_seed[each];
  near = nodes.over_columns(near);
  List found = near;
  std::erase(found, -1);
  numbering_.emplace(split, found);
  found = numbering_->local(std::move(found));
  for (auto next = found.begin(); offset_t & each : near) each = each < 0 ? -1 : *next++;
  return near;
}

void SplitAggregates::send_members() {
  const QueuePtr& queue = of_node_.queue();
  const SplitPtr& split = numbering_->split();
  const offset_t count = split->size();
  List of_node = to_list(as_array(of_node_)), loners, leaving, keys;
  for (offset_t node = 0; node < std::ssize(of_node); ++node) {
    const offset_t aggregate = of_node[node], own = aggregate - numbering_->below();
    of_node[node] = own >= 0 && own < count ? own : count;
    if (aggregate == numbering_->size()) {
      loners.push_back(node);
    } else if (of_node[node] == count) {
      leaving.push_back(node);
      keys.push_back(aggregate);
    }
  }
  const List order = sorting(keys);
  keys = numbering_->global(picked(keys, order));
  emigrants_ = Route::to_owners(split, queue, picked(leaving, order), keys);
  for (const offset_t aggregate : emigrants_->carry(keys)) of_node.push_back(aggregate - split->first());
  loners_ = on_device(queue, loners);
  own_ = with_members(static_cast<index_t>(count), as_narrow(queue, of_node));
}

StructurePtr SplitAggregates::tentative_structure(const NearNullSpace& fine) const {
  return detail::tentative_structure({.count = static_cast<index_t>(numbering_->size()), .of_node = of_node_},
                                     fine);
}

// An aggregate's rank gets the modes of its other nodes, and sends their orthonormal rows back.
std::pair<Array, NearNullSpace> SplitAggregates::tentative_values(const NearNullSpace& fine) const {
  const offset_t block = offset_t{fine.node_size} * fine.modes, own = fine.vectors.size;
  const Route modes = emigrants_->widened(block);
  NearNullSpace all = fine;
  all.vectors = between({}, fine.vectors, modes.carry(fine.vectors));
  all.scale = between({}, own_part(fine.scale), emigrants_->widened(fine.node_size).carry(fine.scale));
  const Array row_start = evaluated(of_node_.queue(), positions(all.scale.size + 1) * fine.modes);
  const auto [values, coarse] =
      orthonormal_modes(buffer_of<offset_t>(row_start), all.vectors.size, own_, all);
  evaluate(at_positions(values, modes.taken()), modes.carry_back(slice(values, own, values.size - own)));
  return {without(slice(values, 0, own), widened(loners_, block)), coarse};
}

}  // namespace spargo::detail
