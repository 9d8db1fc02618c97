#pragma once

#include <stdexcept>

namespace spargo {

#ifndef SPARGO_HAS_ERROR  // dual.hpp, which stands alone, has it too.
#define SPARGO_HAS_ERROR
/// Misuse, bad input, or a device that failed. A solve that does not converge is a Report instead.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
#endif

/// An allocation that the device or its memory limit refused. Every object is still usable.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace spargo
