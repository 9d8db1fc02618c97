// A triangle's whole pattern lists each entry twice: as it is, and mirrored. Repeats add up, so the mirror
// image of a diagonal entry gets the value 0.

#include "api/stored_pattern.hpp"

#include "api/conversions.hpp"
#include "sparse/assembly.hpp"

namespace spargo::api {
namespace {

Pattern pattern_as_stored(const Device& device, const Storage& storage, offset_t rows, offset_t cols,
                          const Array& first, const Array& second) {
  if (storage.base == 0) return make_pattern(device, storage.format, rows, cols, first, second);
  if (storage.base != 1) fail("indices must count from 0 or 1, and the base is {}", storage.base);
  const auto from_zero = [](const Array& indices) {
    return as_handle(evaluated(queue_of(vector_in(indices)), detail::Term(vector_in(indices)) - 1));
  };
  try {
    return make_pattern(device, storage.format, rows, cols, from_zero(first), from_zero(second));
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    fail("the base is 1, and with 1 taken from each index, {}", error.what());
  }
}

Array one_after_the_other(const detail::Array& first, const detail::Array& second) {
  const detail::Array both = make_array(queue_of(first), first.type, 2 * first.size);
  evaluate(slice(both, 0, first.size), first);
  evaluate(slice(both, first.size, first.size), second);
  return as_handle(both);
}

}  // namespace

StoredPattern::StoredPattern(const Device& device, const Storage& storage, offset_t rows, offset_t cols,
                             const Array& first, const Array& second)
    : whole_(pattern_as_stored(device, storage, rows, cols, first, second)),
      stored_entries_(whole_.given_entries()),
      mirror_is_conjugated_(storage.mirror_is_conjugated) {
  if (!storage.triangle) return;
  if (rows != cols)
    fail("one triangle can stand only for a square matrix, and this one is {} x {}", rows, cols);
  const std::vector<Array> positions = positions_of(whole_);
  const detail::Array &row = vector_in(positions[0]), &column = vector_in(positions[1]);
  const bool is_lower = storage.triangle == Triangle::lower;
  if (const offset_t entry = first_true(is_lower ? less(row, column) : less(column, row)); entry >= 0)
    fail("only the {} triangle is to be stored, and entry {} (counting from {}) lies in the other",
         is_lower ? "lower" : "upper", entry + storage.base, storage.base);
  is_on_diagonal_ = as_handle(evaluated(queue_of(row), equal(row, column)));
  whole_ = make_pattern(device, "coo", rows, cols, one_after_the_other(row, column),
                        one_after_the_other(column, row));
}

Array StoredPattern::whole_values(const Array& stored, offset_t systems) const {
  detail::check_value_count(stored_entries_ * systems, stored.size());
  if (!is_on_diagonal_ || stored.size() == 0) return stored;
  const detail::Array& is_on_diagonal = vector_in(*is_on_diagonal_);
  const detail::QueuePtr& queue = queue_of(is_on_diagonal);
  const detail::Array values = vector_in(staged(queue, stored, Use::read));
  const detail::Term system = detail::positions(values.size) / stored_entries_;
  const detail::Array entry = evaluated(queue, detail::positions(values.size) - system * stored_entries_);
  const detail::Term place = 2 * stored_entries_ * system + entry;

  const detail::Array whole = make_array(queue, values.type, 2 * values.size);
  evaluate(at_positions(whole, evaluated(queue, place)), values);
  evaluate(at_positions(whole, evaluated(queue, place + stored_entries_)),
           where(at_positions(is_on_diagonal, entry), 0.0,
                 mirror_is_conjugated_ ? conj(values) : detail::Term(values)));
  return as_handle(whole);
}

}  // namespace spargo::api
