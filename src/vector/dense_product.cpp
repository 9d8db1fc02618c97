#include "vector/dense_product.hpp"

#include "expression/program.hpp"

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

  bool takes_any_panel() const override { return true; }

  BoundLeaf bind(const LeafSite& site) const override {
    if (!site.queue->context().is_host()) return dense_on_device(block_, site);
    return site.input.columns > 1 ? column_by_column(site) : dense_on_host(block_, site);
  }

 private:
  /// Each column has a block of its own, or else the block is small enough to stay in the cache.
  BoundLeaf column_by_column(const LeafSite& site) const {
    const int columns = site.input.columns;
    BoundLeaf leaf;
    leaf.entries = as_panel(site.scratch(rows() * columns), columns, Order::column_major);
    const auto program = std::make_shared<Program>(site.queue);
    for (int column = 0; column < columns; ++column) {
      Block own = block_;
      own.values = column_of(block_.values, column);
      own.row_split = own.col_split = nullptr;
      program->stop_on(column_of(site.stop, column));
      program->assign(column_of(leaf.entries, column), product(own, own_part(column_of(site.input, column))));
    }
    Program::prepare({program.get()});
    leaf.before = [program](Queue&) { program->run(); };
    return leaf;
  }

  Block block_;
};

}  // namespace

Term product(const Block& block, const Term& x) {
  return leaf_term(std::make_shared<DenseProduct>(block), x);
}

}  // namespace spargo::detail
