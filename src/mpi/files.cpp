#include "io/formats.hpp"
#include "io/shares.hpp"
#include "mpi/communicator.hpp"
#include "ranks/split_matrix.hpp"
#include "ranks/splits.hpp"

namespace spargo {
namespace detail {
namespace {

SplitMatrixPtr read_share(MPI_Comm communicator, const Device& device, const std::string& path, Type type) {
  const SplitPtr all = even_split(channel_of(communicator), 0, 1);
  return together(all, [&] {
    check_same_backend(all, device);
    MatrixShare share = read_share_of_matrix(all, path, type);
    check_fits(path, share.rows->type(), type);
    share.rows = sent_to(*share.rows, Access::queue(device), type);
    return SplitMatrix::of_rows(share.row_split, share.column_split, std::move(share.rows));
  });
}

Block read_share(const mpi::Partition& partition, const std::string& path, Type type) {
  const SplitPtr& split = Access::inner(partition);
  return together(split, [&] {
    check_all_can_read(*split->ranks(), path);
    ReadLimits limits = limits_for(type);
    limits.readers = split;
    const Columns columns = load_columns(path, limits, split->total(), own_range(*split));
    check_fits(path, columns.values.type, type);
    return Block{.values = sent_to(columns.values, Access::queue(partition.device()), type),
                 .rows = columns.rows,
                 .cols = columns.cols,
                 .row_split = split};
  });
}

}  // namespace

}  // namespace detail

namespace mpi {

using detail::Access, detail::type_of;

template <Value T>
SparseMatrix<T> read_matrix(MPI_Comm communicator, const Device& device, const std::string& path) {
  return Access::make<SparseMatrix<T>>(detail::read_share(communicator, device, path, type_of<T>));
}

template <Value T>
DenseMatrix<T> read_dense(const Partition& partition, const std::string& path) {
  return Access::make<DenseMatrix<T>>(detail::read_share(partition, path, type_of<T>));
}

template <Value T>
Vector<T> read_vector(const Partition& partition, const std::string& path) {
  const detail::Block block = detail::read_share(partition, path, type_of<T>);
  if (block.cols != 1)
    detail::fail("{}: it has {} columns, so it is not a vector; use read_dense", path, block.cols);
  return Access::make<Vector<T>>(column_of(block, 0), false);
}

template <Value T>
void write_dense(const std::string& path, const DenseMatrix<T>& matrix) {
  write_from_ranks(path, Access::inner(matrix));
}

template <Value T>
void write_vector(const std::string& path, const Vector<T>& vector) {
  const detail::Array& values = Access::inner(vector);
  detail::write_from_ranks(path, {.values = contiguous_on(queue_of(values), own_part(values)),
                                  .rows = values.size,
                                  .cols = 1,
                                  .row_split = values.split});
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)                                                           \
  template SparseMatrix<T> read_matrix<T>(MPI_Comm, const Device&, const std::string&); \
  template DenseMatrix<T> read_dense<T>(const Partition&, const std::string&);          \
  template Vector<T> read_vector<T>(const Partition&, const std::string&);              \
  template void write_dense<T>(const std::string&, const DenseMatrix<T>&);              \
  template void write_vector<T>(const std::string&, const Vector<T>&);
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace mpi
}  // namespace spargo
