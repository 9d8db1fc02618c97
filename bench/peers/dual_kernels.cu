// Kernels as a user would write them, with a thread for each row. They differ in where the sum is kept.

#include "peers/dual_kernels.hpp"

namespace bench {
namespace {

using namespace spargo;

constexpr int block_size = 64;

struct Operands {
  DualSpan<const double> a, x;
  DualSpan<double> y;
  bool by_rows;
  const std::int64_t* offsets;
  const std::int32_t* columns;
};

template <class Add>
__device__ void for_entries(const Operands& of, std::int64_t i, const Add& add) {
  if (of.offsets) {
    for (std::int64_t k = of.offsets[i]; k < of.offsets[i + 1]; ++k) add(of.a[k], of.x[of.columns[k]]);
  } else {
    for (std::int64_t j = 0; j < of.x.size; ++j)
      add(of.a[of.by_rows ? i * of.x.size + j : j * of.y.size + i], of.x[j]);
  }
}

template <int room, bool is_fixed>
struct ByHand {
  __device__ static void row(const Operands& of, std::int64_t i) {
    const int count = is_fixed ? room : of.y.tangents;
    double value = 0, sum[room] = {};
    for_entries(of, i, [&](auto a, auto x) {
      value += a.value() * x.value();
#pragma unroll
      for (int c = 0; c < room; ++c)
        if (c < count) sum[c] += a.tangent(c) * x.value() + a.value() * x.tangent(c);
    });
    of.y[i].value() = value;
#pragma unroll
    for (int c = 0; c < room; ++c)
      if (c < count) of.y[i].tangent(c) = sum[c];
  }
};

struct ByHandInPlace {
  __device__ static void row(const Operands& of, std::int64_t i) {
    const DualRef<double> y = of.y[i] = 0;
    for_entries(of, i, [&](auto a, auto x) {
      const double entry = a.value(), factor = x.value();
      y.value() += entry * factor;
      for (int c = 0; c < y.tangents(); ++c) y.tangent(c) += a.tangent(c) * factor + entry * x.tangent(c);
    });
  }
};

template <class Number>
struct InScalar {
  __device__ static void row(const Operands& of, std::int64_t i) {
    Number sum = 0;
    for_entries(of, i, [&](auto a, auto x) { sum += a * x; });
    of.y[i] = sum;
  }
};

template <bool is_shared>
struct InView {
  __device__ static void row(const Operands& of, std::int64_t i) {
    extern __shared__ double room[];
    DualRef<double> sum =
        is_shared ? DualRef<double>(room + threadIdx.x, of.y.tangents, block_size) : of.y[i];
    sum = 0;
    for_entries(of, i, [&](auto a, auto x) { sum += a * x; });
    if (is_shared) of.y[i] = sum;
  }
};

template <class Way>
__global__ void multiply(Operands of) {
  const std::int64_t i = std::int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i < of.y.size) Way::row(of, i);
}

class UserKernel final : public Contender {
 public:
  UserKernel(const char* name, void (*kernel)(Operands), const DualTask& task, const Device& device,
             Operands of)
      : Contender(name), kernel_(kernel), task_(task), of_(of), y_(device, task.rows, task.tangents) {
    of_.y = native_span(y_);
    if (!task.offsets) return;
    offsets_ = Vector<std::int64_t>(device, std::span(task.offsets, task.rows + 1));
    columns_ = Vector<std::int32_t>(device, std::span(task.columns, task.entries()));
    of_.offsets = native_pointer(offsets_).data;
    of_.columns = native_pointer(columns_).data;
  }

  std::vector<double> result() override { return sampled(task_, y_); }

 private:
  void run() override {
    const std::size_t shared = kernel_ == &multiply<InView<true>> ? 8 * block_size * (1 + task_.tangents) : 0;
    kernel_<<<(task_.rows + block_size - 1) / block_size, block_size, shared, cuda_stream(y_.device())>>>(
        of_);
  }
  void wait() override { y_.device().synchronize(); }

  void (*kernel_)(Operands);
  DualTask task_;
  Operands of_;
  DualVector<double> y_;
  Vector<std::int64_t> offsets_;
  Vector<std::int32_t> columns_;
};

}  // namespace

void add_dual_kernels(const DualTask& task, const DualVectorView<double>& a, const DualVector<double>& x,
                      Rivals& rivals) {
  const Operands of{native_span(a), native_span(x), {}, task.by_rows, nullptr, nullptr};
  const auto add = [&, device = x.device()](bool is_peer, const char* name, void (*kernel)(Operands)) {
    rivals.push_back({is_peer, [=] { return std::make_unique<UserKernel>(name, kernel, task, device, of); }});
  };
  with_tangents(task.tangents, [&]<class Count, class Room>(Count, Room) {
    add(true, "by hand, fixed", multiply<ByHand<Count::value, true>>);
    add(true, "by hand, bounded", multiply<ByHand<Room::value, false>>);
    add(true, "by hand, dynamic", multiply<ByHandInPlace>);
    add(false, "Dual", multiply<InScalar<Dual<double, Count::value>>>);
    add(false, "BoundedDual", multiply<InScalar<BoundedDual<double, Room::value>>>);
  });
  add(false, "DualRef", multiply<InView<false>>);
  add(false, "DualRef, shared memory", multiply<InView<true>>);
}

}  // namespace bench
