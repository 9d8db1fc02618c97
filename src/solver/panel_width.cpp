#include "solver/panel_width.hpp"

#include "solver/registry.hpp"
#include "vector/panel.hpp"

namespace spargo::detail {
namespace {

/// A column's b, x, residual and correction, the copies of x that it may keep, and the panels that measure
/// it.
constexpr int vectors_of_driver = 10;
constexpr int vectors_of_recurrence = 8, vectors_of_preconditioner = 10;

/// The widest panel whose columns, at so many vectors each, take at most a third of the memory that is free.
int widest_that_fits(const Setup& setup, int vectors) {
  const LinearOperator& matrix = *setup.matrix().given();
  Context& context = matrix.queue()->context();
  const MemoryUse use = context.pool().use();
  const std::size_t limit = std::min<std::size_t>(use.limit, context.info().memory);
  const std::size_t room = (limit - std::min(limit, use.in_use)) / 3;
  int width = most_columns(context);
  while (width > 1 && matrix.rows() * size_of(matrix.type()) * vectors * width > room) width /= 2;
  return width;
}

int least_over_ranks(const Setup& setup, int width) { return -most_over_ranks(setup.split(), -width); }

}  // namespace

int driver_panel_width(const Setup& setup, offset_t columns) {
  // A monitor is not told which column it hears of, and a caller's function takes one vector anyway.
  if (columns <= 1 || setup.options().monitor || !setup.matrix().sparse()) return 1;
  return least_over_ranks(setup, widest_that_fits(setup, vectors_of_driver));
}

int method_panel_width(const Setup& setup, std::size_t plan, offset_t columns) {
  if (columns <= 1) return 1;
  const auto most_vectors = kind_of(setup.plans()[plan].method).most_vectors;
  const int vectors =
      (most_vectors ? most_vectors(setup.options()) : vectors_of_recurrence) + vectors_of_preconditioner;
  int width = std::max(widest_that_fits(setup, vectors), setup.workspaces().most_columns(plan));
  while (width > 1 && !setup.planner().panel_pays(plan, width)) width /= 2;
  return least_over_ranks(setup, width);
}

}  // namespace spargo::detail
