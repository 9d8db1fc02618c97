#include "sparse/product.hpp"

#include "core/error.hpp"
#include "kernels/scan.hpp"
#include "sparse/blocks.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::detail {
namespace {

double room_for_entries(const Structure& a, std::size_t value_size) {
  const MemoryUse use = a.queue()->context().pool().use();
  return static_cast<double>(use.limit - std::min(use.limit, use.in_use)) /
         static_cast<double>(sizeof(index_t) + value_size);
}

void check_memory(const Structure& a, offset_t entries, std::size_t value_size, std::string_view how_many) {
  const double room = room_for_entries(a, value_size),
               gigabytes = static_cast<double>(sizeof(index_t) + value_size) / 1e9;
  if (static_cast<double>(entries) > room)
    throw OutOfMemory(fmt::format(
        "the product has {}{} entries, which need {:.3g} GB, and {} has {:.3g} GB left", how_many, entries,
        static_cast<double>(entries) * gigabytes, a.queue()->context().info().name, room * gigabytes));
}

bool blocks_fit(const Structure& a, const Structure& b) {
  return (a.blocks().nodes || b.blocks().nodes) && a.blocks().width == b.blocks().height;
}

}  // namespace

StructurePtr product_structure(const Structure& a, const Structure& b, std::size_t value_size) {
  if (a.cols() != b.rows())
    fail("a {} x {} matrix cannot multiply a {} x {} matrix", a.rows(), a.cols(), b.rows(), b.cols());
  if (blocks_fit(a, b)) {
    const int height = a.blocks().height, width = b.blocks().width;
    return in_blocks(product_structure(a.nodes(), b.nodes(), value_size * height * width), height, width);
  }
  const QueuePtr& queue = a.queue();
  check_same_device(*queue, *b.queue());
  const auto row_start = Buffer<offset_t>::zeros(queue, offset_t{a.rows()} + 1);
  Buffer<index_t> column(queue, 0);

  if (a.entries() > 0 && b.entries() > 0) {
    // Counting takes as long as the product is large, so one that is sure not to fit is refused first.
    const bool may_not_fit =
        static_cast<double>(a.rows()) * b.longest_row() > room_for_entries(a, value_size);
    in_order_with(*queue, {b.queue()}, [&] {
      if (may_not_fit) check_memory(a, least_product_entries(a, b), value_size, "at least ");
      const ListColumns list =
          (queue->context().is_host() ? count_on_host : count_on_device)(a, b, row_start);
      exclusive_scan(row_start);
      const offset_t entries = row_start.read(a.rows());
      check_memory(a, entries, value_size, "");
      column = {queue, entries};
      if (entries > 0) list(column);
    });
  }
  return std::make_shared<Structure>(b.cols(), row_start, column);
}

MatrixPtr product_on(const StructurePtr& product, const Matrix& a, const Matrix& b) {
  const QueuePtr& queue = product->queue();
  const Array values = make_array(queue, a.type(), product->entries());
  auto multiply = queue->context().is_host() ? multiply_on_host : multiply_on_device;
  if (product->blocks().nodes && blocks_fit(*a.structure(), *b.structure()))
    multiply = queue->context().is_host() ? multiply_blocks_on_host : multiply_blocks_on_device;
  if (values.size > 0)
    in_order_with(*queue, {a.queue(), b.queue()}, [&] { multiply(a, b, *product, values); });
  return std::make_shared<Matrix>(product, values);
}

}  // namespace spargo::detail
