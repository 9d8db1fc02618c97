#pragma once

#include <string>

namespace spargo::detail {

/// The name of a file that is being written. The file is removed with this object, and also where Ctrl-C or a
/// like signal ends the process first.
class Draft {
 public:
  explicit Draft(std::string path);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::size_t slot_ = 0;
};

}  // namespace spargo::detail
