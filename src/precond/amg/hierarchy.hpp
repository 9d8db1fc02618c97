#pragma once

#include "precond/amg/coarsener.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/amg/fsai.hpp"
#include "precond/preconditioner.hpp"
#include "ranks/row_transfer.hpp"

namespace spargo::detail {

/// What the first hierarchy finds for the finest level, and later ones take over.
struct FinestStructures {
  Lazy<RenumberingPtr> blocks;
  Lazy<std::optional<RowTransfer>> split_blocks;
  Lazy<FsaiPattern> fsai;
};

/// Builds the levels for one set of values, from the finest down. The numbers are found in the matrix's own
/// precision, and stored for the cycle in single precision where they fit.
class Hierarchy {
 public:
  /// The diagonal has no zero.
  Hierarchy(const SparseOperatorPtr& matrix, const Array& diagonal, const Options& options,
            const Renumbering* numbering, const FinestStructures& kept);

  // Call one of these two. The first chooses the aggregates and the patterns, and the second takes earlier
  // ones.
  std::vector<Coarsening> coarsen();
  void follow(const std::vector<Coarsening>& steps);

  /// The V-cycle. The inner solver serves where the options name a coarse solver.
  Preconditioner finish(const InnerSolver& inner_solver, Demand demand);

 private:
  SparseOperatorPtr finest_in_blocks() const;
  const Coarsener& coarsener() const;
  CoarseningRules rules() const;
  bool is_small_enough() const;
  OperatorPtr for_cycle(SparseOperatorPtr matrix) const;
  void find_inverse_diagonal();
  bool wants_fsai(const Array& ratios) const;
  void add_smoothed_level();
  void descend(const Coarsening& step);
  Preconditioner coarse_solver(const InnerSolver& inner_solver, Demand demand);

  const AmgOptions& options_;
  const FinestStructures& kept_;
  Mirror mirror_;
  SparseOperatorPtr finest_;
  CurrentLevel level_;
  int finest_node_size_;
  Cycle cycle_;
  std::vector<LevelSize> sizes_;
  Work work_;
  bool has_fsai_ = false;
};

}  // namespace spargo::detail
