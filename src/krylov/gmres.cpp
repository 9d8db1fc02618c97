// One cycle of flexible GMRES (Saad, 1993), preconditioned on the right, with classical Gram-Schmidt: one
// pass for the dots with the whole basis, and one to subtract. That loses orthogonality where much cancels,
// so the device keeps a bound on the loss, and orthogonalises twice where it would pass the root of the
// precision.

#include "kernels/launch.hpp"
#include "krylov/krylov.hpp"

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

class Gmres final : public Krylov {
 public:
  explicit Gmres(const System& system)
      : Krylov(with_weighted_rows(system)),
        queue_(system.queue),
        length_(static_cast<int>(std::clamp<offset_t>(extent.total(), 1, system.restart))),
        triangle_(make_array(queue_, type, offset_t{length_} * (length_ + 1) / 2)),
        cosines_(make_array(queue_, type, length_)),
        sines_(make_array(queue_, real_of(type), length_)),
        g_(make_array(queue_, type, length_ + 1)),
        note_(make_array(queue_, real_of(type), 3)),
        norm_(element(note_, 0)),
        again_(make_array(queue_, type, length_)),
        loss_(real_scalar()),
        next_loss_(real_scalar()),
        along_(real_scalar()),
        once_(real_scalar()) {
    grow_basis();
    Program::prepare({&*begin_, &iteration(0), &iteration(std::min(1, length_ - 1))});
  }

  Term so_far() const override { return 0; }

 private:
  /// Each starts a cache line.
  Block columns(int count) const {
    const offset_t pitch = divide_up(extent.size, 32) * 32;
    return {make_array(queue_, type, pitch * count),
            extent.size,
            count,
            Order::column_major,
            pitch,
            false,
            extent.split};
  }

  /// Most solves end long before a long cycle does, so the basis starts small and grows fourfold.
  void grow_basis() {
    const int held = static_cast<int>(basis_.cols) - 1;
    int steps = length_;
    while (steps / 4 > std::max(held, 3)) steps /= 4;
    const Block basis = columns(steps + 1);
    // A fixed preconditioner is applied once more at the end. Any other must have its results kept.
    const Block preconditioned = columns(M.op->is_fixed() ? 0 : steps);
    for (const auto& [from, to] : {std::pair{&basis_, &basis}, std::pair{&preconditioned_, &preconditioned}})
      if (from->cols > 0) evaluate(slice(to->values, 0, from->values.size), from->values);
    Program begin = program();
    begin.assign(column_of(basis, 0), weighted(r) / unit);
    begin.norm2(norm_, column_of(basis, 0));
    begin.assign(element(g_, 0), norm_);
    begin.assign(loss_, 0.0);

    iterations_.clear();
    begin_ = std::make_unique<Program>(std::move(begin));
    basis_ = basis;
    preconditioned_ = preconditioned;
  }

  /// Takes from w its parts along the first h.size basis vectors, whose sizes go to h.
  void orthogonalise(Program& body, const Array& w, const Array& h) const {
    const Block earlier = columns_of(basis_, 0, h.size);
    body.assign(h, product(in_mode(earlier, Mode::adjoint), w));
    body.assign(w, w - product(earlier, h));
    body.norm2(norm_, w);
  }

  /// Written at first use, since most solves end within their first cycle.
  Program& iteration(int j) {
    if (const auto known = iterations_.find(j); known != iterations_.end()) return known->second;
    Program body = loop_body();
    const Array v = column_of(basis_, j), w = column_of(basis_, j + 1);
    const Array h = slice(triangle_, offset_t{j} * (j + 1) / 2, j + 1), again = slice(again_, 0, j + 1);
    Array kept =
        preconditioned_.cols > 0 ? column_of(preconditioned_, j) : r;  // r has been copied to the basis.
    body.assign(v, v / norm_);
    A.into(body, M.stored(body, v, kept), w);
    orthogonalise(body, w, h);
    body.end_pass();

    const double epsilon = epsilon_of(type);
    body.norm2(along_, h);
    body.assign(next_loss_, (loss_ + epsilon) * along_ / norm_);
    body.assign(once_, less(next_loss_, std::sqrt(epsilon)));
    body.assign(loss_, where(once_, max(loss_, next_loss_), loss_));
    body.stop_on(once_);
    orthogonalise(body, w, again);
    body.end_pass();
    body.assign(h, h + again);
    body.stop_on(stop);

    body.launch(with_type(type, [&]<class V>() {
      const auto tiny = static_cast<dialect::RealOf<V>>(4 * epsilon_of(type));
      return bind_kernel(queue_->context(), SPARGO_KERNEL(dialect::GmresKernels<V>, rotate_column), 1, j,
                         tiny, triangle_, cosines_, sines_, g_, note_);
    }));
    body.assign(once_, 1.0);  // For the iterations that are queued past a stop.
    count_iteration(body, element(note_, 1), element(note_, 2));
    return iterations_.emplace(j, std::move(body)).first->second;
  }

  Outcome iterate(const Goal& goal) override {
    begin_->run();
    Outcome outcome;
    const offset_t most = std::min<offset_t>(length_, goal.budget);
    for (int j = 0; j < most && outcome.stop == Stop::running; ++j) {
      if (j + 1 == basis_.cols) grow_basis();
      Program& body = iteration(j);
      body.replay(1);
      const bool basis_is_full = j + 2 == basis_.cols;
      if (looks_every_time(body) || j % 4 == 3 || j + 1 == most || basis_is_full) outcome = look(goal);
    }
    combine_basis(static_cast<int>(outcome.iterations) - (outcome.stop == Stop::breakdown ? 1 : 0));
    return outcome;
  }

  void combine_basis(int count) {
    with_type(type, [&]<class V>() {
      launch(queue_, SPARGO_KERNEL(dialect::GmresKernels<V>, back_substitute), 1, count, triangle_, g_);
    });
    Program end = program();
    const bool flexible = preconditioned_.cols > 0;
    end.assign(d, product(columns_of(flexible ? preconditioned_ : basis_, 0, count), slice(g_, 0, count)));
    if (!flexible) end.assign(d, M(end, d, spare_));
    end.run();
  }

  QueuePtr queue_;
  int length_;
  Array triangle_, cosines_, sines_, g_, note_, norm_, again_, loss_, next_loss_, along_, once_, spare_;
  Block basis_, preconditioned_;
  std::unique_ptr<Program> begin_;
  std::map<int, Program> iterations_;
};

}  // namespace

std::unique_ptr<Krylov> make_gmres(const System& system) { return std::make_unique<Gmres>(system); }

}  // namespace spargo::detail
