#pragma once

#include "solver/advice.hpp"
#include "solver/column.hpp"

namespace spargo::detail {

struct Conclusion {
  Report report;  ///< With no message yet.
  Symptoms symptoms;
};

/// For a column that has had its last turn. After a failure it leaves the best x that any plan has found.
Conclusion conclude(const Setup& setup, Column& column);

}  // namespace spargo::detail
