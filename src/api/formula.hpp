#pragma once

#include "api/array.hpp"

#include <complex>

namespace spargo::api {

using detail::Op, detail::Reduction;

/// The entry-by-entry operations, with their names.
std::vector<std::pair<const char*, Op>> operations();

/// A formula on arrays and numbers, with its tangents. It is worked out only when it is stored or reduced.
class Formula {
 public:
  explicit Formula(const Array& array);
  static Formula integer(std::int64_t value);
  static Formula real(double value);
  static Formula complex(std::complex<double> value);

  Type type() const;
  /// −1 for one value that stands for all entries.
  std::int64_t size() const;
  int tangents() const { return inner_.count(); }
  Device device() const;
  /// The nodes of its tree, with a shared one counted at each use.
  int parts() const;
  bool has_product() const;

  Formula unary(Op op) const;
  Formula binary(Op op, const Formula& other) const;
  /// With this one as the condition.
  Formula where(const Formula& if_true, const Formula& if_false) const;
  Formula convert(Type type) const;

  Array reduce(Reduction reduction) const;
  /// In new memory.
  Array store() const;
  void write(const Array& target) const;

 private:
  friend struct detail::Access;
  explicit Formula(detail::DualTerm inner) : inner_(std::move(inner)) {}
  detail::DualTerm inner_;
};

}  // namespace spargo::api
