#pragma once

#include <spargo/mpi.hpp>

#include <petscmat.h>

#include <functional>
#include <optional>

namespace spargo::petsc {

using Columns = DenseMatrix<PetscScalar>;

/// A copy of a PETSc matrix on a device, and the way there and back for its vectors.
class System {
 public:
  /// Collective. With "auto" and one rank, a small matrix stays on the CPU.
  System(Mat matrix, const std::string& device);

  /// For a matrix with the same pattern.
  void take_values(Mat matrix);

  /// On all ranks, the matrix holds no NaN or Inf.
  bool is_finite() const { return is_finite_; }

  Operator<PetscScalar> matrix() const;
  /// On one rank.
  const SparseMatrix<PetscScalar>& whole() const { return whole_.value(); }

  /// It gets b, and zeros for x. It gives whether it has a result.
  using Solve = std::function<bool(const Columns& b, Columns& x)>;
  /// Gives false where the work does, or where b is not finite. x is then infinite, as after a failure in
  /// PETSc.
  bool solve(Vec b, Vec x, const Solve& work) const;
  /// The same for dense matrices.
  bool solve(Mat b, Mat x, const Solve& work) const;

 private:
  /// This rank's rows of some columns in PETSc's memory.
  template <class Scalar>
  struct HostColumns {
    Scalar* first;
    PetscInt count, pitch;
  };

  bool solve(HostColumns<const PetscScalar> b, HostColumns<PetscScalar> x, const Solve& work) const;
  Columns zeros(PetscInt count) const;

  MPI_Comm ranks_;
  bool is_finite_ = true;
  std::optional<SparseMatrix<PetscScalar>> whole_;
  std::optional<mpi::SparseMatrix<PetscScalar>> distributed_;
};

/// A null space's vectors, with the constant first where it has that. They are this rank's rows.
ColumnSet columns_of(MatNullSpace space, PetscInt rows);

}  // namespace spargo::petsc
