#include "vector/indices.hpp"

#include <spargo/interop.hpp>

namespace spargo::detail {
namespace {

Term term_of(const Indices& given) {
  const auto& [on_host, size, type, on_device] = Access::inner(given);
  return on_device ? on_device : borrow_pointer(Access::make<Device>(host_queue()), type, on_host, size);
}

}  // namespace

void copy_indices(const Array& target, const Indices& given) {
  const Term values = convert(term_of(given), target.type);
  if (Access::inner(given).on_device || queue_of(target)->context().is_host())
    return evaluate(target, values);
  transfer(target, contiguous_on(host_queue(), values));
}

Array indices_on(const QueuePtr& queue, const Indices& given) {
  const Term values = term_of(given);
  if (Access::inner(given).on_device || queue->context().is_host())
    return own_part(contiguous_on(queue, values));
  Array copy = make_array(queue, values->type, given.size());
  copy_indices(copy, given);
  return copy;
}

std::string index_at(const Indices& given, offset_t position) {
  const Term all = term_of(given);
  const Array one = element(contiguous_on(*all->queue, convert(all, summed_as(all->type))), position);
  std::uint64_t bits = 0;
  download(one, &bits, 1);
  return is_unsigned(one.type) ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
}

Buffer<index_t> as_indices(const Buffer<offset_t>& positions) {
  return buffer_of<index_t>(evaluated(positions.queue(), convert(as_array(positions), Type::i32)));
}

Buffer<index_t> inverse_order(const Buffer<index_t>& order) {
  Buffer<index_t> place(order.queue(), order.size());
  evaluate(at_positions(as_array(place), as_array(order)), positions(order.size()));
  return place;
}

}  // namespace spargo::detail
