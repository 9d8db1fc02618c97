#pragma once

#include "expression/program.hpp"
#include "sparse/triangular/levels.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

class Lookahead;

/// A triangle's values in a schedule's order. A diagonal with no memory is all ones.
struct PackedTriangle {
  Array values, diagonal;
  Module* kernels = nullptr;
  Array solved = {},
        ticket = {};  ///< Where groups wait: what solves on its own queue leave ready for each other.
};

/// Work on one row that needs the same work done on the rows it depends on. The kernel files define
///   FUNCTION void row_task(index_t row, IN(offset_t) row_start, IN(index_t) column, IN(int) length,
///                          INOUT(value_t) data, INOUT(int) done, int lane, int team)
/// which calls AWAIT(done, other) before it reads what another row wrote. `length` is the Dependencies'.
/// `team` threads call it together, and may meet at TEAM_BARRIER(team).
struct RowTask {
  std::string_view files;
  std::function<void(index_t row, const offset_t* row_start, const index_t* column, const int* length)>
      on_host;
  Array data;
};

/// From the files and their row_task as C++.
template <class V>
RowTask row_task(std::string_view files,
                 void (*function)(index_t, const offset_t*, const index_t*, const int*, V*, int*, int, int),
                 const Array& data) {
  return {files,
          [function, items = buffer_of<V>(data).data()](index_t row, const offset_t* row_start,
                                                        const index_t* column, const int* length) {
            function(row, row_start, column, length, items, nullptr, 0, 1);
          },
          data};
}

/// An order for a triangle's rows in which each follows those it depends on, and many can go at once. A
/// row's position in that order is its place. It depends on the structure alone.
class Schedule {
 public:
  virtual ~Schedule() = default;
  virtual int levels() const = 0;

  /// From the structure's values in CSR order, and a diagonal by row where that has memory.
  virtual PackedTriangle pack(const Array& values, const Array& diagonal) const = 0;
  /// The solve for all columns, as a step of that program. b and x are the same, or do not overlap. The
  /// caller keeps all three arguments and the schedule alive.
  virtual Step bind(Program& program, const PackedTriangle& triangle, const Block& b,
                    const Block& x) const = 0;
  virtual void run(const RowTask& task) const = 0;
};

/// Adds the kernels that a device takes to schedule a triangle and to solve with it.
void look_ahead_to_triangles(Lookahead& ahead, Type type);

std::shared_ptr<const Schedule> schedule_on_host(const Dependencies& dependencies, const Levels& levels);
std::shared_ptr<const Schedule> schedule_on_device(const Dependencies& dependencies, const Levels& levels);

}  // namespace spargo::detail
