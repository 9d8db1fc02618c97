#pragma once

// Between PETSc's error codes and the library's exceptions.

#include <spargo/error.hpp>

#include <petscsys.h>

namespace spargo::petsc {

/// PETSc has already begun its trace of this one.
struct PetscFailure {
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != 0) throw PetscFailure{code};
}

/// The body of a function that PETSc calls for that object.
template <class Object, class Work>
PetscErrorCode guarded(Object object, const char* function, const Work& work) noexcept {
  const auto error = [&](PetscErrorCode code, PetscErrorType type, const char* text) {
    MPI_Comm ranks = PetscObjectComm(reinterpret_cast<PetscObject>(object));
    return PetscError(ranks, 0, function, "spargo", code, type, "%s", text);
  };
  try {
    work();
    return {};
  } catch (const PetscFailure& failure) {
    return error(failure.code, PETSC_ERROR_REPEAT, " ");
  } catch (const OutOfMemory& failure) {
    return error(PETSC_ERR_MEM, PETSC_ERROR_INITIAL, failure.what());
  } catch (const Error& failure) {
    return error(PETSC_ERR_ARG_WRONG, PETSC_ERROR_INITIAL, failure.what());
  } catch (const std::exception& failure) {
    return error(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, failure.what());
  }
}

}  // namespace spargo::petsc
