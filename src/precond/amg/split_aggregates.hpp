#pragma once

#include "precond/amg/prolongator.hpp"
#include "precond/amg/strength.hpp"
#include "ranks/split_matrix.hpp"

namespace spargo::detail {

/// The kernels take a square matrix, so a strip is given an empty row for each column of another rank.
StructurePtr with_ghost_rows(const StructurePtr& strip, const Numbering& columns);
StructurePtr without_ghost_rows(const StructurePtr& square, const Numbering& columns);

/// Those of a distributed matrix, with ghost rows.
StrengthGraph strong_connections(const SplitMatrix& connections, const Array& diagonal, double threshold);

/// The aggregates that one process would find. Each belongs to the rank of its seed, and may have nodes of
/// others. All calls are collective.
class SplitAggregates {
 public:
  /// For a matrix between nodes whose magnitudes are symmetric, and its strong connections.
  SplitAggregates(const SplitMatrix& connections, const StrengthGraph& graph);

  /// Those that this rank's nodes are in, or are next to.
  const Numbering& numbering() const { return *numbering_; }
  /// The own rows of the tentative prolongator, with columns for the aggregates of that numbering.
  StructurePtr tentative_structure(const NearNullSpace& fine) const;
  /// Its values, and the coarse modes of this rank's aggregates.
  std::pair<Array, NearNullSpace> tentative_values(const NearNullSpace& fine) const;

 private:
  List seeds_near(const SplitStructure& nodes, const StrengthGraph& graph);
  void send_members();

  std::optional<Numbering> numbering_;
  Buffer<index_t> of_node_;  ///< The size of the numbering stands for none.
  Array loners_;             ///< The nodes with no aggregate.
  std::optional<Route> emigrants_;
  Aggregates own_;  ///< Their members are the own nodes, and then those that arrive.
};

}  // namespace spargo::detail
