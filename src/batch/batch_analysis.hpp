#pragma once

#include <spargo/batch.hpp>

#include "kernels/dialect.hpp"
#include "sparse/assembly.hpp"

namespace spargo::dialect {
struct BatchTask {
#include "batch/task.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

using BatchTask = dialect::BatchTask::batch_task_t;

/// What the systems of any batch on one pattern share: the plan, and its schedules on the device.
class BatchAnalysis {
 public:
  /// The values of `typical`, which is on that pattern, choose the pivots where its diagonal has a zero.
  BatchAnalysis(const Pattern& pattern, const Matrix& typical, const BatchOptions& options);

  const Assembly& assembly() const { return *Access::inner(pattern_); }
  const QueuePtr& queue() const { return assembly().structure->queue(); }
  Device device() const { return pattern_.device(); }
  Type type() const { return type_; }
  /// As they were given.
  const BatchOptions& options() const { return options_; }
  Method method() const { return method_; }
  Precond precond() const { return precond_; }

  const Buffer<int>& lists() const { return lists_; }
  /// With all that depends on the pattern filled in.
  BatchTask task(Mode mode) const { return tasks_[mode != Mode::plain]; }

 private:
  Pattern pattern_;
  Type type_;
  BatchOptions options_;
  Method method_;
  Precond precond_;
  Buffer<int> lists_;
  BatchTask tasks_[2] = {};
};

}  // namespace spargo::detail
