#include "api/pattern.hpp"

#include "api/conversions.hpp"
#include "dual/derivative.hpp"
#include "sparse/assembly.hpp"
#include "vector/indices.hpp"
#include "vector/runs.hpp"

namespace spargo::api {
namespace {

template <class Integer>
Indices indices_as(const detail::Array& array) {
  if (!queue_of(array)->context().is_host()) return Access::make<Expression<Integer>>(array);
  return std::span(reinterpret_cast<const Integer*>(host_address(array)),
                   static_cast<std::size_t>(array.size));
}

Indices indices_in(const Array& array) {
  if (array.type() == Type::i32) return indices_as<std::int32_t>(vector_in(array));
  if (array.type() == Type::i64) return indices_as<std::int64_t>(vector_in(array));
  fail("indices must be signed integers of 32 or 64 bits, and are {}", suffix_of(array.type()));
}

}  // namespace

Pattern make_pattern(const Device& device, std::string_view format, std::int64_t rows, std::int64_t cols,
                     const Array& first, const Array& second) {
  if (format == "csr") return Pattern::from_csr(device, rows, cols, indices_in(first), indices_in(second));
  if (format == "coo") return Pattern::from_coo(device, rows, cols, indices_in(first), indices_in(second));
  if (format != "csc") fail("there is no format '{}'; choose from csr, csc, coo", format);
  detail::check_shape(rows, cols);
  const offset_t entries = second.size();
  const auto column_start = checked_offsets(Access::queue(device), indices_in(first), cols, entries);
  return Pattern::from_coo(
      device, rows, cols, indices_in(second),
      Access::make<Expression<std::int32_t>>(as_array(rows_of_entries(column_start, entries))));
}

bool is_in_csr_order(const Pattern& pattern) { return !Access::inner(pattern)->order; }

std::vector<Array> positions_of(const Pattern& pattern) {
  const detail::Assembly& assembly = *Access::inner(pattern);
  const detail::Structure& structure = *assembly.structure;
  const detail::Array row = as_array(rows_of_entries(structure.row_start(), structure.entries()));
  return {as_handle(in_given_order(assembly, row)),
          as_handle(in_given_order(assembly, as_array(structure.column())))};
}

Operator matrix_on(const Pattern& pattern, const Array& values) {
  const detail::Assembly& assembly = *Access::inner(pattern);
  detail::check_value_count(assembly.given, values.size());
  const detail::Array given = make_array(assembly.structure->queue(), values.type(), assembly.given);
  transfer(given, vector_in(values));
  return as_handle(assembled_matrix(assembly, given));
}

std::tuple<Pattern, Operator> renumbered_inside(const Pattern& pattern, const Operator& matrix) {
  const auto [own_pattern, own_matrix] = with_renumbered_products(pattern, *matrix_in(matrix));
  return {own_pattern, as_handle(own_matrix)};
}

void gradient_for_values(const Pattern& pattern, const Array& lambda, const Array& x, const Array& result) {
  const detail::Assembly& assembly = *Access::inner(pattern);
  const detail::Structure& structure = *assembly.structure;
  const Array left = staged(structure.queue(), lambda, Use::read),
              right = staged(structure.queue(), x, Use::read);
  const detail::Array sum = make_array(structure.queue(), result.type(), structure.entries());
  for (int j = 0; j < x.columns(); ++j) {
    const detail::Term part =
        convert(gradient_on(structure, vector_in(left.column(j)), vector_in(right.column(j))), sum.type);
    evaluate(sum, j == 0 ? part : sum + part);
  }
  transfer(vector_in(result), in_given_order(assembly, sum));
}

void slopes_of_log_determinant(const Pattern& pattern, const Operator& inverse, const Array& result) {
  const detail::Assembly& assembly = *Access::inner(pattern);
  if (assembly.given == 0) return;
  const detail::MatrixPtr slopes = matrix_in(inverse)->in_mode(Mode::transposed);
  const auto places = positions_within(*slopes->structure(), *assembly.structure);
  transfer(vector_in(result), in_given_order(assembly, gathered(slopes->values(), places)));
}

}  // namespace spargo::api
