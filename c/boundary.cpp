#include "boundary.hpp"

#include <array>

namespace spargo::c {
namespace {

/// Of a fixed size, since it must also tell that memory has run out.
thread_local std::array<char, 4096> latest_message = {};

std::int64_t size_of_array(const spargo_array& array, std::string_view name) {
  std::int64_t size = 0;
  if (array.rows < 0 || array.columns < 0 || __builtin_mul_overflow(array.rows, array.columns, &size))
    fail("{} cannot be {} x {}", name, array.rows, array.columns);
  if (size > 0 && !array.data) fail("the data of {} is null", name);
  return size;
}

bool overlap(const spargo_array& a, const spargo_array& b) {
  const auto start = [](const spargo_array& array) { return reinterpret_cast<std::uintptr_t>(array.data); };
  const auto end = [&](const spargo_array& array) {
    return start(array) + array.rows * array.columns * api::size_of(type_from(array.type));
  };
  return start(a) < end(b) && start(b) < end(a);
}

}  // namespace

spargo_status failed(spargo_status status, std::string_view message) noexcept {
  const std::size_t length = std::min(message.size(), latest_message.size() - 1);
  *std::copy_n(message.begin(), length, latest_message.begin()) = '\0';
  return status;
}

spargo_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const OutOfMemory& error) {
    return failed(SPARGO_OUT_OF_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return failed(SPARGO_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const api::SingularMatrix& error) {
    return failed(SPARGO_SINGULAR, error.what());
  } catch (const std::exception& error) {
    return failed(SPARGO_ERROR, error.what());
  } catch (...) {
    return failed(SPARGO_ERROR, "an unknown exception was thrown");
  }
}

api::Type type_from(spargo_type type) {
  using api::Type;
  return chosen(type, "spargo_type", {Type::f64, Type::f32, Type::c64, Type::c32, Type::i32, Type::i64});
}

api::Array borrowed(const spargo_array& array, const Device& device, std::string_view name) {
  size_of_array(array, name);
  if (array.on_device && !device.name().starts_with("cuda"))
    fail("{} is said to be on a CUDA device, and it is wanted on {}", name, device.name());
  return api::Array::borrow(array.on_device ? device : Device("cpu"), type_from(array.type), array.data,
                            array.rows, array.columns, nullptr);
}

api::Array borrowed_whole(spargo_array array, const Device& device, std::string_view name) {
  array.rows = size_of_array(array, name);
  array.columns = 1;
  return borrowed(array, device, name);
}

void check_type(const spargo_array& array, api::Type type, std::string_view name) {
  if (type_from(array.type) != type)
    fail("{} has values of {}, and the matrix has {}", name, api::suffix_of(type_from(array.type)),
         api::suffix_of(type));
}

void check_same_type(const api::Operator& old, const api::Operator& next) {
  if (next.type() != old.type())
    fail("the new matrix has values of {}, and the old one has {}", api::suffix_of(next.type()),
         api::suffix_of(old.type()));
}

Sides::Sides(const api::Operator& matrix, const Side& input, const Side& result)
    : device_(matrix.device()), input_(input), result_(result) {
  for (const Side& side : {input, result}) {
    size_of_array(side.array, side.name);
    check_type(side.array, matrix.type(), side.name);
    if (side.array.rows != side.rows)
      fail("{} has {} rows, and the matrix needs {}", side.name, side.array.rows, side.rows);
  }
  if (input.array.columns != result.array.columns)
    fail("{} has {} columns, and {} has {}", input.name, input.array.columns, result.name,
         result.array.columns);
}

void Sides::run(As form, const std::function<void(const api::Array&, const api::Array&)>& work) const {
  if (input_.array.columns == 0) return;
  const auto view = [&](const Side& side) {
    return form == As::one_vector ? borrowed_whole(side.array, device_, side.name)
                                  : borrowed(side.array, device_, side.name);
  };
  api::Array input = view(input_);
  if (overlap(input_.array, result_.array)) {
    const api::Array copy =
        api::Array::empty(input.device(), input.type(), input.size(), input.columns() - 1);
    copy.copy_from(input);
    input = copy;
  }
  work(input, view(result_));
  device_.synchronize();
}

Options options_for(const spargo_options* options, std::string_view user,
                    bool (*takes)(std::string_view name)) {
  if (!options) return {};
  for (const std::string& name : options->names)
    if (!takes(name)) fail("the option {} is not for {}", name, user);
  return options->options;
}

}  // namespace spargo::c

const char* spargo_message() { return spargo::c::latest_message.data(); }
const char* spargo_version() { return SPARGO_VERSION; }

spargo_array spargo_vector(spargo_type type, const void* data, int64_t size) {
  return {data, size, 1, type, 0};
}

spargo_array spargo_columns(spargo_type type, const void* data, int64_t rows, int64_t columns) {
  return {data, rows, columns, type, 0};
}

spargo_array spargo_on_device(spargo_array array) {
  array.on_device = 1;
  return array;
}
