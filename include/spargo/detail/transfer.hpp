#pragma once

#include <spargo/detail/array.hpp>

#include <iosfwd>

namespace spargo::detail {

/// Without `wait`, the host's memory is in use until the stream has passed this point.
void upload(const Array& target, const void* values, std::int64_t count, bool wait = true);
void download(const Array& source, void* values, std::int64_t count, bool wait = true);
/// Between any two devices, for one type.
void transfer(const Array& target, const Array& source);
/// Keeps the entries that fit.
void resize(Array& array, bool is_view, std::int64_t size, Init init);
void print(std::ostream& out, const Array& array);

}  // namespace spargo::detail
