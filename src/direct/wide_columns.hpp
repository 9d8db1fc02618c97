#pragma once

// The direct solver takes matrices and columns in double precision, wherever its factors are.

#include "direct/scalar.hpp"
#include "expression/program.hpp"
#include "kernels/dialect.hpp"
#include "sparse/matrix.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

inline Type double_of(Type type) { return is_complex(type) ? Type::c64 : Type::f64; }

/// Calls body<W>() with double, or with its complex kind.
template <class Body>
auto with_double_of(Type type, const Body& body) {
  return is_complex(type) ? body.template operator()<std::complex<double>>()
                          : body.template operator()<double>();
}

/// What kernels call that type.
template <class T>
using KernelValue = std::conditional_t<is_complex_type<T>, dialect::Complex<RealOf<T>>, T>;

/// In double precision, on its own queue or the host's. It may be the matrix itself.
MatrixPtr widened_on(const QueuePtr& queue, const MatrixPtr& matrix);

/// A block as column-major and in double precision on some queue: its own memory where that will do, and
/// otherwise a copy.
class WideColumns {
 public:
  static WideColumns to_read(const Block& given, const QueuePtr& queue);
  /// The given block gets them at `write_back`, or at once where `may_share`.
  static WideColumns to_write(const Block& given, const QueuePtr& queue, bool may_share) {
    return {given, queue, may_share};
  }

  const Block& block() const { return block_; }
  void write_back() const;

 private:
  WideColumns(const Block& given, const QueuePtr& queue, bool may_share);

  Block given_, block_;
  bool is_copy_;
};

/// Calls work(b, x) with such blocks, in order with the work on the given ones' queues. It gives whether x is
/// to be kept. If not, an x that overlaps b stays as it was.
template <class Work>
void with_wide_columns(const QueuePtr& queue, const Block& b, const Block& x, const Work& work) {
  std::vector<QueuePtr> others;
  for (const Block* block : {&b, &x})
    if (const QueuePtr& own = queue_of(block->values); own != queue && &own->context() == &queue->context())
      others.push_back(own);
  in_order_with(*queue, others, [&] {
    const auto in = WideColumns::to_read(b, queue);
    const auto out = WideColumns::to_write(x, queue, !overlap(b.values, x.values));
    if (work(in.block(), out.block())) out.write_back();
  });
}

}  // namespace spargo::detail
