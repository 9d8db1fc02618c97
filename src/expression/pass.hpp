#pragma once

#include "expression/leaf.hpp"
#include "expression/scratch.hpp"
#include "expression/term.hpp"

#include <future>
#include <map>
#include <variant>
#include <vector>

namespace spargo::detail {

struct Statement {
  Array target;
  Term value;
  Reduction reduction = Reduction::none;
  bool with_next = false;  ///< Its target is written only once the next statement's value is known.
};

/// What a thread keeps for the statement's reduction, with room for padding.
inline int state_bytes(const Statement& statement) {
  const auto item = static_cast<int>(size_of(statement.value->type));
  switch (statement.reduction) {
    case Reduction::none: return 0;
    case Reduction::norm2: return size_of(real_of(statement.value->type)) == 8 ? 24 : 16;
    case Reduction::argmax: return 16;
    default: return std::max(item, 8);
  }
}

/// Statements that run as one sweep over their vectors, then as one step on scalars.
struct Pass {
  // These keep a kernel's parameters and its local memory within what devices allow.
  static constexpr std::size_t most_statements = 16;
  static constexpr int most_state_bytes = 96;

  offset_t size = 0;
  std::vector<Statement> sweep = {};    ///< Vector assignments and reductions, in order for each entry.
  std::vector<Statement> scalars = {};  ///< After the reductions have finished.
  Array stop = {};                      ///< Where it has memory: the pass does nothing unless this is zero.
  std::map<const Node*, BoundLeaf> leaves = {};
  /// Of every target. A panel's `stop` may be one too, and then holds back each column on its own. A column
  /// gets the same bits as it would alone.
  int columns = 1;
  std::vector<Term> replaced =
      {};  ///< These keep alive the leaves whose entries the statements now read from memory.
};

/// The widest panel that the device's passes and products take.
int most_columns(const Context& context);

/// The columns of a panel whose flag is zero, or all with no flag. It waits.
std::vector<int> running_columns(const Array& stop, int columns);

/// The pass as tiled SIMD loops on the host. The pass must outlive the step.
Step host_step(const Pass& pass, const Tuning& tuning);

/// A pass of one assignment with no leaf, now, with none of the keeping that a step needs.
void assign_on_host(const Statement& statement, const Tuning& tuning);

/// The pass as one generated kernel: at once, or from another thread where that has to be compiled first.
/// The pass and the scratch must outlive the step.
std::variant<Step, std::future<Step>> device_step(const Pass& pass, const QueuePtr& queue, Scratch& scratch);

/// Lists the kernels of a pass on the host for the Lookahead of this thread, if it has one.
void look_ahead_to(const Pass& pass);

}  // namespace spargo::detail
