#include "vector/dense_product.hpp"

namespace spargo::detail {
namespace {

class DenseProduct final : public Leaf {
 public:
  explicit DenseProduct(Block block) : block_(std::move(block)) {}

  const QueuePtr& queue() const override { return queue_of(block_.values); }
  Type type() const override { return block_.values.type; }
  offset_t rows() const override { return block_.rows; }
  offset_t cols() const override { return block_.cols; }
  SplitPtr input_split() const override { return block_.col_split; }
  SplitPtr result_split() const override { return block_.row_split; }
  const Array* storage() const override { return &block_.values; }

  BoundLeaf bind(const LeafSite& site) const override {
    return site.queue->context().is_host() ? dense_on_host(block_, site) : dense_on_device(block_, site);
  }

 private:
  Block block_;
};

}  // namespace

Term product(const Block& block, const Term& x) {
  return leaf_term(std::make_shared<DenseProduct>(block), x);
}

}  // namespace spargo::detail
