#pragma once

#include "kernels/source.hpp"

namespace spargo::detail {

/// While one exists, the work that its thread does on the host also lists the modules that a device would
/// need for the same work. They can then be compiled side by side, and not each when its turn has come.
class Lookahead {
 public:
  /// The device's vectors would have up to `longest` entries.
  Lookahead(Context& device, offset_t longest);
  ~Lookahead();
  Lookahead(const Lookahead&) = delete;
  Lookahead& operator=(const Lookahead&) = delete;

  /// That of this thread, or null.
  static Lookahead* current();

  Context& device() const { return device_; }
  offset_t longest() const { return longest_; }

  void add(const ModuleSource& module);
  /// With the arguments of module_for.
  void add(const std::string& key, std::string name, const std::function<std::string()>& body);

  std::vector<std::string> keys() const;
  /// In the order in which they were first needed, on all threads.
  void compile() const;

 private:
  struct Wanted {
    std::string key;
    std::function<void()> compile;
  };

  bool is_new(const std::string& key) const;

  Context& device_;
  offset_t longest_;
  std::vector<Wanted> wanted_;
};

}  // namespace spargo::detail
