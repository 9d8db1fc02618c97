#pragma once

// api/ is the library by run-time types and named options. The command and the Python package include only
// this folder and the public headers. These are the small things that they share with the library.

#include <spargo/detail/term.hpp>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/process.hpp"
#include "core/stopwatch.hpp"
#include "core/types.hpp"
#include "io/output_file.hpp"

namespace spargo::api {

using detail::duration, detail::Stopwatch;
using detail::fail, detail::SingularMatrix, detail::SingularTriangle, detail::set_warning_handler;
using detail::halt_other_threads, detail::sleep_until_exit;
using detail::OutputFile;
using detail::Type, detail::is_complex, detail::is_integer, detail::is_unsigned, detail::size_of,
    detail::suffix_of;

enum class Precision { single, double_ };

/// From "single" or "double".
Precision parse_precision(std::string_view name);
Type value_type(Precision precision, bool is_complex);

}  // namespace spargo::api
