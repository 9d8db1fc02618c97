#pragma once

#include "contender.hpp"

namespace bench {

/// Those before `dot` leave their result in x, as does `product`.
enum class Operation {
  copy,
  scale,
  add,
  axpy,
  axpby,
  add_axpby,
  rotate,
  swap,
  dot,
  sum,
  norm1,
  norm2,
  norm_inf,
  argmax,
  product
};

inline constexpr double factor_a = 0.999, factor_b = -0.5, cosine = 0.6, sine = 0.8;

/// Three vectors on the host with values in [0, 1). A product is x = Z y or x = Zᵀ y, with z as the matrix.
struct VectorTask {
  Operation operation;
  const std::vector<double>&x, &y, &z;
  bool row_major = false, transposed = false;

  bool reduces() const { return operation >= Operation::dot && operation != Operation::product; }
  /// Whether each entry of x comes from neighbours in z.
  bool by_rows() const { return row_major != transposed; }
};

/// Most operations change their inputs, so the result comes from one more run on fresh ones.
class VectorContender : public Contender {
 public:
  VectorContender(std::string name, const VectorTask& given) : Contender(std::move(name)), task(given) {}

  std::vector<double> result() final {
    reset();
    run();
    return outcome();
  }

 protected:
  const VectorTask& task;

 private:
  virtual void reset() = 0;
  virtual std::vector<double> outcome() = 0;
};

void add_eigen(const VectorTask& task, Contenders& contenders);
void add_viennacl(const VectorTask& task, Contenders& contenders);
void add_petsc(const VectorTask& task, Contenders& contenders);
void add_cublas(const VectorTask& task, int device, Contenders& contenders);

}  // namespace bench
