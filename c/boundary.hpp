#pragma once

// What each call of the C interface does with its arguments and with exceptions.

#include <spargo.h>

#include "api/options.hpp"
#include "api/stored_pattern.hpp"

#include <set>

struct spargo_device {
  spargo::Device device;
};

struct spargo_matrix {
  spargo::api::StoredPattern pattern;
  spargo::api::Operator matrix;
};

struct spargo_options {
  spargo::Options options;
  std::set<std::string> names;  ///< Those that were set.
};

namespace spargo::c {

using api::fail;

/// Keeps the message for spargo_message.
spargo_status failed(spargo_status status, std::string_view message) noexcept;
spargo_status status_of_current_exception() noexcept;

/// The work gives a status or nothing, or throws.
template <class Work>
spargo_status guarded(const Work& work) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(work())>) {
      work();
      return SPARGO_OK;
    } else {
      return work();
    }
  } catch (...) {
    return status_of_current_exception();
  }
}

/// What a pointer that may not be null points to.
template <class T>
T& required(T* pointer, std::string_view name) {
  if (!pointer) fail("{} is null", name);
  return *pointer;
}

/// Leaves the handle null where it fails.
template <class Handle, class Make>
spargo_status created(Handle** handle, const Make& make) noexcept {
  return guarded([&] {
    required(handle, "the pointer for the new handle") = nullptr;
    *handle = std::make_unique<Handle>(make()).release();
  });
}

/// What an enumerator of the header stands for.
template <class T>
T chosen(int enumerator, std::string_view name, std::initializer_list<T> meanings) {
  if (enumerator < 0 || enumerator >= std::ssize(meanings)) fail("{} is no {}", enumerator, name);
  return meanings.begin()[enumerator];
}

inline Mode mode_from(spargo_mode mode) {
  return chosen(mode, "spargo_mode", {Mode::plain, Mode::transposed, Mode::adjoint});
}
api::Type type_from(spargo_type type);

/// A view of it. It must have a column.
api::Array borrowed(const spargo_array& array, const Device& device, std::string_view name);
/// The same with all its columns as one vector.
api::Array borrowed_whole(spargo_array array, const Device& device, std::string_view name);

void check_type(const spargo_array& array, api::Type type, std::string_view name);
void check_same_type(const api::Operator& old, const api::Operator& next);

/// The operands of y = A x, or of a solve.
class Sides {
 public:
  struct Side {
    spargo_array array;
    std::string_view name;
    std::int64_t rows;
  };
  enum class As { columns, one_vector };

  /// Throws unless they have those rows, the matrix's type, and the same columns.
  Sides(const api::Operator& matrix, const Side& input, const Side& result);

  /// Calls work(input, result), and waits for it. The input is a copy where they overlap. With no columns it
  /// does nothing.
  void run(As form, const std::function<void(const api::Array&, const api::Array&)>& work) const;

 private:
  Device device_;
  Side input_, result_;
};

/// The options, or the defaults for null. Throws where one was set that `user` has no use for.
Options options_for(const spargo_options* options, std::string_view user,
                    bool (*takes)(std::string_view name));

}  // namespace spargo::c
