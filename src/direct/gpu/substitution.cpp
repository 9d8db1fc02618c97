#include "direct/gpu/substitution.hpp"

namespace spargo::detail {
namespace {

/// Its real and imaginary parts, from the start of its memory.
Buffer<double> doubles_of(const Block& block) { return {block.values.memory, 0}; }

}  // namespace

DeviceSubstitution::DeviceSubstitution(const DevicePanels& factors, const Block& b, const DeviceLink& link)
    : factors_(factors),
      analysis_(*factors.analysis),
      queue_(factors.queue()),
      width_(b.cols == 1 ? 1 : factors.modules().substitution_width()),
      is_one_launch_(queue_->context().capabilities().groups_may_wait),
      kernels_(module_for(queue_->context(), factors.modules().substitution(width_))),
      x_(make_array(queue_, factors.type, width_ * b.rows)) {
  const auto count = static_cast<int>(b.cols);
  with_type(factors.type, [&]<class V>() {
    using Kernels = dialect::LinkKernels<V>;
    if (!is_double(factors.type)) {
      largest_ = Buffer<int>::zeros(queue_, count);
      launch(queue_, SPARGO_KERNEL(Kernels, measure_columns), std::min<offset_t>(b.rows, 1 << 16),
             analysis_.rows(), count, doubles_of(b), b.values.offset, b.pitch, link.factor, largest_);
    }
    launch(queue_, SPARGO_KERNEL(Kernels, take_columns), b.rows * width_, arg<"rows">(analysis_.rows()),
           arg<"count">(count), arg<"b">(doubles_of(b)), arg<"offset">(b.values.offset),
           arg<"pitch">(b.pitch), arg<"factor">(link.factor), arg<"largest">(largest_),
           arg<"position">(link.position), arg<"conjugates">(int{link.conjugates}), arg<"width">(width_),
           arg<"x">(x_));
  });
}

Arguments DeviceSubstitution::start_pass(int side, offset_t more_rows) {
  given_ = std::exchange(x_, make_array(queue_, factors_.type, width_ * (analysis_.rows() + more_rows)));
  if (is_one_launch_) {
    queue_->clear(x_.memory->handle(), bytes_for(x_.size, size_of(x_.type)));
    next_job_ = Buffer<int>::zeros(queue_, 1);
  }
  return arguments_of(analysis_.jobs, analysis_.fronts, factors_.panels(side), analysis_.rows(),
                      ValueBuffer(given_.memory, 0), ValueBuffer(x_.memory, 0), next_job_);
}

void DeviceSubstitution::run(const Kernel& kernel, JobRun jobs, int step, const Arguments& others) const {
  Arguments arguments = arguments_of(jobs.first, step);
  arguments.append(others);
  if (jobs.count > 0) queue_->launch(kernel, {jobs.count, tile_threads}, arguments);
}

void DeviceSubstitution::forward(int side) {
  const Kernel& kernel = kernels_.kernel("substitute_forward");
  Arguments others = start_pass(side, analysis_.slots());
  others.append(arguments_of(analysis_.source_start, analysis_.sources));
  if (is_one_launch_) return run(kernel, analysis_.schedule.all_forward, 0, others);
  for (const Batch& batch : analysis_.schedule.batches) {
    run(kernel, batch.forward, 0, others);
    for (int step = 1; step <= std::ssize(batch.steps); ++step)
      run(kernel, {batch.forward.first, batch.forward_in_steps}, step, others);
  }
}

void DeviceSubstitution::backward(int side) {
  const Kernel& kernel = kernels_.kernel("substitute_backward");
  Arguments others = start_pass(side, BLOCK * analysis_.schedule.partial_sums);
  others.add(analysis_.rest_position.handle());
  if (is_one_launch_) return run(kernel, analysis_.schedule.all_backward, 0, others);
  for (auto batch = analysis_.schedule.batches.rbegin(); batch != analysis_.schedule.batches.rend();
       ++batch) {
    run(kernel, batch->partial_sums, 0, others);
    run(kernel, batch->backward, 0, others);
    for (int step = 1; step < std::ssize(batch->steps); ++step)
      run(kernel, {batch->backward.first, batch->backward_in_steps}, step, others);
  }
}

void DeviceSubstitution::divide(bool conjugates) const {
  with_type(factors_.type, [&]<class V>() {
    using Kernels = dialect::LinkKernels<V>;
    const offset_t items = offset_t{analysis_.rows()} * width_;
    if (factors_.kind != Factor::lu) {
      launch(queue_, SPARGO_KERNEL(Kernels, divide_by_d), items, analysis_.rows(), width_, factors_.d,
             factors_.pivot_kind, int{conjugates}, x_);
    } else if (factors_.found[dialect::has_zero_pivots]) {
      launch(queue_, SPARGO_KERNEL(Kernels, clear_at_zero_pivots), items, analysis_.rows(), width_,
             factors_.pivot_kind, x_);
    }
  });
}

void DeviceSubstitution::give(const Block& x, const DeviceLink& link) const {
  with_type(factors_.type, [&]<class V>() {
    launch(queue_, SPARGO_KERNEL(dialect::LinkKernels<V>, give_columns), x.rows,
           arg<"rows">(analysis_.rows()), arg<"count">(static_cast<int>(x.cols)),
           arg<"result">(doubles_of(x)), arg<"offset">(x.values.offset), arg<"pitch">(x.pitch),
           arg<"factor">(link.factor), arg<"largest">(largest_), arg<"position">(link.position),
           arg<"conjugates">(int{link.conjugates}), arg<"width">(width_), arg<"x">(x_));
  });
}

}  // namespace spargo::detail
