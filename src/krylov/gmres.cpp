// One cycle of flexible GMRES (Saad, 1993), preconditioned on the right, with modified Gram-Schmidt.
// Each subtraction shares its pass with the next dot product.

#include "kernels/launch.hpp"
#include "krylov/krylov.hpp"

#include <deque>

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
      : Krylov(system),
        queue_(system.queue),
        length_(static_cast<int>(std::clamp<offset_t>(size, 1, system.restart))),
        triangle_(make_array(queue_, type, offset_t{length_} * (length_ + 1) / 2)),
        cosines_(make_array(queue_, type, length_)),
        sines_(make_array(queue_, real_of(type), length_)),
        g_(make_array(queue_, type, length_ + 1)),
        note_(make_array(queue_, real_of(type), 3)),
        norm_(element(note_, 0)) {
    basis_.push_back(r);
    for (int j = 0; j < length_; ++j) basis_.push_back(vector());
    // A fixed preconditioner is applied once more at the end. Any other must have its results kept.
    for (int j = 0; j < length_ && !M.op->is_fixed(); ++j) preconditioned_.push_back(vector());

    begin_.assign(r, r / unit);
    begin_.assign(d, 0.0);
    begin_.norm2(norm_, r);
    begin_.assign(element(g_, 0), norm_);
    Program::prepare({&begin_, &iteration(0), &iteration(std::min(1, length_ - 1))});
  }

 private:
  /// Written at first use, since a cycle's statements grow with the square of its length.
  Program& iteration(int j) {
    if (j < std::ssize(iterations_)) return iterations_[j];
    Program body = loop_body();
    const Array &v = basis_[j], &w = basis_[j + 1];
    body.assign(v, v / norm_);
    A.into(body, M.stored(body, v, preconditioned_.empty() ? spare_ : preconditioned_[j]), w);
    for (int i = 0; i <= j; ++i) {
      const Array h = element(triangle_, offset_t{j} * (j + 1) / 2 + i);
      body.dot(h, basis_[i], w);
      body.assign(w, w - h * basis_[i]);
    }
    body.norm2(norm_, w);
    body.launch(with_type(type, [&]<class V>() {
      const auto tiny = static_cast<dialect::RealOf<V>>(4 * epsilon_of(type));
      return bind_kernel(queue_->context(), SPARGO_KERNEL(dialect::GmresKernels<V>, rotate_column), 1, j,
                         tiny, triangle_, cosines_, sines_, g_, note_);
    }));
    count_iteration(body, element(note_, 1));
    stop_if(body, element(note_, 2), Stop::breakdown);
    return iterations_.emplace_back(std::move(body));
  }

  Outcome iterate(const Goal& goal) override {
    begin_.run();
    Outcome outcome;
    const offset_t most = std::min<offset_t>(length_, goal.budget);
    for (int j = 0; j < most && outcome.stop == Stop::running; ++j) {
      Program& body = iteration(j);
      body.replay(1);
      if (body.involves_host() || j % 4 == 3 || j + 1 == most) outcome = look(goal);
    }
    combine_basis(static_cast<int>(outcome.iterations) - (outcome.stop == Stop::breakdown ? 1 : 0));
    return outcome;
  }

  void combine_basis(int count) {
    with_type(type, [&]<class V>() {
      launch(queue_, SPARGO_KERNEL(dialect::GmresKernels<V>, back_substitute), 1, count, triangle_, g_);
    });
    Program end = program();
    for (int j = 0; j < count; ++j) {
      end.assign(d, d + element(g_, j) * (preconditioned_.empty() ? basis_ : preconditioned_)[j]);
      end.end_pass();  // One kernel then serves every count.
    }
    if (preconditioned_.empty()) end.assign(d, M(end, d, spare_));
    end.run();
  }

  QueuePtr queue_;
  int length_;
  Array triangle_, cosines_, sines_, g_, note_, norm_, spare_;
  std::vector<Array> basis_, preconditioned_;
  Program begin_ = program();
  std::deque<Program> iterations_;
};

}  // namespace

std::unique_ptr<Krylov> make_gmres(const System& system) { return std::make_unique<Gmres>(system); }

}  // namespace spargo::detail
