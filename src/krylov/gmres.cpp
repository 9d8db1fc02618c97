// One cycle of flexible GMRES (Saad, 1993), preconditioned on the right. The Arnoldi process uses classical
// Gram-Schmidt: one pass for the dot products with the whole basis, and one to subtract. That loses
// orthogonality where much cancels, so the device keeps a bound on the loss, and orthogonalises a second time
// where the bound would pass the square root of the precision.

#include "krylov/gmres.hpp"

#include "kernels/launch.hpp"
#include "krylov/row_weights.hpp"

#include <map>

namespace spargo::dialect {
template <class V>
struct GmresKernels {
  SPARGO_KERNEL_FILE("krylov/gmres", V);
#include "krylov/gmres.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

class Gmres final : public KrylovMethod {
 public:
  Gmres(const MethodInput& input, int restart)
      : KrylovMethod(with_weighted_rows(input)),
        queue_(input.queue),
        cycle_length_(static_cast<int>(std::clamp<offset_t>(extent.total(), 1, restart))),
        is_flexible_(!M.op->is_fixed()),
        triangle_(small_vector(type, offset_t{cycle_length_} * (cycle_length_ + 1) / 2)),
        cosines_(small_vector(type, cycle_length_)),
        sines_(small_vector(real_of(type), cycle_length_)),
        g_(small_vector(type, cycle_length_ + 1)),
        second_projections_(small_vector(type, cycle_length_)),
        step_(small_vector(real_of(type), 3)),
        norm_(element(step_, SUBDIAGONAL)) {
    record_shared_product();
    grow_basis();
    Program::prepare({&*begin_,
                      shared_product_ ? &*shared_product_ : &arnoldi_step(std::min(1, cycle_length_ - 1)),
                      &arnoldi_step(0)});
  }

  /// The coefficients of the basis are found only when the cycle ends.
  Term correction_so_far() const override { return 0; }

 private:
  Array small_vector(Type of, offset_t size) const { return make_array(queue_, of, size, columns()); }

  /// Each vector starts a cache line. A panel's columns have nothing to share here, so they are not
  /// interleaved: each basis vector has one after the other.
  Block allocate_basis(int count) const {
    const offset_t length = std::max<offset_t>(divide_up(extent.size, 32), 1) * 32,
                   pitch = length * columns();
    Array values = make_array(queue_, type, pitch * count);
    if (columns() > 1) {
      values.size -= count > 0 ? pitch - length : 0;
      values.columns = columns();
      values.pitch = length;
    }
    return {.values = values, .rows = extent.size, .cols = count, .pitch = pitch, .row_split = extent.split};
  }

  Block enlarged(const Block& old, int count) const {
    Block larger = allocate_basis(count);
    const auto start_of = [&](const Block& basis) -> Array {
      return {basis.values.memory, type, false, 0, old.pitch * old.cols};
    };
    if (old.cols > 0) evaluate(start_of(larger), start_of(old));
    return larger;
  }

  /// Most solves end long before a long cycle does, so the basis starts small and grows fourfold. Nothing
  /// changes until all memory has been found.
  void grow_basis() {
    const int steps_held = static_cast<int>(basis_.cols) - 1;
    int steps = cycle_length_;
    while (steps / 4 > std::max(steps_held, 3)) steps /= 4;
    const Block basis = enlarged(basis_, steps + 1);
    const Block preconditioned = enlarged(preconditioned_, is_flexible_ ? steps : 0);
    auto begin = std::make_unique<Program>(program());
    begin->assign(column_of(basis, 0), weighted(r) / unit);
    begin->norm2(norm_, column_of(basis, 0));
    begin->assign(element(g_, 0), norm_);
    begin->assign(loss_, 0.0);
    if (shared_product_) normalise_for_shared_product(*begin, column_of(basis, 0));

    steps_.clear();
    begin_ = std::move(begin);
    basis_ = basis;
    preconditioned_ = preconditioned;
  }

  /// w is u less its projections on the first h.size basis vectors, whose coefficients go to h.
  void orthogonalise(Program& body, const Array& u, const Array& w, const Array& h) const {
    const Block earlier = columns_of(basis_, 0, h.size);
    body.assign(h, product(in_mode(earlier, Mode::adjoint), u));
    body.assign(w, u - product(earlier, h));
    body.norm2(norm_, w);
    body.end_pass();
  }

  /// The device decides: while the loss is small, a second stop flag skips the statements.
  void reorthogonalise_if_needed(Program& body, const Array& w, const Array& h) const {
    const double epsilon = epsilon_of(type);
    body.norm2(norm_of_projections_, h);
    body.assign(next_loss_, (loss_ + epsilon) * norm_of_projections_ / norm_);
    body.assign(once_is_enough_, less(next_loss_, std::sqrt(epsilon)));
    body.assign(loss_, where(once_is_enough_, max(loss_, next_loss_), loss_));

    const Array again = slice(second_projections_, 0, h.size);
    body.stop_on(once_is_enough_);
    orthogonalise(body, w, w, again);
    body.assign(h, h + again);
    body.stop_on(stop);
  }

  /// A fixed preconditioner of many passes is recorded once, for all steps, and so is any for a panel, which
  /// must be interleaved for it. It leads from `shared_v_` by `shared_z_` to `shared_w_`.
  void record_shared_product() {
    if (columns() == 1 && (is_flexible_ || M.op->formula(M.mode, r))) return;
    shared_v_ = vector();
    shared_w_ = d;  // It is free until the cycle ends.
    shared_product_.emplace(loop_body());
    Array spare = r;
    shared_z_ = M.in_memory(*shared_product_, shared_v_, spare);
    A.into(*shared_product_, shared_z_, shared_w_);
  }

  void normalise_for_shared_product(Program& program, const Array& v) const {
    program.assign(v, v / norm_);
    program.assign(shared_v_, v);
  }

  /// Each is written at its first use, since most solves end within their first cycle.
  Program& arnoldi_step(int j) {
    if (const auto known = steps_.find(j); known != steps_.end()) return known->second;
    Program body = loop_body();
    const Array v = column_of(basis_, j), w = column_of(basis_, j + 1);
    const Array h = slice(triangle_, offset_t{j} * (j + 1) / 2, j + 1);
    if (columns() > 1) {
      if (is_flexible_) body.assign(column_of(preconditioned_, j), shared_z_);
      body.assign(w, shared_w_);
      orthogonalise(body, w, w, h);
    } else if (shared_product_) {
      orthogonalise(body, shared_w_, w, h);
    } else {
      // A fixed preconditioner is applied once more at the end, so its result can go to r, which is free by
      // now.
      Array z = is_flexible_ ? column_of(preconditioned_, j) : r;
      body.assign(v, v / norm_);
      A.into(body, M.in_memory(body, v, z), w);
      orthogonalise(body, w, w, h);
    }
    reorthogonalise_if_needed(body, w, h);

    body.launch(with_type(type, [&]<class V>() {
      const auto tiny = static_cast<dialect::RealOf<V>>(4 * epsilon_of(type));
      return bind_kernel(queue_->context(), SPARGO_KERNEL(dialect::GmresKernels<V>, rotate_column), columns(),
                         columns(), j, tiny, entries_of(triangle_), entries_of(cosines_), entries_of(sines_),
                         entries_of(g_), entries_of(step_));
    }));
    body.assign(once_is_enough_, 1.0);  // For the iterations that are queued past a stop.
    count_iteration(body, element(step_, RESIDUAL_NORM), element(step_, IS_DEPENDENT));
    if (shared_product_) normalise_for_shared_product(body, w);
    return steps_.emplace(j, std::move(body)).first->second;
  }

  void iterate(const PanelRun& runs) override {
    constexpr int iterations_per_check = 4;
    begin_->run();
    const auto allowed = [](const ColumnRun* run) { return run->goal.most_iterations; };
    const offset_t steps =
        std::min<offset_t>(cycle_length_, allowed(std::ranges::max(runs.columns, {}, allowed)));
    for (int j = 0; j < steps && runs.is_running(); ++j) {
      if (j + 1 == basis_.cols) grow_basis();
      Program& body = arnoldi_step(j);
      if (shared_product_) shared_product_->replay(1);
      body.replay(1);
      const bool is_due = checks_every_iteration(shared_product_ ? *shared_product_ : body) ||
                          (j + 1) % iterations_per_check == 0;
      const bool cannot_go_on = j + 1 == steps || j + 2 == basis_.cols;
      if (is_due || cannot_go_on) check_convergence(runs);
    }
    Program end = program();
    for (int column = 0; column < std::ssize(runs.columns); ++column)
      combine_basis(end, column, runs.columns[column]->result);
    if (columns() > 1) end.assign(d, column_of(basis_, basis_.cols - 1));
    if (!is_flexible_) end.assign(d, M(end, d, spare_));
    end.run();
  }

  /// Into d. A panel's columns go to the last basis vector first, which no sum needs.
  void combine_basis(Program& end, int column, const RunResult& result) const {
    // A breakdown's own vector depends on the others, and has no coefficient.
    const int count = static_cast<int>(result.iterations) - (result.stop == Stop::breakdown ? 1 : 0);
    with_type(type, [&]<class V>() {
      launch(queue_, SPARGO_KERNEL(dialect::GmresKernels<V>, back_substitute), 1, columns(), column, count,
             entries_of(triangle_), entries_of(g_));
    });
    Block used = columns_of(is_flexible_ ? preconditioned_ : basis_, 0, count);
    used.values = column_of(used.values, column);
    const Array sum = columns() > 1 ? column_of(column_of(basis_, basis_.cols - 1), column) : d;
    end.assign(sum, product(used, column_of(slice(g_, 0, count), column)));
    end.end_pass();
  }

  QueuePtr queue_;
  int cycle_length_;
  bool is_flexible_;

  // The Hessenberg matrix as the triangle that Givens rotations make of it, and the rotated right side.
  Array triangle_, cosines_, sines_, g_;
  Array second_projections_;
  Array step_;  ///< What rotate_column reads and writes.
  Array norm_;  ///< Of the newest basis vector, before it is normalised.

  Array loss_ = real_scalar(), next_loss_ = real_scalar();  ///< Bounds on the loss of orthogonality.
  Array norm_of_projections_ = real_scalar(), once_is_enough_ = real_scalar();

  Block basis_, preconditioned_;
  Array spare_, shared_v_, shared_z_, shared_w_;
  std::optional<Program> shared_product_;
  std::unique_ptr<Program> begin_;
  std::map<int, Program> steps_;
};

int restart_of(const Options& options) { return options.restart.value_or(30); }

OptionList gmres_options(Options& options) {
  return {{"restart", &options.restart, from_to(1, 1000), "GMRES's iterations between restarts", "30"}};
}

}  // namespace

std::unique_ptr<KrylovMethod> make_gmres(const MethodInput& input, int restart) {
  return std::make_unique<Gmres>(input, restart);
}

MethodKind gmres_method() {
  return {.name = "gmres",
          .summary = "Restarted GMRES, for any matrix. Its preconditioner may vary, which doubles the basis",
          .iteration = {.vectors = 30, .passes = 10},
          .most_vectors = [](const Options& options) { return gmres_vectors(restart_of(options)); },
          .options = gmres_options,
          .make = [](const MethodInput& input) { return make_gmres(input, restart_of(*input.options)); }};
}

}  // namespace spargo::detail
