#include "core/error.hpp"
#include "mpi/communicator.hpp"
#include "ranks/splits.hpp"
#include "vector/linear_operator.hpp"

namespace spargo {
namespace detail {
namespace {

/// For work that has no rows yet.
SplitPtr all_of(MPI_Comm communicator) { return even_split(channel_of(communicator), 0, 1); }

template <Element T, class Fill>
Vector<T> filled(const mpi::Partition& partition, offset_t given, const Fill& fill) {
  return together(Access::inner(partition), [&] {
    if (given != partition.size())
      fail("the rank holds {} rows, and there are {} values", partition.size(), given);
    auto made = Access::make<Vector<T>>(
        make_array(Access::queue(partition.device()), type_of<T>, Access::inner(partition)), false);
    fill(made);
    return made;
  });
}

template <Value T>
Operator<T> spread(const mpi::Partition& partition, const Operator<T>& own, bool takes_parts) {
  return together(Access::inner(partition), [&] {
    if (Access::inner(own)->height().split) fail("this operator is distributed already");
    if (own.rows() != partition.size() || own.cols() != partition.size())
      fail("the rank holds {} rows, and its operator is {} x {}", partition.size(), own.rows(), own.cols());
    return Access::make<Operator<T>>(over_ranks(Access::inner(own), Access::inner(partition), takes_parts));
  });
}

}  // namespace

}  // namespace detail

namespace mpi {

using detail::Access, detail::fail;

Device device_for(MPI_Comm communicator, std::string_view name) {
  const detail::SplitPtr all = detail::all_of(communicator);
  return together(all, [&] { return Device(detail::take_share_of_node(all, std::string(name))); });
}

Partition::Partition(MPI_Comm communicator, const Device& device, std::int64_t size)
    : inner_(detail::all_of(communicator)), device_(device) {
  together([&] {
    if (size < 0) fail("a rank cannot hold {} rows", size);
    check_same_backend(inner_, device);
    inner_ = extent_like(inner_, size).split;
  });
}

Partition Partition::even(MPI_Comm communicator, const Device& device, std::int64_t total,
                          std::int64_t node) {
  const detail::SplitPtr all = detail::all_of(communicator);
  return detail::together(all, [&] {
    if (total < 0 || node < 1) fail("there cannot be {} rows in nodes of {}", total, node);
    if (const std::array own = {total, node}, first = from_each_rank(all, own)[0]; own != first)
      fail("it gives {} rows in nodes of {}, and rank 0 gives {} in nodes of {}", total, node, first[0],
           first[1]);
    check_same_backend(all, device);
    return Partition(even_split(all->ranks(), total, node), device);
  });
}

int Partition::rank() const { return inner_->ranks()->rank(); }
int Partition::ranks() const { return inner_->ranks()->count(); }
std::int64_t Partition::total() const { return inner_->total(); }
std::int64_t Partition::first() const { return inner_->first(); }
std::int64_t Partition::size() const { return inner_->size(); }

int Partition::owner(std::int64_t row) const {
  if (row < 0 || row >= total()) fail("there is no row {} among {}", row, total());
  return inner_->owner(row);
}

void Partition::together(const std::function<void()>& work) const { detail::together(inner_, work); }

template <Element T>
Vector<T> vector(const Partition& partition, T value) {
  return detail::filled<T>(partition, partition.size(), [&](Vector<T>& made) { made = value; });
}

template <Element T>
Vector<T> vector(const Partition& partition, std::span<const T> own) {
  return detail::filled<T>(partition, std::ssize(own), [&](Vector<T>& made) { made.from_host(own); });
}

template <Element T>
Vector<T> vector(const Partition& partition, const Vector<T>& own) {
  return detail::filled<T>(partition, own.size(), [&](Vector<T>& made) { made.copy_from(own); });
}

template <Value T>
DenseMatrix<T> dense_matrix(const Partition& partition, std::int64_t cols, Order order) {
  const detail::SplitPtr& split = Access::inner(partition);
  return together(split, [&] {
    if (const std::int64_t first = from_each_rank(split, cols)[0]; cols != first)
      fail("it gives {} columns, and rank 0 gives {}", cols, first);
    DenseMatrix<T> made(partition.device(), partition.size(), cols, order);
    Access::inner(made).row_split = split;
    return made;
  });
}

template <Value T>
Operator<T> make_operator(const Partition& partition, typename Operator<T>::Function plain,
                          typename Operator<T>::Function transposed, typename Operator<T>::Function adjoint) {
  return together(Access::inner(partition), [&] {
    return detail::spread(partition,
                          Operator<T>(partition.device(), partition.size(), partition.size(),
                                      std::move(plain), std::move(transposed), std::move(adjoint)),
                          false);
  });
}

template <Value T>
Operator<T> per_rank(const Partition& partition, const Operator<T>& own) {
  return detail::spread(partition, own, true);
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE_VECTORS(T)                                 \
  template Vector<T> vector<T>(const Partition&, T);                  \
  template Vector<T> vector<T>(const Partition&, std::span<const T>); \
  template Vector<T> vector<T>(const Partition&, const Vector<T>&);
#define SPARGO_INSTANTIATE(T)                                                                           \
  SPARGO_INSTANTIATE_VECTORS(T)                                                                         \
  template DenseMatrix<T> dense_matrix<T>(const Partition&, std::int64_t, Order);                       \
  template Operator<T> make_operator<T>(const Partition&, Operator<T>::Function, Operator<T>::Function, \
                                        Operator<T>::Function);                                         \
  template Operator<T> per_rank<T>(const Partition&, const Operator<T>&);
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE
SPARGO_INSTANTIATE_VECTORS(std::int32_t)
SPARGO_INSTANTIATE_VECTORS(std::uint32_t)
SPARGO_INSTANTIATE_VECTORS(std::int64_t)
SPARGO_INSTANTIATE_VECTORS(std::uint64_t)

}  // namespace mpi
}  // namespace spargo
