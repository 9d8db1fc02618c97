#include "api/communicator.hpp"

#include "api/conversions.hpp"
#include "io/shares.hpp"
#include "ranks/split_matrix.hpp"
#include "ranks/splits.hpp"

namespace spargo::api {

using detail::SplitMatrix, detail::SplitPtr;

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : all_(even_split(std::make_shared<detail::Channel>(std::move(transport)), 0, 1)) {}

std::string Communicator::device_for(const std::string& name) const {
  return together(all_, [&] { return take_share_of_node(all_, name); });
}

Operator Communicator::joined(const Operator& rows, const std::optional<Operator>& earlier) const {
  return together(all_, [&] {
    const detail::MatrixPtr own = matrix_in(rows);
    if (!on_any_rank(all_, !earlier))
      return as_handle(
          SplitMatrix::of_values(as_split(*Access::inner(*earlier))->structure(), own->values()));
    check_same_backend(all_, rows.device());
    const SplitPtr split = extent_like(all_, own->rows()).split;
    if (own->cols() != split->total())
      fail(
          "the ranks have {} rows together, and A has {} columns; each gives its own rows of a square matrix",
          split->total(), own->cols());
    return as_handle(SplitMatrix::of_rows(split, split, own));
  });
}

Operator Communicator::read_rows(const std::string& source) const {
  return together(all_, [&] { return as_handle(read_share_of_matrix(all_, source, Type::f64).rows); });
}

}  // namespace spargo::api
