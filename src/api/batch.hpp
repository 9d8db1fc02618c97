#pragma once

#include <spargo/batch.hpp>

#include "api/operator.hpp"

namespace spargo::api {

/// A BatchSolver of any type, which never changes. Its arrays are vectors of that type, with one system after
/// the other. They may be on the host.
class Batch {
 public:
  /// The matrix is on that pattern.
  Batch(const Pattern& pattern, const Operator& matrix, const BatchOptions& options);

  Batch updated(std::int64_t systems, const Array& values) const;
  /// With no values, it takes those of the update.
  BatchReports solve(std::int64_t systems, const std::optional<Array>& values, const Array& b, const Array& x,
                     Mode mode) const;
  /// −λᵢ conj(xⱼ) for each value.
  void gradient(std::int64_t systems, const Array& lambda, const Array& x, const Array& result) const;

 private:
  explicit Batch(std::shared_ptr<const detail::FactoredBatch> inner) : inner_(std::move(inner)) {}

  std::shared_ptr<const detail::FactoredBatch> inner_;
};

}  // namespace spargo::api
