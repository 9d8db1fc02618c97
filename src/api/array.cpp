#include "api/array.hpp"

#include <spargo/interop.hpp>

#include "api/conversions.hpp"

namespace spargo::api {

Array Array::borrow(const Device& device, Type type, const void* data, std::int64_t rows, std::int64_t cols,
                    std::shared_ptr<const void> owner) {
  if (cols < 1 || cols > detail::largest_index) fail("an array cannot have {} columns", cols);
  detail::Array all = detail::borrow_pointer(device, type, data, rows * cols);
  all.memory = keeping(all.memory, std::move(owner));
  return Array({detail::slice(all, 0, rows), static_cast<int>(cols - 1), rows});
}

Array Array::empty(const Device& device, Type type, std::int64_t size, int tangents) {
  detail::bytes_for(size, 1);  // It refuses a negative size, which would stand for a scalar.
  return Array(allocate_duals(Access::queue(device), type, size, tangents));
}

Device Array::device() const { return device_of(inner_.value); }
void* Array::data() const { return detail::native_pointer(inner_.value); }
bool Array::is_contiguous() const { return detail::is_contiguous(inner_.value); }

Array Array::column(int index) const {
  return as_handle(index == 0 ? inner_.value : tangent_of(inner_, index - 1));
}

Array Array::slice(std::int64_t first, std::int64_t count, std::int64_t stride) const {
  return Array({detail::slice(inner_.value, first, count, stride), inner_.count, inner_.pitch});
}

Array Array::entry(std::int64_t position) const {
  return Array({element(inner_.value, position), inner_.count, inner_.pitch});
}

Array Array::as_columns(std::int64_t rows) const {
  if (rows < 1 || size() < rows || size() % rows != 0 || columns() != 1 || !is_contiguous())
    fail("this array cannot be seen as columns of {} rows", rows);
  return Array({detail::slice(inner_.value, 0, rows), static_cast<int>(size() / rows - 1), rows});
}

bool Array::equals(const Array& other) const {
  return type() == other.type() && size() == other.size() &&
         first_true(not_equal(vector_in(*this), vector_in(other))) < 0;
}

void Array::copy_from(const Array& source) const {
  if (same(inner_.value, source.inner_.value)) return;
  for (int j = 0; j < columns(); ++j) {
    if (j < source.columns()) {
      transfer(vector_in(column(j)), vector_in(source.column(j)));
    } else {
      evaluate(vector_in(column(j)), 0);
    }
  }
}

Array staged(const detail::QueuePtr& queue, const Array& array, Use use) {
  const detail::Context& here = queue_of(vector_in(array))->context();
  const detail::Context& there = queue->context();
  if (&here == &there) return array;
  if (!here.is_host())
    fail("the array is on {0}, and the matrix is on {1}; move one, for instance with device='{0}'",
         here.info().name, there.info().name);
  const offset_t rows = array.size();
  const detail::Array all = make_array(queue, array.type(), rows * array.columns());
  Array copy = as_handle(detail::DualArray{slice(all, 0, rows), array.columns() - 1, rows});
  if (use == Use::read) copy.copy_from(array);
  return copy;
}

std::vector<detail::Array> parts_in(Type type, const Array& array, int column) {
  const detail::Array whole = vector_in(array.column(column));
  if (whole.type == type) return {whole};
  if (real_of(whole.type) != type)
    fail("a vector of {} does not suit a matrix of {}", suffix_of(whole.type), suffix_of(type));
  return {{whole.memory, type, false, 2 * whole.offset, whole.size, 2 * whole.stride},
          {whole.memory, type, false, 2 * whole.offset + 1, whole.size, 2 * whole.stride}};
}

detail::Block parts_in(Type type, const Array& array) {
  detail::Block parts =
      make_block(queue_of(vector_in(array)), type, array.size(), 2 * array.columns(), Order::column_major);
  for (int j = 0; j < parts.cols; ++j) evaluate(column_of(parts, j), parts_in(type, array, j / 2)[j % 2]);
  return parts;
}

void store_parts(const Array& array, const detail::Block& parts) {
  for (int j = 0; j < parts.cols; ++j)
    evaluate(parts_in(parts.values.type, array, j / 2)[j % 2], own_part(column_of(parts, j)));
}

}  // namespace spargo::api
