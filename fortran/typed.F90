! typed.inc for each type of values.

module spargo_double
#define VALUE_TYPE real(c_double)
#define TYPE_CODE type_double
#include "typed.inc"
#undef VALUE_TYPE
#undef TYPE_CODE
end module

module spargo_float
#define VALUE_TYPE real(c_float)
#define TYPE_CODE type_float
#include "typed.inc"
#undef VALUE_TYPE
#undef TYPE_CODE
end module

module spargo_complex_double
#define VALUE_TYPE complex(c_double_complex)
#define TYPE_CODE type_complex_double
#include "typed.inc"
#undef VALUE_TYPE
#undef TYPE_CODE
end module

module spargo_complex_float
#define VALUE_TYPE complex(c_float_complex)
#define TYPE_CODE type_complex_float
#include "typed.inc"
#undef VALUE_TYPE
#undef TYPE_CODE
end module
