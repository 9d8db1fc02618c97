#pragma once

// Between the library's matrices and blocks, on any device, and the plain arrays that the direct solver uses.

#include "direct/host_matrix.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

/// Calls body<W>() with double, or with its complex kind.
template <class Body>
auto with_double_of(Type type, const Body& body) {
  return is_complex(type) ? body.template operator()<std::complex<double>>()
                          : body.template operator()<double>();
}

template <class W>
MatrixPtr on_host_as(const MatrixPtr& matrix) {
  if (matrix->queue()->context().is_host() && matrix->type() == type_of<W>) return matrix;
  return sent_to(*matrix, host_queue(), type_of<W>);
}

/// For what on_host_as gave, which must outlive the result.
template <class W>
HostMatrix<W> arrays_of(const Matrix& matrix) {
  return {graph_of(*matrix.structure()), buffer_of<W>(matrix.values()).data()};
}

/// A block's columns on the host: its own memory where that will do, and otherwise a copy.
template <class W>
class HostColumns {
 public:
  static HostColumns to_read(const Block& block) {
    HostColumns own(block, false);
    for (offset_t j = 0; j < block.cols && own.copy_.memory; ++j)
      transfer(own.column_of_copy(j),
               contiguous_on(host_queue(), sent_to(column_of(block, j), host_queue(), type_of<W>)));
    return own;
  }

  /// The block gets them at `write_back`, or at once where `may_share`.
  static HostColumns to_write(const Block& block, bool may_share) { return {block, !may_share}; }

  const ColumnSpan<W>& columns() const { return columns_; }

  void write_back() const {
    for (offset_t j = 0; j < block_.cols && copy_.memory; ++j)
      transfer(column_of(block_, j),
               contiguous_on(host_queue(), convert(column_of_copy(j), block_.values.type)));
  }

 private:
  HostColumns(const Block& block, bool must_copy) : block_(block), columns_{nullptr, block.rows, block.cols} {
    if (block.rows == 0 || block.cols == 0) return;
    const Array first = column_of(block, 0);
    const bool is_plain = first.type == type_of<W> && is_contiguous(first);
    if (is_plain && !must_copy && queue_of(first)->context().is_host()) {
      columns_.data = reinterpret_cast<W*>(host_address(first));
      columns_.lead = column_step(block);
      return;
    }
    copy_ = make_array(host_queue(), type_of<W>, block.rows * block.cols);
    columns_.data = reinterpret_cast<W*>(host_address(copy_));
  }

  Array column_of_copy(offset_t j) const { return slice(copy_, j * block_.rows, block_.rows); }

  Block block_;
  Array copy_;
  ColumnSpan<W> columns_;
};

}  // namespace spargo::detail
