#include <spargo/vector.hpp>

#include "core/error.hpp"
#include "expression/program.hpp"
#include "kernels/dialect.hpp"

#include <ostream>
#include <sstream>

namespace spargo::detail {

void resize(Array& array, bool is_view, offset_t size, Init init) {
  if (array.split) fail("a distributed vector cannot change its length");
  if (size == array.size) return;
  if (is_view) fail("a view cannot change its length, here from {} to {}", array.size, size);
  Array resized = make_array(queue_of(array), array.type, size);
  const offset_t kept = std::min(size, array.size);
  evaluate(slice(resized, 0, kept), slice(array, 0, kept));
  if (init == Init::zero) evaluate(slice(resized, kept, size - kept), 0);
  array = std::move(resized);
}

void print(std::ostream& out, const Array& array) {
  dialect::with_element_type(array.type, [&]<class V>() {
    std::vector<ElementOf<dialect::type_of<V>>> values(array.size);
    download(array, values.data(), array.size);
    if (array.scalar) return void(out << values[0]);
    const std::streamsize width = out.width(0);
    out << '[';
    for (const auto& value : values) {
      out << (&value == values.data() ? "" : ", ");
      out.width(width);
      out << value;
    }
    out << ']';
  });
}

void print(std::ostream& out, const Array& array, int precision, Notation notation) {
  if (precision < 0 || precision > 1000) fail("the precision must be from 0 to 1000, and is {}", precision);
  std::ostringstream text;
  text.precision(precision);
  print(text << (notation == Notation::fixed ? std::fixed : std::scientific), array);
  out << text.str();
}

}  // namespace spargo::detail
