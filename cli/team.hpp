#pragma once

#include "io/entries.hpp"
#include "vector/block.hpp"

namespace spargo::cli {

/// Who carries out `solve`: this process alone, as here, or all ranks, each with a share of the rows.
class Team {
 public:
  virtual ~Team() = default;

  /// Whether this process writes the report's file.
  virtual bool leads() const { return true; }
  virtual Device device(const std::string& name) const { return Device(name); }
  /// Throws for a file that not all of the team can read.
  virtual void check_source(const std::string& /*path*/) const {}
  /// Null for a process that has all rows.
  virtual detail::SplitPtr share_out(std::int64_t /*rows*/, std::int64_t /*node*/) const { return nullptr; }
  /// The whole, from each process's rows.
  virtual detail::StoredPtr joined(detail::MatrixPtr rows, const detail::SplitPtr& /*split*/) const {
    return rows;
  }
  /// Leaves the sums with the leader.
  virtual void add_up(std::vector<std::int64_t>& /*counts*/) const {}
  virtual void write(const std::string& path, const detail::Block& columns) const;
};

}  // namespace spargo::cli
