// -pc_factor_mat_solver_type spargo

#include <spargo/factorization.hpp>

#include "boundary.hpp"
#include "plugin.hpp"
#include "settings.hpp"
#include "system.hpp"

#include <petsc/private/matimpl.h>

namespace spargo::petsc {
namespace {

class Factors {
 public:
  explicit Factors(Mat self) : self_(self) {}

  /// The analysis may look at the values, so it waits for them.
  void expect_new_pattern() {
    factors_.reset();
    system_.reset();
    settings_.read(reinterpret_cast<PetscObject>(self_), "mat_spargo_");
    for (const auto& [name, value] : settings_.given)
      if (!name.starts_with("direct.")) api::fail("the option {} is not for factors", name);
  }

  void factor(Mat matrix) {
    self_->factorerrortype = MAT_FACTOR_NOERROR;
    if (system_) {
      system_->take_values(matrix);
    } else {
      system_.emplace(matrix, settings_.device);
    }
    if (!system_->is_finite()) return give_up(matrix, "the matrix holds NaN or Inf");
    if (factors_) {
      factors_->refactor(system_->whole());
    } else {
      factors_.emplace(system_->whole(), api::options_from(settings_.given).direct);
    }
    // With a null space, the program knows that the matrix is singular.
    MatNullSpace null_space = nullptr;
    check(MatGetNullSpace(matrix, &null_space));
    const std::vector<std::int64_t> zero_pivots = factors().zero_pivots();
    if (zero_pivots.empty() || null_space) return;
    self_->factorerror_zeropivot_row = static_cast<PetscInt>(zero_pivots[0]);
    self_->factorerror_zeropivot_value = 0;
    give_up(matrix, fmt::format("the pivot of row {} is at rounding level", zero_pivots[0]));
  }

  template <class Sides>
  void solve(Mode mode, Sides b, Sides x) const {
    if (!system_) api::fail("the matrix has not been factored");
    system_->solve(b, x, [&](const Columns& sides, Columns& unknowns) {
      if (system_->is_finite()) factors().solve(sides, unknowns, mode);
      return system_->is_finite();
    });
  }

  const Factorization<PetscScalar>& factors() const {
    if (!factors_) api::fail("the matrix has not been factored");
    return *factors_;
  }

  void describe(MatInfo& info) const {
    info = {};
    info.block_size = 1;
    if (!factors_) return;
    info.nz_used = info.nz_allocated = static_cast<double>(factors_->entries());
    info.fill_ratio_needed =
        info.nz_used / std::max(static_cast<double>(system_.value().whole().entries()), 1.0);
  }

 private:
  /// A zero pivot is the one failure after which PETSc tries again with new values.
  void give_up(Mat matrix, const std::string& why) const {
    self_->factorerrortype = MAT_FACTOR_NUMERIC_ZEROPIVOT;
    if (matrix->erroriffailure)
      check(PetscError(PETSC_COMM_SELF, 0, "MatFactorNumeric", "spargo", PETSC_ERR_MAT_LU_ZRPVT,
                       PETSC_ERROR_INITIAL, "%s", why.c_str()));
  }

  Mat self_;
  Settings settings_;
  std::optional<System> system_;
  std::optional<Factorization<PetscScalar>> factors_;
};

Factors& own(Mat self) { return *static_cast<Factors*>(self->data); }

template <class... Unused>
PetscErrorCode analyse(Mat self, Unused...) {
  return guarded(self, "MatFactorSymbolic", [&] { own(self).expect_new_pattern(); });
}

PetscErrorCode factor(Mat self, Mat matrix, const MatFactorInfo*) {
  return guarded(self, "MatFactorNumeric", [&] { own(self).factor(matrix); });
}

template <Mode mode, class Sides>
PetscErrorCode substitute(Mat self, Sides b, Sides x) {
  return guarded(self, "MatSolve", [&] { own(self).solve(mode, b, x); });
}

PetscErrorCode count_signs(Mat self, PetscInt* negative, PetscInt* zero, PetscInt* positive) {
  return guarded(self, "MatGetInertia", [&] {
    const Inertia inertia = own(self).factors().inertia();
    if (negative) *negative = static_cast<PetscInt>(inertia.negative);
    if (zero) *zero = static_cast<PetscInt>(inertia.zero);
    if (positive) *positive = static_cast<PetscInt>(inertia.positive);
  });
}

PetscErrorCode give_name(Mat, MatSolverType* name) {
  *name = registered_name;
  return {};
}

void set_calls(_MatOps& calls) {
  calls.lufactorsymbolic = analyse;
  calls.choleskyfactorsymbolic = analyse;
  calls.lufactornumeric = calls.choleskyfactornumeric = factor;
  calls.solve = substitute<Mode::plain, Vec>;
  calls.solvetranspose = substitute<Mode::transposed, Vec>;
  calls.matsolve = substitute<Mode::plain, Mat>;
  calls.matsolvetranspose = substitute<Mode::transposed, Mat>;
  calls.getinertia = count_signs;
  calls.getinfo = [](Mat self, MatInfoType, MatInfo* info) {
    return guarded(self, "MatGetInfo", [&] { own(self).describe(*info); });
  };
  calls.destroy = [](Mat self) {
    delete static_cast<Factors*>(std::exchange(self->data, nullptr));
    return PetscObjectComposeFunction(reinterpret_cast<PetscObject>(self), "MatFactorGetSolverType_C",
                                      nullptr);
  };
}

}  // namespace

PetscErrorCode create_factors(Mat matrix, MatFactorType type, Mat* factors) {
  return guarded(matrix, "MatGetFactor", [&] {
    check(MatCreate(PetscObjectComm(reinterpret_cast<PetscObject>(matrix)), factors));
    Mat self = *factors;
    auto* object = reinterpret_cast<PetscObject>(self);
    check(MatSetSizes(self, matrix->rmap->n, matrix->cmap->n, matrix->rmap->N, matrix->cmap->N));
    check(PetscStrallocpy(registered_name, &object->type_name));
    check(MatSetUp(self));
    check(PetscFree(self->solvertype));
    check(PetscStrallocpy(registered_name, &self->solvertype));
    check(PetscObjectComposeFunction(object, "MatFactorGetSolverType_C", give_name));
    self->factortype = type;
    self->canuseordering = PETSC_FALSE;
    self->assembled = PETSC_TRUE;
    self->data = std::make_unique<Factors>(self).release();
    set_calls(*self->ops);
  });
}

}  // namespace spargo::petsc
