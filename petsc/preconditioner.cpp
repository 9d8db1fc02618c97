// -pc_type spargo

#include <spargo/solver.hpp>

#include "boundary.hpp"
#include "plugin.hpp"
#include "settings.hpp"
#include "system.hpp"

#include <petsc/private/pcimpl.h>

#include <sstream>

namespace spargo::petsc {
namespace {

/// Otherwise each use is a whole solve.
bool names_only_a_preconditioner(const Options& options) {
  return options.precond != Precond::automatic && options.method == Method::automatic && !options.rtol &&
         options.atol == 0 && !options.max_iters;
}

class Preconditioner {
 public:
  explicit Preconditioner(PC pc) : pc_(pc) {}

  void read_settings() {
    const auto before = settings_.texts;
    settings_.read(reinterpret_cast<PetscObject>(pc_), "pc_spargo_");
    api::check(api::options_from(settings_.given));
    if (settings_.texts == before) return;
    reset();
    pc_->setupcalled = {};
  }

  /// They come node by node.
  void set_coordinates(PetscInt axes, PetscInt nodes, const PetscReal* coordinates) {
    const std::span all(coordinates, static_cast<std::size_t>(axes) * nodes);
    coordinates_ = DenseMatrix<PetscReal>(Device("cpu"), nodes, axes, all, Order::row_major);
  }

  void set_up() {
    pc_->failedreason = PC_NOERROR;
    once_.reset();
    if (system_ && pc_->flag == SAME_NONZERO_PATTERN) {
      system_->take_values(pc_->pmat);
    } else {
      reset();
      system_.emplace(pc_->pmat, settings_.device);
    }
    if (!system_->is_finite()) {
      solver_.reset();
      return give_up(PC_FACTOR_OTHER, "The matrix holds NaN or Inf.");
    }
    make_or_update_solver(system_->matrix());
    if (!names_only_a_preconditioner(options_)) return;
    try {
      once_ = solver_.value().preconditioner();
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      give_up(PC_FACTOR_NUMERIC_ZEROPIVOT, error.what());
    }
  }

  template <class Sides>
  void apply(Mode mode, Sides b, Sides x) {
    if (!system_) api::fail("the preconditioner has not been set up");
    const bool is_once = !solver_ || names_only_a_preconditioner(options_);
    if (!is_once) {
      pc_->failedreason = PC_NOERROR;
      latest_ = "The right-hand side holds NaN or Inf.";
    }
    const bool has_result = system_->solve(b, x, [&](const Columns& sides, Columns& unknowns) {
      if (once_) once_->apply(sides, unknowns, mode);
      return is_once ? once_.has_value() : solve(mode, sides, unknowns);
    });
    if (!has_result && !is_once) give_up(PC_SUBPC_ERROR, latest_);
  }

  void view(PetscViewer viewer) const {
    PetscBool is_text = PETSC_FALSE;
    check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(viewer), PETSCVIEWERASCII, &is_text));
    if (!is_text) return;
    std::stringstream text;
    if (!solver_) {
      text << "not set up\n";
    } else if (names_only_a_preconditioner(options_)) {
      text << "precond " << to_string(solver_->precond()) << ", applied once\n";
    } else {
      text << "a whole solve in each use\n";
    }
    text << latest_;
    for (std::string line; std::getline(text, line);)
      check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
  }

  void reset() {
    once_.reset();
    solver_.reset();
    system_.reset();
    latest_.clear();
  }

 private:
  /// 0 for none.
  PetscObjectId id_of_null_space() const {
    MatNullSpace null_space = nullptr;
    PetscObjectId id = 0;
    check(MatGetNullSpace(pc_->pmat, &null_space));
    if (null_space) check(PetscObjectGetId(reinterpret_cast<PetscObject>(null_space), &id));
    return id;
  }

  void make_or_update_solver(const Operator<PetscScalar>& matrix) {
    if (const PetscObjectId id = id_of_null_space(); std::exchange(null_space_, id) != id) solver_.reset();
    try {
      if (solver_) return solver_->update(matrix);
      options_ = with_hints(api::options_from(settings_.given));
      solver_.emplace(matrix, options_);
    } catch (const Error&) {
      // Programs attach the operator's null space to a shifted copy too, which does not have it.
      if (options_.null_space.cols() == 0) throw;
      options_.null_space = {};
      solver_.emplace(matrix, options_);
    }
  }

  Options with_hints(Options options) const {
    PetscInt rows = 0, block_size = 1;
    MatNullSpace null_space = nullptr, near_null_space = nullptr;
    check(MatGetLocalSize(pc_->pmat, &rows, nullptr));
    check(MatGetBlockSize(pc_->pmat, &block_size));
    check(MatGetNullSpace(pc_->pmat, &null_space));
    check(MatGetNearNullSpace(pc_->pmat, &near_null_space));
    if (null_space) options.null_space = columns_of(null_space, rows);
    if (constexpr int largest_node = 32;
        block_size > 1 && block_size <= largest_node && !options.amg.block_size)
      options.amg.block_size = static_cast<int>(block_size);
    if (near_null_space) {
      options.amg.near_null_space = columns_of(near_null_space, rows);
    } else if (has_displacements(rows, block_size)) {
      options.amg.coordinates = coordinates_;
    }
    return options;
  }

  /// Coordinates give the rigid-body modes, which suit only an unknown for each axis at each node.
  bool has_displacements(PetscInt rows, PetscInt block_size) const {
    const std::int64_t axes = coordinates_.cols();
    int fits =
        axes >= 2 && coordinates_.rows() * axes == rows && (block_size == 1 || block_size == axes) ? 1 : 0;
    MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN,
                  PetscObjectComm(reinterpret_cast<PetscObject>(pc_)));
    return fits != 0;
  }

  /// PETSc's method can go on from a solve that was meant to be rough, or is as good as can be.
  bool is_usable(const Report& report) const {
    const bool was_capped = report.reason == Reason::max_iters && options_.max_iters;
    return report.converged() || report.at_precision || report.reason == Reason::inconsistent || was_capped;
  }

  bool solve(Mode mode, const Columns& b, Columns& x) {
    for (const Report& report : solver_.value().solve(b, x, mode)) {
      latest_ = (std::ostringstream() << report).str();
      if (!is_usable(report)) return false;
    }
    return true;
  }

  void give_up(PCFailedReason reason, const std::string& why) {
    latest_ = why;
    if (pc_->erroriffailure)
      check(PetscError(PetscObjectComm(reinterpret_cast<PetscObject>(pc_)), 0, "PCApply", "spargo",
                       PETSC_ERR_NOT_CONVERGED, PETSC_ERROR_INITIAL, "%s", why.c_str()));
    pc_->failedreason = reason;
  }

  PC pc_;
  Settings settings_;
  ColumnSet coordinates_;
  Options options_;
  PetscObjectId null_space_ = 0;
  std::optional<System> system_;
  std::optional<Solver<PetscScalar>> solver_;
  std::optional<Operator<PetscScalar>> once_;
  std::string latest_;  ///< The report of the latest solve, or why the set-up failed.
};

Preconditioner& own(PC pc) { return *static_cast<Preconditioner*>(pc->data); }

PetscErrorCode set_coordinates(PC pc, PetscInt axes, PetscInt nodes, PetscReal* coordinates) {
  return guarded(pc, "PCSetCoordinates", [&] { own(pc).set_coordinates(axes, nodes, coordinates); });
}

template <Mode mode, class Sides>
PetscErrorCode apply(PC pc, Sides b, Sides x) {
  return guarded(pc, "PCApply", [&] { own(pc).apply(mode, b, x); });
}

}  // namespace

PetscErrorCode create_preconditioner(PC pc) {
  return guarded(pc, "PCCreate", [&] {
    pc->data = std::make_unique<Preconditioner>(pc).release();
    _PCOps& calls = *pc->ops;
    calls.setfromoptions = [](PC self, auto*) {
      return guarded(self, "PCSetFromOptions", [&] { own(self).read_settings(); });
    };
    calls.setup = [](PC self) { return guarded(self, "PCSetUp", [&] { own(self).set_up(); }); };
    calls.apply = apply<Mode::plain, Vec>;
    calls.applytranspose = apply<Mode::transposed, Vec>;
    calls.matapply = apply<Mode::plain, Mat>;
    calls.view = [](PC self, PetscViewer viewer) {
      return guarded(self, "PCView", [&] { own(self).view(viewer); });
    };
    calls.reset = [](PC self) { return guarded(self, "PCReset", [&] { own(self).reset(); }); };
    calls.destroy = [](PC self) {
      delete static_cast<Preconditioner*>(std::exchange(self->data, nullptr));
      return PetscObjectComposeFunction(reinterpret_cast<PetscObject>(self), "PCSetCoordinates_C", nullptr);
    };
    check(
        PetscObjectComposeFunction(reinterpret_cast<PetscObject>(pc), "PCSetCoordinates_C", set_coordinates));
  });
}

}  // namespace spargo::petsc
