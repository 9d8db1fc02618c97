#include "api/support.hpp"

namespace spargo::api {

Precision parse_precision(std::string_view name) {
  if (name == "single") return Precision::single;
  if (name == "double") return Precision::double_;
  fail("there is no precision '{}'; choose from single, double", name);
}

Type value_type(Precision precision, bool is_complex) {
  const Type real = precision == Precision::single ? Type::f32 : Type::f64;
  return is_complex ? complex_of(real) : real;
}

}  // namespace spargo::api
