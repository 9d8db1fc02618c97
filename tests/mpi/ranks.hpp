#pragma once

// Every rank runs every test, with the whole problem at hand for reference. No ASSERT: a rank that left a
// test early would leave the others waiting.

#include <spargo/mpi.hpp>

#include "support.hpp"

namespace spargo::test {

const Device& rank_device();
int own_rank();
int rank_count();

/// Even; uneven; and with ranks that hold nothing.
std::vector<mpi::Partition> partitions_of(int total);
mpi::Partition evenly(int total, int node = 1);

template <class T = double>
Vector<T> spread(const mpi::Partition& rows, const Values& whole) {
  const auto first = whole.begin() + rows.first();
  return mpi::vector<T>(rows, narrowed<T>(Values(first, first + rows.size())));
}

Values joined(const Values& own);

template <class T>
Values whole(const Vector<T>& vector) {
  return joined(widened(vector));
}

/// Every so many of the entries, whoever's rows they are in.
Triplets dealt(const Triplets& matrix);

template <class T = double>
mpi::SparseMatrix<T> spread(const mpi::Partition& rows, const mpi::Partition& cols, const Triplets& matrix) {
  const Triplets own = dealt(matrix);
  return {mpi::Pattern::from_coo(rows, cols, own.row, own.column), narrowed<T>(own.value)};
}

/// Whether all ranks have this text.
bool is_common(const std::string& text);

}  // namespace spargo::test
