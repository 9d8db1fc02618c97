#pragma once

// The functions of expressions, as C++ overloads.

#include "kernels/dialect.hpp"

namespace spargo::dialect {

#define R f32
#define C c32
#include "expression/floating.kernel"
#include "expression/ordered.kernel"
#undef R
#undef C
#define R f64
#define C c64
#include "expression/floating.kernel"
#include "expression/ordered.kernel"
#undef R
#undef C

#define U u32
#define R i32
#include "expression/ordered.kernel"
#include "kernels/integer.kernel"
#undef R
#define R u32
#include "expression/ordered.kernel"
#include "kernels/integer.kernel"
#undef R
#undef U
#define U u64
#define R i64
#include "expression/ordered.kernel"
#include "kernels/integer.kernel"
#undef R
#define R u64
#include "expression/ordered.kernel"
#include "kernels/integer.kernel"
#undef R
#undef U

#include "expression/ranked.kernel"

}  // namespace spargo::dialect
