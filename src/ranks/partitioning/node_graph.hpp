#pragma once

#include "ranks/split_matrix.hpp"

namespace spargo::detail {

/// The runs of a distributed matrix's rows that stay together. A run belongs to the rank of its first row.
struct RowRuns {
  SplitPtr split;
  List of_row;  ///< For each of this rank's rows, the global number of its run.
  int size;     ///< Of all runs, or 0 where they differ.
};

/// Each row that `is_apart`, which may be empty, is a run of its own. The others come in nodes of `node_size`
/// rows; with 0 the matrix shows how many.
RowRuns node_runs(const SplitMatrix& matrix, const List& is_apart, int node_size);

/// The connections between the runs, on the host, as their first rows have them. They need not be symmetric.
/// Vertices count as in `numbering`, and this rank's own are those from `first` up to `end`.
class NodeGraph {
 public:
  NodeGraph(const SplitMatrix& matrix, const RowRuns& runs);

  const SplitPtr& split() const { return split_; }
  const Structure& structure() const { return *structure_; }
  index_t first() const { return first_; }
  index_t end() const { return first_ + static_cast<index_t>(split_->size()); }
  /// With the ghosts, which are the other ranks' vertices that the own ones have edges to.
  index_t vertices() const { return structure_->cols(); }

  // These take an own vertex.
  offset_t global(index_t vertex) const { return split_->first() + vertex - first_; }
  /// They may include itself.
  std::span<const index_t> neighbours(index_t vertex) const { return lists_.neighbours(vertex - first_); }
  /// Its rows.
  index_t weight(index_t vertex) const { return weight_[vertex - first_]; }
  /// The global number of its first row.
  offset_t first_row(index_t vertex) const { return first_row_[vertex - first_]; }

  /// Sends the values of some own vertices to their ghosts on other ranks. Gives the ghosts that have changed
  /// here. It is collective.
  template <class Value>
  HostVector<index_t> publish(std::span<const index_t> changed, HostVector<Value>& values) const {
    struct Change {
      index_t vertex;
      Value value;
    };
    List counts(split_->ranks()->count());
    for (const index_t vertex : changed)
      for (const Ghost& ghost : ghosts_of(vertex)) ++counts[ghost.rank];
    const Exchange exchange(split_, counts);
    HostVector<Change> changes(std::accumulate(counts.begin(), counts.end(), offset_t{0}));
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), offset_t{0});
    for (const index_t vertex : changed)
      for (const Ghost& ghost : ghosts_of(vertex))
        changes[counts[ghost.rank]++] = {ghost.vertex, values[vertex]};

    changes = exchange.carry(std::move(changes));
    HostVector<index_t> ghosts(changes.size());
    for (std::size_t k = 0; k < changes.size(); ++k) values[ghosts[k] = changes[k].vertex] = changes[k].value;
    return ghosts;
  }

 private:
  /// An own vertex as another rank counts it.
  struct Ghost {
    int rank;
    index_t vertex;
  };

  void weigh_runs(const Split& rows, const RowRuns& runs);
  Numbering connect_runs(const SplitStructure& rows, const RowRuns& runs);
  void find_ghosts(const Numbering& numbering, const Route& route);
  std::span<const Ghost> ghosts_of(index_t vertex) const {
    return {ghost_.data() + ghost_start_[vertex - first_], ghost_.data() + ghost_start_[vertex - first_ + 1]};
  }

  SplitPtr split_;
  StructurePtr structure_;
  GraphView lists_;
  index_t first_ = 0;
  HostVector<index_t> weight_;
  HostVector<offset_t> first_row_, ghost_start_;
  HostVector<Ghost> ghost_;
};

}  // namespace spargo::detail
