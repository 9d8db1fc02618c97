#pragma once

#include <spargo/options.hpp>

#include "ranks/redistribution.hpp"

namespace spargo::detail {

/// Between the distribution that the caller has and the one in which a solver works. Where there is one rank,
/// the latter is a matrix that is not distributed. All calls are collective.
class Repartitioning {
 public:
  /// Null where the solver works in the caller's.
  static std::shared_ptr<const Repartitioning> of(const LinearOperator& matrix, const Options& options);

  Repartitioning(SplitPtr given, std::shared_ptr<const Relocation> relocation, std::string note)
      : given_(std::move(given)), relocation_(std::move(relocation)), note_(std::move(note)) {}

  /// A sentence for the Report, or nothing.
  const std::string& note() const { return note_; }

  /// For a matrix on the structure of the first.
  OperatorPtr inward(const LinearOperator& matrix) const;
  OperatorPtr outward(const OperatorPtr& own) const;

  // These may be views of what they are given. `outward` takes what `inward` gave for those.
  Array inward(const Array& given) const;
  Block inward(const Block& given) const;
  void outward(const Array& own, const Array& given) const;
  void outward(const Block& own, const Block& given) const;

 private:
  SplitPtr given_;
  std::shared_ptr<const Relocation> relocation_;  ///< Null on one rank.
  std::string note_;
};

}  // namespace spargo::detail
