#include "gil.hpp"

#include <thread>

namespace spargo::python {
namespace {
std::atomic<std::thread::id> exiting_thread;
}

void watch_exit() {
  nanobind::module_::import_("atexit").attr("register")(
      nanobind::cpp_function([] { exiting_thread = std::this_thread::get_id(); }));
  Py_AtExit(api::halt_other_threads);
}

void sleep_if_python_has_ended() {
  if (!Py_IsInitialized() && exiting_thread.load() != std::this_thread::get_id()) api::sleep_until_exit();
}

}  // namespace spargo::python
