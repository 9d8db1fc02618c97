#pragma once

#include <spargo/options.hpp>
#include <spargo/report.hpp>

#include "krylov/krylov.hpp"
#include "precond/precond.hpp"

#include <list>
#include <mutex>

namespace spargo::detail {

/// Throws for a value that is out of range.
void check_options(const Options& options);

/// A solver for one set of values: what was chosen, what was built, and the idle workspaces. Only the last
/// ever changes, so an update never disturbs a solve that is running.
class Setup {
 public:
  /// `kept` is a preconditioner to use as it is, known as `kept_as`; with no operator, one is built.
  Setup(OperatorPtr matrix, const Options& options, const OperatorPtr& kept, Precond kept_as);

  const OperatorPtr& matrix() const { return matrix_; }
  const Options& options() const { return options_; }
  Method method() const { return method_; }
  Precond precond() const { return precond_; }
  const Preconditioner& preconditioner() const { return preconditioner_; }
  double seconds() const { return seconds_; }

  /// A workspace that goes back to the set-up when it is let go.
  using Lease = std::unique_ptr<Krylov, std::function<void(Krylov*)>>;
  Lease lease(Method method, Mode mode, const QueuePtr& queue) const;

 private:
  struct Workspace {
    Method method;
    Mode mode;
    const Queue* queue;
    std::unique_ptr<Krylov> krylov;
    bool busy;
  };

  OperatorPtr matrix_;
  Options options_;
  Method method_;
  Precond precond_;
  Preconditioner preconditioner_;
  double seconds_ = 0;
  mutable std::mutex mutex_;
  mutable std::list<Workspace> workspaces_;
};

/// Solves on x's queue. x has the right length, and does not overlap b.
Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x);

}  // namespace spargo::detail
