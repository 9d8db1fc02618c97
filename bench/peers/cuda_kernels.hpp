#pragma once

// The three steps of a CG loop that cuBLAS lacks. They run on the default stream.

namespace bench::cuda {

/// z = a * b, entry by entry.
void multiply(int n, const double* a, const double* b, double* z);
/// p = z + beta p, with beta the quotient of two device scalars, or `beta` itself where those are null.
void update_direction(int n, const double* z, const double* above, const double* below, double beta,
                      double* p);
/// quotient[0] = *above / *below, and quotient[1] its negative.
void divide(const double* above, const double* below, double* quotient);

}  // namespace bench::cuda
