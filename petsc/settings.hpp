#pragma once

#include "api/options.hpp"

#include <petscsys.h>

namespace spargo::petsc {

/// What PETSc's options database has for one object.
struct Settings {
  std::string device = "auto";
  api::NamedOptions given = {};
  std::map<std::string, std::string> texts = {};  ///< All of those, as the database has them.

  /// Reads the options that start with the object's prefix and then `start`, such as "pc_spargo_".
  /// "ilut.pivot_floor" is then -pc_spargo_ilut_pivot_floor. Throws for an unknown one.
  void read(PetscObject object, const std::string& start);
};

}  // namespace spargo::petsc
