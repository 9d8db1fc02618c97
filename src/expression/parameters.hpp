#pragma once

#include "expression/pass.hpp"

namespace spargo::detail {

/// Adds up, from above, the size of the parameters that statements need in one generated kernel.
class ParameterCount {
 public:
  ParameterCount& add(const Array& array);
  ParameterCount& add(const Term& term);
  ParameterCount& add(const Statement& statement) { return add(statement.target).add(statement.value); }
  ParameterCount& add(const Pass& pass);

  int bytes() const { return bytes_; }

 private:
  int bytes_ = 48;  ///< Every pass has four of its own, and may have a stop flag.
  std::vector<const Array*> arrays_;
  std::vector<const Node*> nodes_;
};

}  // namespace spargo::detail
