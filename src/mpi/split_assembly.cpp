#include "mpi/split_assembly.hpp"

#include "core/error.hpp"
#include "device/host_memory.hpp"
#include "vector/indices.hpp"

namespace spargo {
namespace detail {
namespace {

Array global_indices(const mpi::Partition& partition, const Indices& given, std::string_view kind) {
  Array indices = indices_on(Access::queue(partition.device()), given);
  if (const Array outside = positions_outside(indices, 0, partition.total()); outside.size > 0) {
    const offset_t k = to_list(slice(outside, 0, 1))[0];
    fail("the entry at position {} has {} {}, but the matrix has {} {}s, counted from 0", k, kind,
         index_at(given, k), partition.total(), kind);
  }
  return indices;
}

template <class Assemble>
mpi::Pattern assembled(const mpi::Partition& rows, const mpi::Partition& cols, const Assemble& assemble) {
  const SplitPtr& split = Access::inner(rows);
  return together(split, [&] {
    if (split->ranks() != Access::inner(cols)->ranks())
      fail("the partitions of the rows and the columns have different communicators");
    check_same_device(*Access::queue(rows.device()), *Access::queue(cols.device()));
    check_shape(rows.size(), cols.size());
    auto assembly = std::make_shared<SplitAssembly>();
    const Numbering columns = assemble(*assembly);
    assembly->structure =
        SplitStructure::of_strip(split, columns, std::exchange(assembly->strip.structure, nullptr));
    // With large halos, the lists that made them would stay in the pool at several times the matrix's size.
    if (assembly->structure->gaps.size > 100000) release_unused_host_memory();
    return Access::make<mpi::Pattern>(std::move(assembly));
  });
}

}  // namespace

SplitMatrixPtr SplitAssembly::matrix(Array values) const {
  if (route) values = between({}, without(values, leaving), route->carry(values));
  values = assembled_values(strip, values);
  return SplitMatrix::of_values(structure, values);
}

Array SplitAssembly::in_given_order(const Array& values) const {
  Array all = detail::in_given_order(strip, values);
  if (!route) return all;
  const offset_t stayed = given - leaving.size;
  Array result = woven(slice(all, 0, stayed), leaving, 0);
  evaluate(at_positions(result, route->taken()), route->carry_back(slice(all, stayed, all.size - stayed)));
  return result;
}

mpi::Pattern pattern_on(const SplitStructurePtr& structure) {
  return Access::make<mpi::Pattern>(std::make_shared<const SplitAssembly>(
      SplitAssembly{structure, structure->own->entries() + structure->gaps.size}));
}

}  // namespace detail

namespace mpi {

using detail::Access;

Pattern Pattern::from_csr(const Partition& rows, const Partition& cols, const Indices& row_offsets,
                          const Indices& columns) {
  using namespace detail;
  return assembled(rows, cols, [&](SplitAssembly& assembly) {
    const auto row_start =
        checked_offsets(Access::queue(rows.device()), row_offsets, rows.size(), columns.size());
    const Numbered column = numbered(Access::inner(cols), global_indices(cols, columns, "column"));
    assembly.given = columns.size();
    assembly.strip = assemble_csr(column.numbering.size(), row_start, column.numbers);
    return column.numbering;
  });
}

Pattern Pattern::from_coo(const Partition& rows, const Partition& cols, const Indices& row_ids,
                          const Indices& column_ids) {
  using namespace detail;
  return assembled(rows, cols, [&](SplitAssembly& assembly) {
    if (row_ids.size() != column_ids.size())
      fail("there are {} row indices and {} column indices", row_ids.size(), column_ids.size());
    const QueuePtr queue = Access::queue(rows.device());
    const Array given_rows = global_indices(rows, row_ids, "row");
    assembly.given = row_ids.size();
    assembly.leaving = positions_outside(given_rows, rows.first(), rows.size());
    const List keys = to_list(at_positions(given_rows, assembly.leaving)), order = sorting(keys);
    const Route& route = assembly.route.emplace(Route::to_owners(
        Access::inner(rows), queue, picked(to_list(assembly.leaving), order), picked(keys, order)));
    // Ranks may give indices of different widths.
    const auto settled = [&](const Array& ids) {
      const List arrived = route.carry(to_list(at_positions(ids, route.taken())));
      const Array stayed = without(ids, assembly.leaving);
      return between({}, arrived.empty() ? stayed : convert(stayed, Type::i64), on_device(queue, arrived));
    };
    const Array row =
        evaluated(queue, convert(convert(settled(given_rows), Type::i64) - rows.first(), Type::i32));
    const Numbered column =
        numbered(Access::inner(cols), settled(global_indices(cols, column_ids, "column")));
    assembly.strip =
        assemble_coo(rows.size(), column.numbering.size(), buffer_of<index_t>(row), column.numbers);
    return column.numbering;
  });
}

Partition Pattern::row_partition() const {
  return Access::make<Partition>(inner_->structure->rows, Access::make<Device>(inner_->structure->queue()));
}

Partition Pattern::column_partition() const {
  return Access::make<Partition>(inner_->structure->columns.split(), row_partition().device());
}

std::int64_t Pattern::entries() const { return inner_->structure->entries; }
std::int64_t Pattern::given_entries() const { return inner_->given; }

}  // namespace mpi
}  // namespace spargo
