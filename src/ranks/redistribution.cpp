#include "ranks/redistribution.hpp"

#include "ranks/split_toolbox.hpp"
#include "ranks/splits.hpp"
#include "sparse/assembly.hpp"
#include "vector/block.hpp"

namespace spargo::detail {
namespace {

/// Pᵀ M P for a permutation P.
class Permuted final : public ShapedOperator {
 public:
  Permuted(OperatorPtr own, const SparseOperatorPtr& inward)
      : ShapedOperator(own->queue(), own->type(), inward->width(), inward->width()),
        own_(std::move(own)),
        inward_(inward),
        outward_(inward->transposed()) {}

  bool is_fixed() const override { return own_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array own_x = program.temporary(own_x_, type(), own_->height(), x.columns),
                own_y = program.temporary_like(own_y_, own_x);
    program.assign(own_x, inward_->formula(Mode::plain, x));
    own_->append(program, mode, own_x, own_y);
    program.assign(y, outward_->formula(Mode::plain, own_y));
  }

 private:
  OperatorPtr own_, inward_, outward_;
  ScratchSlot own_x_, own_y_;
};

SplitPtr with_origin(const SplitPtr& split, const std::shared_ptr<const Redistribution>& moves) {
  return std::make_shared<Split>(split->ranks(), split->starts(), SplitOrigin{moves->old_entries(), moves});
}

}  // namespace

Redistribution::Redistribution(SplitPtr from, SplitPtr to, const QueuePtr& queue, const List& new_entry)
    : from_(std::move(from)), to_(std::move(to)) {
  const Groups by_owner = grouped(std::ssize(new_entry), to_->ranks()->count(),
                                  [&](index_t k) { return to_->owner(new_entry[k]); });
  const List taken(by_owner.item.begin(), by_owner.item.end());
  route_.emplace(Exchange(to_, by_owner.sizes()), on_device(queue, taken));
  List places = route_->carry(picked(new_entry, taken));
  for (offset_t& place : places) place -= to_->first();
  places_ = on_device(queue, places);
}

List Redistribution::old_entries() const {
  return to_list(inward(on_device(queue_of(places_), counting(from_->first(), from_->size()))));
}

Array Redistribution::inward(const Array& given) const {
  Array own = make_array(queue_of(places_), given.type, places_.size);
  evaluate(at_positions(own, places_), route_->carry(contiguous_on(queue_of(places_), own_part(given))));
  return own;
}

void Redistribution::outward(const Array& own, const Array& given) const {
  const Array all = make_array(queue_of(places_), own.type, from_->size());
  evaluate(at_positions(all, route_->taken()), route_->carry_back(at_positions(own, places_)));
  evaluate(own_part(given), all);
}

Block Redistribution::inward(const Block& given, const SplitPtr& to) const {
  Block own = make_block(queue_of(places_), given.values.type, places_.size, given.cols, Order::column_major);
  for (offset_t j = 0; j < given.cols; ++j) evaluate(column_of(own, j), inward(column_of(given, j)));
  own.row_split = to;
  return own;
}

Relocation::Relocation(const SplitStructure& given, const SplitPtr& to, const List& new_row, int block_size,
                       bool hidden)
    : vectors_(std::make_shared<Redistribution>(given.rows, to, given.queue(), new_row)),
      split_(hidden ? with_origin(to, vectors_) : to),
      transfer_(given.strip(), new_row, given.over_columns(new_row), {split_, split_, block_size}) {
  transfer_.take_from(given);
}

OperatorPtr Relocation::outward(const OperatorPtr& own) const {
  return std::make_shared<Permuted>(
      own, selection_matrix(*own, split_, vectors_->from(), vectors_->old_entries()));
}

List in_given_distribution(const SplitPtr& split, const QueuePtr& queue, List numbers) {
  if (!split->origin()) return numbers;
  const Array given = make_array(queue, Type::i64, split->origin()->moves->from()->size());
  split->origin()->moves->outward(on_device(queue, numbers), given);
  return to_list(given);
}

const Relocation& to_one_rank(const SplitMatrix& matrix) {
  const SplitStructure& structure = *matrix.structure();
  return *structure.to_one_rank.get([&] {
    const SplitPtr& rows = structure.rows;
    check_shape(rows->total(), rows->total());
    auto made = std::make_shared<const Relocation>(
        structure, all_on_first_rank(rows),
        rows->origin() ? rows->origin()->entries : counting(rows->first(), rows->size()), 1, false);
    meet(rows);
    return made;
  });
}

MatrixPtr gathered_matrix(const SparseOperator& matrix) {
  if (is_whole(matrix.height().split)) return matrix.own_block();
  return to_one_rank(*as_split(matrix)).inward(*as_split(matrix))->own_block();
}

Dealt deal(const SplitPtr& among, std::span<const DealtItem> items) {
  const Groups by_owner =
      grouped(std::ssize(items), among->ranks()->count(), [&](index_t k) { return items[k].owner; });
  HostVector<DealtItem> leaving(items.size());
  std::ranges::transform(by_owner.item, leaving.begin(), [&](index_t k) { return items[k]; });
  const Exchange exchange(among, by_owner.sizes());
  const HostVector<DealtItem> arrived = exchange.carry(std::move(leaving));

  List keys(arrived.size()), first(arrived.size());
  std::ranges::transform(arrived, keys.begin(), &DealtItem::key);
  offset_t size = 0;
  for (const offset_t k : sorting(keys)) first[k] = std::exchange(size, size + arrived[k].size);
  Dealt dealt{extent_like(among, size).split, List(items.size())};
  for (offset_t& each : first) each += dealt.split->first();
  first = exchange.reversed().carry(std::move(first));
  for (std::size_t k = 0; k < items.size(); ++k) dealt.first[by_owner.item[k]] = first[k];
  return dealt;
}

}  // namespace spargo::detail
