#include "api/team.hpp"

#include "io/formats.hpp"

namespace spargo::api {

detail::SparseOperatorPtr Team::joined(detail::MatrixPtr rows, const detail::SplitPtr&) const { return rows; }

void Team::write(const std::string& path, const detail::Block& columns) const {
  write_in_parts(path, columns.rows, columns.cols, columns.values.type, [&](const auto& write) {
    for (std::int64_t j = 0; j < columns.cols; ++j) write(column_of(columns, j));
  });
}

}  // namespace spargo::api
