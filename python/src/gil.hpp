#pragma once

// The GIL, for threads that may outlive the interpreter. Before 3.14, Python ends a daemon thread that asks
// for the GIL at exit by unwinding its stack, which aborts in any C++ destructor. Here such a thread sleeps
// instead.

#include "api/support.hpp"

#include <cxxabi.h>
#include <nanobind/nanobind.h>

namespace spargo::python {

/// Registers what must run when the interpreter ends.
void watch_exit();
/// Never returns in a thread other than the one that is ending the interpreter.
void sleep_if_python_has_ended();

class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ~ReleasedGil() {
    sleep_if_python_has_ended();
    try {
      PyEval_RestoreThread(state_);
    } catch (abi::__forced_unwind&) {
      api::sleep_until_exit();
    }
  }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* state_;
};

/// Any thread may call it, with or without the GIL.
template <class Work>
void with_gil(const Work& work) {
  sleep_if_python_has_ended();
  PyGILState_STATE state = PyGILState_UNLOCKED;
  try {
    state = PyGILState_Ensure();
    work();
  } catch (abi::__forced_unwind&) {
    api::sleep_until_exit();
  } catch (...) {
    PyGILState_Release(state);
    throw;
  }
  PyGILState_Release(state);
}

/// Lets Python handle its signals, so that Ctrl-C throws. Taking the GIL can take milliseconds, so it does
/// that seldom.
inline void check_signals() {
  thread_local api::Stopwatch since;
  if (since.seconds() < 0.1) return;
  since = {};
  with_gil([] {
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  });
}

}  // namespace spargo::python
