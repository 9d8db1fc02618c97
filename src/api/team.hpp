#pragma once

#include <spargo/detail/block.hpp>

#include <string>
#include <vector>

namespace spargo::detail {
class Matrix;
class SparseOperator;
}  // namespace spargo::detail

namespace spargo::api {

/// Who reads and solves a problem: this process alone, as here, or all ranks, each with a share of the rows.
class Team {
 public:
  virtual ~Team() = default;

  /// Whether this process speaks for the team.
  virtual bool leads() const { return true; }
  virtual Device device(const std::string& name) const { return Device(name); }
  /// Throws for a file that not all of the team can read.
  virtual void check_source(const std::string& /*path*/) const {}

  // The rest are for Problem.

  /// Null for a process on its own.
  virtual detail::SplitPtr readers() const { return nullptr; }
  /// Null for a process that has all rows.
  virtual detail::SplitPtr share_out(std::int64_t /*rows*/, std::int64_t /*node*/) const { return nullptr; }
  /// The whole, from each process's rows.
  virtual std::shared_ptr<const detail::SparseOperator> joined(std::shared_ptr<const detail::Matrix> rows,
                                                               const detail::SplitPtr& split) const;
  /// Leaves the sums with the leader.
  virtual void add_up(std::vector<std::int64_t>& /*counts*/) const {}
  virtual void write(const std::string& path, const detail::Block& columns) const;
};

}  // namespace spargo::api
