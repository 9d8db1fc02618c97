#include "system.hpp"

#include "api/devices.hpp"
#include "api/support.hpp"
#include "boundary.hpp"

#include <cmath>
#include <memory>

namespace spargo::petsc {
namespace {

using OwnedMat = std::unique_ptr<_p_Mat, void (*)(Mat)>;

/// The matrix itself where MatGetRow gives its whole rows, and otherwise a copy that does.
OwnedMat with_whole_rows(Mat matrix) {
  const auto is_of = [&](auto... types) {
    PetscBool found = PETSC_FALSE;
    check(PetscObjectBaseTypeCompareAny(reinterpret_cast<PetscObject>(matrix), &found, types..., ""));
    return found == PETSC_TRUE;
  };
  if (is_of(MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ)) return {matrix, [](Mat) {}};
  if (is_of(MATSHELL, MATMFFD, MATSCHURCOMPLEMENT))
    api::fail("spargo needs a matrix with stored entries; give one as the matrix for the preconditioner");
  Mat copy = nullptr;
  check(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, &copy));
  return {copy, [](Mat own) { static_cast<void>(MatDestroy(&own)); }};
}

/// This rank's rows, with their columns counted over all ranks.
struct Rows {
  Rows(Mat given, bool with_pattern) {
    const OwnedMat matrix = with_whole_rows(given);
    PetscInt first = 0, end = 0;
    MatInfo info;
    check(MatGetOwnershipRange(matrix.get(), &first, &end));
    check(MatGetInfo(matrix.get(), MAT_LOCAL, &info));
    values.reserve(static_cast<std::size_t>(info.nz_used));
    columns.reserve(with_pattern ? values.capacity() : 0);
    for (PetscInt row = first; row < end; ++row) {
      PetscInt length = 0;
      const PetscInt* own_columns = nullptr;
      const PetscScalar* own_values = nullptr;
      check(MatGetRow(matrix.get(), row, &length, &own_columns, &own_values));
      if (with_pattern) columns.insert(columns.end(), own_columns, own_columns + length);
      values.insert(values.end(), own_values, own_values + length);
      offsets.push_back(std::ssize(values));
      check(MatRestoreRow(matrix.get(), row, &length, &own_columns, &own_values));
    }
  }

  std::vector<std::int64_t> offsets = {0};
  std::vector<PetscInt> columns;
  std::vector<PetscScalar> values;
};

/// Collective.
bool all_are_finite(MPI_Comm ranks, std::span<const PetscScalar> values) {
  int are =
      std::ranges::all_of(values, [](PetscScalar value) { return std::isfinite(std::abs(value)); }) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &are, 1, MPI_INT, MPI_MIN, ranks);
  return are != 0;
}

/// PETSc lends out an array until it is given back.
template <class Object, class Scalar>
class Lent {
 public:
  using Call = PetscErrorCode (*)(Object, Scalar**);

  Lent(Object object, Call get, Call restore) : object_(object), restore_(restore) {
    check(get(object, &first_));
  }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent() { static_cast<void>(restore_(object_, &first_)); }

  Scalar* first() const { return first_; }

 private:
  Object object_;
  Call restore_;
  Scalar* first_ = nullptr;
};

}  // namespace

System::System(Mat matrix, const std::string& device)
    : ranks_(PetscObjectComm(reinterpret_cast<PetscObject>(matrix))) {
  PetscInt rows = 0, cols = 0;
  check(MatGetLocalSize(matrix, &rows, &cols));
  const Rows own(matrix, true);
  is_finite_ = all_are_finite(ranks_, own.values);
  int count = 0;
  MPI_Comm_size(ranks_, &count);
  if (count == 1) {
    const Device place(device == "auto" ? api::automatic_device(std::ssize(own.values)) : device);
    whole_.emplace(Pattern::from_csr(place, rows, cols, own.offsets, own.columns), own.values);
    return;
  }
  const Device place = mpi::device_for(ranks_, device);
  const mpi::Partition of_rows(ranks_, place, rows), of_columns(ranks_, place, cols);
  distributed_.emplace(mpi::Pattern::from_csr(of_rows, of_columns, own.offsets, own.columns), own.values);
}

void System::take_values(Mat matrix) {
  const Rows own(matrix, false);
  is_finite_ = all_are_finite(ranks_, own.values);
  if (whole_) whole_->set_values(own.values);
  if (distributed_) distributed_->set_values(own.values);
}

Operator<PetscScalar> System::matrix() const {
  if (distributed_) return *distributed_;
  return whole();
}

Columns System::zeros(PetscInt count) const {
  if (distributed_) return mpi::dense_matrix<PetscScalar>(distributed_->partition(), count);
  return {whole().device(), whole().rows(), count};
}

bool System::solve(HostColumns<const PetscScalar> b, HostColumns<PetscScalar> x, const Solve& work) const {
  Columns sides = zeros(b.count), unknowns = zeros(b.count);
  const auto rows = static_cast<std::size_t>(sides.rows());
  bool is_finite = true;
  for (std::int64_t j = 0; j < b.count; ++j) {
    const std::span column(b.first + j * b.pitch, rows);
    is_finite = is_finite && all_are_finite(ranks_, column);
    sides.column(j).from_host(column);
  }
  const bool has_result = is_finite && work(sides, unknowns);
  if (!has_result) unknowns.entries() = std::numeric_limits<PetscReal>::infinity();
  for (std::int64_t j = 0; j < x.count; ++j)
    unknowns.column(j).to_host_async(std::span(x.first + j * x.pitch, rows)).wait();
  return has_result;
}

bool System::solve(Vec b, Vec x, const Solve& work) const {
  const Lent<Vec, const PetscScalar> in(b, VecGetArrayRead, VecRestoreArrayRead);
  const Lent<Vec, PetscScalar> out(x, VecGetArrayWrite, VecRestoreArrayWrite);
  return solve({in.first(), 1, 0}, {out.first(), 1, 0}, work);
}

bool System::solve(Mat b, Mat x, const Solve& work) const {
  PetscInt count = 0, b_pitch = 0, x_pitch = 0;
  check(MatGetSize(b, nullptr, &count));
  check(MatDenseGetLDA(b, &b_pitch));
  check(MatDenseGetLDA(x, &x_pitch));
  const Lent<Mat, const PetscScalar> in(b, MatDenseGetArrayRead, MatDenseRestoreArrayRead);
  const Lent<Mat, PetscScalar> out(x, MatDenseGetArrayWrite, MatDenseRestoreArrayWrite);
  return solve({in.first(), count, b_pitch}, {out.first(), count, x_pitch}, work);
}

ColumnSet columns_of(MatNullSpace space, PetscInt rows) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  const int first = has_constant ? 1 : 0;
  Columns columns(Device("cpu"), rows, first + count, PetscScalar{1});
  for (PetscInt k = 0; k < count; ++k) {
    const Lent<Vec, const PetscScalar> vector(vectors[k], VecGetArrayRead, VecRestoreArrayRead);
    columns.column(first + k).from_host(std::span(vector.first(), rows));
  }
  return columns;
}

}  // namespace spargo::petsc
