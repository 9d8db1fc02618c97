#pragma once

#include <spargo/detail/block.hpp>

#include <vector>

namespace spargo::detail {

/// Dual numbers on a device, part by part: tangent k lies as the value does, (k + 1) × pitch entries further
/// on.
struct DualArray {
  Array value;
  int count = 0;
  std::int64_t pitch = 0;
};

/// Zeros.
DualArray make_dual_array(const Device& device, Type type, std::int64_t size, int count, bool scalar = false);
/// A copy of the values, with zero tangents.
DualArray make_dual_array(const Array& values, int count);
/// Throws for a tangent that it lacks.
Array tangent_of(const DualArray& array, int index);
/// From its first number to its last, for an array that is not a view.
Array all_parts(const DualArray& array);

struct DualNode;

/// A formula with its tangents.
class DualTerm {
 public:
  DualTerm() = default;
  explicit DualTerm(const DualArray& array);
  /// With no tangents it is a constant.
  explicit DualTerm(Term value, std::vector<Term> tangents = {});
  explicit DualTerm(std::shared_ptr<const DualNode> node) : node_(std::move(node)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const DualNode* operator->() const { return node_.get(); }
  const Term& value() const;
  int count() const;

 private:
  std::shared_ptr<const DualNode> node_;
};

// As their namesakes for plain formulas.
DualTerm dual_combine(Op op, const DualTerm& a, const DualTerm& b = {});
DualTerm dual_where(const Term& truth, const DualTerm& a, const DualTerm& b);
DualTerm dual_convert(const DualTerm& value, Type type);
void dual_assign(DualArray& target, const DualTerm& value, bool may_resize);
DualArray dual_reduce(const DualTerm& value, Type type, Reduction reduction);

/// A dense matrix times x. Its tangents lie as those of a DualArray do.
DualTerm dual_product(const Block& block, int count, std::int64_t pitch, const DualTerm& x);

}  // namespace spargo::detail
