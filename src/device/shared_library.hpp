#pragma once

#include "core/error.hpp"

#include <dlfcn.h>

#include <climits>

namespace spargo::detail {

/// A driver that is opened at run time. It stays loaded, since objects may outlive everything else at exit.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name)
      : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) fail("{}", dlerror());
  }

  template <class Function>
  void find_if_present(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

  template <class Function>
  void find(Function*& function, const char* symbol) const {
    find_if_present(function, symbol);
    if (!function) fail("{} is too old: it lacks {}", name_, symbol);
  }

  /// Loads a file from the same folder, if it is there. The loader then finds it by its name alone.
  void load_neighbour(const std::string& name) const {
    char folder[PATH_MAX];
    if (dlinfo(handle_, RTLD_DI_ORIGIN, folder) == 0)
      dlopen(fmt::format("{}/{}", folder, name).c_str(), RTLD_NOW | RTLD_LOCAL);
  }

 private:
  std::string name_;
  void* handle_;
};

}  // namespace spargo::detail
