#include "binding.hpp"

namespace spargo::python {
namespace {

void translate(const std::exception_ptr& thrown, void*) {
  const auto raise = [](const char* name, const Error& error) {
    PyErr_Format(nb::module_::import_("spargo._errors").attr(name).ptr(), "%s", error.what());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    raise("OutOfMemory", error);
  } catch (const api::SingularMatrix& error) {
    raise("SingularMatrix", error);
  } catch (const api::SingularTriangle& error) {
    raise("SingularTriangle", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

void warn_in_python(const std::string& text) {
  with_gil([&] {
    nb::module_::import_("spargo._errors").attr("warn")(nb::steal(PyUnicode_DecodeFSDefault(text.c_str())));
  });
}

}  // namespace
}  // namespace spargo::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace spargo::python;
  nb::set_leak_warnings(false);  // Objects that are alive at exit are no fault.
  nb::register_exception_translator(translate);
  spargo::api::set_warning_handler(warn_in_python);
  watch_exit();
  module.def("version", spargo::version);
  bind_devices(module);
  bind_arrays(module);
  bind_formulas(module);
  bind_operators(module);
  bind_options(module);
  bind_solver(module);
  bind_communicator(module);
  bind_page(module);
  bind_batch(module);
  bind_factorization(module);
}
