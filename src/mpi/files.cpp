#include "mpi/files.hpp"

#include "io/formats.hpp"
#include "mpi/partition.hpp"
#include "mpi/split_matrix.hpp"

#include <filesystem>

namespace spargo {
namespace detail {
namespace {

SplitMatrixPtr read_share(MPI_Comm communicator, const Device& device, const std::string& path, Type type) {
  const std::shared_ptr<Ranks> ranks = Channel::of(communicator);
  SplitPtr rows = even_split(ranks, 0, 1), cols;
  return together(rows, [&] {
    check_same_backend(rows, device);
    check_all_can_read(*ranks, path);
    ReadLimits limits = limits_for(type);
    limits.keep = [&](offset_t height, offset_t width, int node) {
      rows = split_for_reading(ranks, height, node);
      cols = height == width ? rows : split_for_reading(ranks, width, node);
      return own_range(*rows);
    };
    MatrixPtr share = load_problem(path, limits).matrix;
    check_fits(path, share->type(), type);
    share = sent_to(*share, Access::queue(device), type);
    return SplitMatrix::of_rows(rows, cols, std::move(share));
  });
}

Block read_share(const mpi::Partition& partition, const std::string& path, Type type) {
  const SplitPtr& split = Access::inner(partition);
  return together(split, [&] {
    check_all_can_read(*split->ranks(), path);
    const Columns columns = load_columns(path, limits_for(type), split->total(), own_range(*split));
    check_fits(path, columns.values.type, type);
    return Block{.values = sent_to(columns.values, Access::queue(partition.device()), type),
                 .rows = columns.rows,
                 .cols = columns.cols,
                 .row_split = split};
  });
}

}  // namespace

void check_all_can_read(const Ranks& ranks, const std::string& path) {
  std::error_code missing;
  if (ranks.count() > 1 && std::filesystem::is_other(path, missing))
    fail("{}: every rank reads the whole file, so it cannot be a pipe or a device; save it first", path);
}

void write_from_ranks(const std::string& path, const Block& block) {
  const SplitPtr& split = block.row_split;
  if (!split) fail("{}: not written: the values are not distributed", path);
  Channel& channel = Channel::of(split);
  const Type type = block.values.type;
  // Rank 0 gets it, and `rank` gives it.
  const auto part = [&](int rank, offset_t column) {
    Array values = make_array(host_queue(), type, split->size_on(rank));
    const std::size_t bytes = values.size * size_of(type);
    if (rank == channel.rank()) transfer(values, column_of(block, column));
    if (rank != channel.rank()) channel.receive(rank, host_address(values), bytes, values.memory);
    if (channel.rank() != 0) channel.send(0, host_address(values), bytes, values.memory);
    channel.wait();
    return values;
  };
  together(split, [&] {
    for (offset_t j = 0; channel.rank() != 0 && j < block.cols; ++j) part(channel.rank(), j);
    if (channel.rank() != 0) return;
    write_in_parts(path, split->total(), block.cols, type, [&](const auto& write) {
      for (offset_t j = 0; j < block.cols; ++j)
        for (int rank = 0; rank < channel.count(); ++rank) write(part(rank, j));
    });
  });
}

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
