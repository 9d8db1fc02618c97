#pragma once

// Vectors and square matrices on their way to another split and another order. All calls are collective.

#include "ranks/row_transfer.hpp"

namespace spargo::detail {

class Redistribution {
 public:
  /// This rank's entry k goes to new_entry[k].
  Redistribution(SplitPtr from, SplitPtr to, const QueuePtr& queue, const List& new_entry);

  const SplitPtr& from() const { return from_; }
  /// The reverse of `new_entry`, for this rank's entries in the new split.
  List old_entries() const;

  /// The result has no split.
  Array inward(const Array& given) const;
  void outward(const Array& own, const Array& given) const;
  /// A copy of the columns.
  Block inward(const Block& given, const SplitPtr& to) const;

 private:
  SplitPtr from_, to_;
  std::optional<Route> route_;
  Array places_;  ///< For each entry that arrives.
};

class Relocation {
 public:
  /// This rank's row k, and the column of that number, go to new_row[k]. Where that is a split which the
  /// caller never sees, `hidden` gives it an origin.
  Relocation(const SplitStructure& given, const SplitPtr& to, const List& new_row, int block_size,
             bool hidden);

  const SplitPtr& split() const { return split_; }
  const Redistribution& vectors() const { return *vectors_; }
  const SplitStructure& structure() const { return *transfer_.structure(); }

  /// For a matrix on the given structure.
  SplitMatrixPtr inward(const SplitMatrix& given) const { return transfer_.matrix(given); }
  /// An operator on the new split, for vectors on the given one.
  OperatorPtr outward(const OperatorPtr& own) const;

 private:
  std::shared_ptr<const Redistribution> vectors_;
  SplitPtr split_;
  RowTransfer transfer_;
};

/// From a number for each of this rank's entries, one for each that the caller has on this rank.
List in_given_distribution(const SplitPtr& split, const QueuePtr& queue, List numbers);

/// Brings all rows to rank 0, in the order that the caller gave them. It is kept with the structure.
const Relocation& to_one_rank(const SplitMatrix& matrix);
/// All of the matrix on one rank, and one with no rows on the others. It may be a matrix that is not
/// distributed.
MatrixPtr gathered_matrix(const SparseOperator& matrix);

/// New numbers for items that go to other ranks. Each rank puts those that it gets in the order of their
/// keys.
struct Dealt {
  SplitPtr split;
  List first;  ///< For each item, the first of its `size` numbers.
};
struct DealtItem {
  offset_t key;
  int owner;
  index_t size;
};
Dealt deal(const SplitPtr& among, std::span<const DealtItem> items);

}  // namespace spargo::detail
