// Devices and matrices.

#include <spargo/interop.hpp>

#include "boundary.hpp"

using namespace spargo;
using namespace spargo::c;

namespace {

api::Storage storage_from(const spargo_layout& layout) {
  const auto triangle = chosen<std::optional<Triangle>>(
      layout.stored, "spargo_stored",
      {std::nullopt, Triangle::lower, Triangle::upper, Triangle::lower, Triangle::upper});
  return {.format = chosen<std::string_view>(layout.format, "spargo_format", {"csr", "csc", "coo"}),
          .base = layout.base,
          .triangle = triangle,
          .mirror_is_conjugated = layout.stored >= SPARGO_HERMITIAN_LOWER};
}

/// It has read the caller's values when it returns.
api::Operator matrix_from(const api::StoredPattern& pattern, const spargo_array& values) {
  const Device device = pattern.whole().device();
  if (api::is_integer(type_from(values.type)))
    fail("a matrix's values must be real or complex, and these are integers");
  api::Operator matrix =
      api::matrix_on(pattern.whole(), pattern.whole_values(borrowed_whole(values, device, "values"), 1));
  device.synchronize();
  return matrix;
}

}  // namespace

spargo_status spargo_device_open(const char* name, spargo_device** device) {
  return created(device, [&] { return spargo_device{Device(&required(name, "the name"))}; });
}

spargo_status spargo_device_open_on_stream(const char* name, void* stream, spargo_device** device) {
  return created(device, [&] {
    return spargo_device{
        on_cuda_stream(Device(&required(name, "the name")), static_cast<CUstream_st*>(stream))};
  });
}

const char* spargo_device_name(const spargo_device* device) {
  return device ? device->device.name().c_str() : "";
}
void spargo_device_free(spargo_device* device) { delete device; }

spargo_status spargo_matrix_create(const spargo_device* device, spargo_layout layout, spargo_array first,
                                   spargo_array second, spargo_array values, spargo_matrix** matrix) {
  return created(matrix, [&] {
    const Device place = device ? device->device : Device("auto");
    const api::StoredPattern pattern(place, storage_from(layout), layout.rows, layout.columns,
                                     borrowed_whole(first, place, "the first index array"),
                                     borrowed_whole(second, place, "the second index array"));
    return spargo_matrix{pattern, matrix_from(pattern, values)};
  });
}

spargo_status spargo_matrix_set_values(spargo_matrix* matrix, spargo_array values) {
  return guarded([&] {
    check_type(values, required(matrix, "the matrix").matrix.type(), "values");
    matrix->matrix = matrix_from(matrix->pattern, values);
  });
}

spargo_status spargo_matrix_multiply(const spargo_matrix* matrix, spargo_mode mode, spargo_array x,
                                     spargo_array y) {
  return guarded([&] {
    const api::Operator& A = required(matrix, "the matrix").matrix;
    const bool is_plain = mode_from(mode) == Mode::plain;
    const Sides sides(A, {x, "x", is_plain ? A.cols() : A.rows()}, {y, "y", is_plain ? A.rows() : A.cols()});
    sides.run(Sides::As::columns,
              [&](const api::Array& in, const api::Array& out) { A.apply(in, out, mode_from(mode)); });
  });
}

void spargo_matrix_free(spargo_matrix* matrix) { delete matrix; }
