#pragma once

#include "expression/term.hpp"

#include <functional>
#include <string>
#include <vector>

namespace spargo::detail {

/// The entries that the host takes at a time. Every tile starts at a multiple of it.
inline constexpr int tile_size = 512;

/// Of a panel on the host, where a row of floats then fills a cache line.
inline constexpr int most_host_columns = 16;

inline constexpr int usual_leaf_parameter_bytes = 64;

/// Where in a program a leaf stands.
struct LeafSite {
  QueuePtr queue;
  Array input;  ///< A vector or a panel. It is contiguous, unless the leaf takes any panel.
  Array stop;   ///< Where it has memory: work may be skipped once this is not zero.
  /// Where it has memory: the pass only stores the leaf's entries there, which `before` may do instead.
  Array result;
  /// Workspace of the leaf's type, which no one else uses from `before` to the end of the pass. Ask only
  /// once.
  std::function<Array(offset_t size)> scratch;
};

/// A kernel's IN(real_t) stop and offset_t stop_at.
struct StopFlag {
  void* memory;
  offset_t offset;
  offset_t pitch;  ///< To the next column's.
};

/// The flag, or a zero where there is none of that type.
inline StopFlag stop_flag(const QueuePtr& queue, const Array& stop, Type type) {
  if (stop.memory && stop.type == real_of(type)) return {stop.memory->handle(), stop.offset, stop.pitch};
  return {queue->zeros(), 0, 0};
}

/// A leaf that is ready to give its entries.
struct BoundLeaf {
  Step before;                 ///< Optional work that must precede the pass.
  bool stores_result = false;  ///< Whether `before` fills the site's result, so that no pass is needed.
  bool uneven = false;         ///< Whether entries differ much in their work.

  /// Where it has memory, `before` leaves the entries there for the pass to read. A device that compiles
  /// takes a panel's only in this way.
  Array entries;

  // For a device that compiles. The kernel file, after `defines`, must define
  // FUNCTION value_t LEAF(index_t or offset_t row, IN(value_t) x, <parameters>).
  std::string file;
  std::string defines;
  std::vector<std::string> parameters;  ///< Their types. LEAF stands for the function's name.
  Arguments arguments;

  // For the host. A panel's rows are interleaved in the result.
  std::function<void(offset_t first, int count, void* result)> tile;
  offset_t work = 0;
};

class Leaf;
class Program;

/// A leaf's rows that are not zero for every input.
struct ActiveRows {
  Array positions;
  std::shared_ptr<const Leaf> leaf;  ///< Gives those rows alone.
};

/// What other ranks' entries of a leaf's input add to its result.
struct Halo {
  Array rows;  ///< Those that they add to.
  Term sums;   ///< For each of the rows, once the entries have arrived.
  /// Adds the sending of this rank's entries of the input, and gives the step that waits for the others'.
  std::function<Step(Program&, const Array& input)> send;
};

/// A map whose every entry may read all of its input, such as a matrix product.
class Leaf {
 public:
  virtual ~Leaf() = default;
  virtual const QueuePtr& queue() const = 0;
  virtual Type type() const = 0;
  virtual offset_t rows() const = 0;
  virtual offset_t cols() const = 0;
  virtual BoundLeaf bind(const LeafSite& site) const = 0;
  /// A bound on the size of the parameters that `bind` gives a kernel.
  virtual int parameter_bytes() const { return usual_leaf_parameter_bytes; }
  virtual bool takes_any_panel() const { return false; }
  /// What it reads beside its input, where statements can write to that.
  virtual const Array* storage() const { return nullptr; }
  /// Has a leaf only where those rows are few.
  virtual ActiveRows active_rows() const { return {}; }

  // `bind` reads this rank's part of the input alone. Where only the input is split, the result is the sum of
  // all ranks' results.
  virtual SplitPtr input_split() const { return nullptr; }
  virtual SplitPtr result_split() const { return nullptr; }
  /// Null where this rank has nothing to send or to receive.
  virtual const Halo* halo(int /*columns*/) const { return nullptr; }
};

}  // namespace spargo::detail
