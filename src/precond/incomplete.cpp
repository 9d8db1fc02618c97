// Incomplete factors on a pattern that is fixed beforehand: ILU(0), IC(0), ILU(k) and block ILU differ only
// in that pattern. The numbers are found on the device, in the order of the lower triangular solve.

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"
#include "precond/factor_patterns.hpp"
#include "precond/factors.hpp"
#include "precond/precond.hpp"
#include "sparse/toolbox.hpp"
#include "sparse/triangular/schedule.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
template <class V>
struct IncompleteKernels {
  SPARGO_KERNEL_FILE("sparse/search precond/incomplete", V);
#include "sparse/search.kernel"

#include "precond/incomplete.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

FactorPattern pattern_for(MatrixPtr matrix, bool multicolour, int levels) {
  matrix = with_diagonal(matrix);
  Buffer<index_t> order;
  if (multicolour) {
    order = order_by_colour(matrix);
    matrix = permuted(*matrix, order, order);
  }
  return {levels > 0 ? with_fill(matrix->structure(), levels) : matrix->structure(), order};
}

MatrixPtr factored(const FactorPattern& pattern, const Matrix& matrix, double shift = 0) {
  const Array values = values_on(pattern, matrix, shift);
  with_type(values.type, [&]<class V>() {
    using Kernels = dialect::IncompleteKernels<V>;
    pattern.structure->schedule(Triangle::lower)
        .run(row_task(Kernels::file, vectorised<&Kernels::row_task>(), values));
  });
  return std::make_shared<Matrix>(pattern.structure, values);
}

Preconditioner ilu(const FactorPattern& pattern, const Matrix& matrix, int sweeps, std::string note = {}) {
  const MatrixPtr factors = factored(pattern, matrix);
  if (const offset_t row = first_unusable_pivot(*factors); row >= 0)
    return {nullptr, zero_pivot_note(pattern.order ? pattern.order.read(row) : row)};
  return {inverse_of_factors(factors, pattern.order, pattern.order, sweeps), std::move(note)};
}

std::string fill_note(const FactorPattern& pattern, const Matrix& matrix, int levels) {
  if (levels == 0) return {};
  return fmt::format("The pattern was found on the host, and has {}.",
                     describe_fill(pattern.structure->entries(), matrix));
}

}  // namespace

Preconditioner ilu0(const MatrixPtr& matrix, const Ilu0Options& options, const Analyses& kept) {
  return ilu(kept.ilu0.get([&] { return pattern_for(matrix, options.multicolour, 0); }), *matrix,
             options.sweeps);
}

Preconditioner iluk(const MatrixPtr& whole, const IlukOptions& options, const Analyses& kept) {
  const MatrixPtr matrix = options.levels > 0 ? without_dense_rows(whole)->own_block() : whole;
  const FactorPattern& pattern =
      kept.iluk.get([&] { return pattern_for(matrix, options.multicolour, options.levels); });
  return ilu(pattern, *matrix, options.sweeps, fill_note(pattern, *matrix, options.levels));
}

Preconditioner block_ilu(const MatrixPtr& matrix, const BlockIluOptions& options, const Analyses& kept) {
  const FactorPattern& pattern = kept.block_ilu.get([&] {
    const offset_t size = options.size.value_or(std::max<offset_t>(divide_up(matrix->rows(), 64), 256));
    return pattern_for(within_blocks(*matrix, block_bounds(*matrix, options.offsets, size)),
                       options.multicolour, options.levels);
  });
  return ilu(pattern, *matrix, options.sweeps, fill_note(pattern, *matrix, options.levels));
}

// On a Hermitian matrix the same elimination gives L and U = D Lᴴ, so both solves have their rows at hand.
// A pivot of the wrong sign is met by enlarging the diagonal (Manteuffel, 1980).
Preconditioner ic0(const MatrixPtr& matrix, const Ic0Options& options, const Analyses& kept) {
  const int sign = sign_of_diagonal(*matrix);
  if (!matrix->is_hermitian())
    return {nullptr, "IC(0) needs a matrix that is Hermitian, or real and symmetric, and this one is not.",
            Reason::indefinite};
  if (sign == 0)
    return {nullptr, "IC(0) needs a definite matrix, and this one's diagonal has a zero or both signs.",
            Reason::indefinite};
  const FactorPattern& pattern =
      kept.ic0.get([&] { return pattern_for(with_mirror_image(matrix), options.multicolour, 0); });
  const Array diagonal = matrix->diagonal();
  const Term least = 16 * epsilon_of(diagonal.type) *
                     abs(pattern.order ? at_positions(diagonal, as_array(pattern.order)) : diagonal);
  // A definite matrix is diagonally dominant, once scaled, by the time the shift is a row's length.
  for (double shift = 0; shift <= 2.0 * matrix->structure()->longest_row();
       shift = std::max(2 * shift, 1e-3)) {
    const MatrixPtr factors = factored(pattern, *matrix, shift);
    if (any(less(sign * real(factors->diagonal()), least)) || first_unusable_pivot(*factors) >= 0) continue;
    return {.op = inverse_of_factors(factors, pattern.order, pattern.order, options.sweeps),
            .note = shift == 0
                        ? ""
                        : fmt::format("A pivot lost its sign, so IC(0) is of A + {:g} diag(A).", shift),
            .shift = shift};
  }
  return {nullptr, "IC(0) meets a pivot of the wrong sign with any shift, so the matrix is indefinite.",
          Reason::indefinite};
}

}  // namespace spargo::detail
