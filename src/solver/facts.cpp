#include "solver/facts.hpp"

#include "kernels/launch.hpp"

namespace spargo::dialect {
template <class V>
struct FactKernels {
  SPARGO_KERNEL_FILE("solver/facts", V);
#include "solver/facts.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

RowFacts row_facts(const Matrix& matrix) {
  const Structure& structure = *matrix.structure();
  const index_t rows = structure.rows();
  const Array ratio = make_array(matrix.queue(), real_of(matrix.type()), rows);
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::FactKernels<V>, weigh_rows), rows, rows,
           structure.row_start(), structure.column(), matrix.values(), ratio);
  });
  const Array counts = make_array(matrix.queue(), Type::i64, 2);
  Program program(matrix.queue());
  program.sum(element(counts, 0), convert(is_true(ratio * 0.0), Type::i64));
  program.sum(element(counts, 1), convert(less(ratio, 0.97), Type::i64));
  program.run();
  const std::vector<offset_t> count = buffer_of<offset_t>(counts).to_host();
  return {count[0], count[0] > 0 ? first_true(not_equal(ratio, ratio)) : -1,
          count[0] == 0 && 10 * count[1] >= 9 * offset_t{rows}};
}

double rounding_in_product(const Matrix& matrix, Mode mode, const Array& x) {
  const auto sizes =
      std::make_shared<Matrix>(matrix.structure(), evaluated(matrix.queue(), abs(matrix.values())));
  const Term product = sizes->formula(mode, abs(x));
  return epsilon_of(x.type) * value_of(evaluate_scalar(product, product->type, Reduction::norm2));
}

}  // namespace spargo::detail
