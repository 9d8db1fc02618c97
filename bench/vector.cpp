#include "bench.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bench {
namespace {

using namespace spargo;

class OurStatement final : public VectorContender {
 public:
  OurStatement(const Device& device, const VectorTask& given, const std::string& name)
      : VectorContender(name, given), x_(device, task.x), y_(device, task.y), z_(device, task.z) {}

 private:
  void reset() override {
    x_.from_host(task.x);
    y_.from_host(task.y);
  }

  std::vector<double> outcome() override {
    if (task.operation == Operation::argmax) return {static_cast<double>(position_.get())};
    return task.reduces() ? std::vector{number_.get()} : x_.to_host();
  }

  void run() override {
    switch (task.operation) {
      case Operation::copy: x_ = y_; break;
      case Operation::scale: x_ *= factor_a; break;
      case Operation::add: x_ = y_ + z_; break;
      case Operation::axpy: x_ += factor_a * y_; break;
      case Operation::axpby: x_ = factor_a * y_ + factor_b * z_; break;
      case Operation::add_axpby: x_ += factor_a * y_ + factor_b * z_; break;
      case Operation::rotate: rotate_plane(x_, y_, cosine, sine); break;
      case Operation::swap: swap_entries(x_, y_); break;
      case Operation::dot: number_ = dot(x_, y_); break;
      case Operation::sum: number_ = sum(x_); break;
      case Operation::norm1: number_ = norm1(x_); break;
      case Operation::norm2: number_ = norm2(x_); break;
      case Operation::norm_inf: number_ = norm_inf(x_); break;
      case Operation::argmax: position_ = argmax_abs(x_); break;
      case Operation::product:
        const std::int64_t rows = (task.transposed ? y_ : x_).size(),
                           cols = (task.transposed ? x_ : y_).size();
        const auto Z = DenseMatrix<double>::over(z_, rows, cols,
                                                 task.row_major ? Order::row_major : Order::column_major);
        x_ = task.transposed ? Z.transpose() * y_ : Z * y_;
    }
  }

  void wait() override { x_.device().synchronize(); }

  Vector<double> x_, y_, z_;
  Scalar<double> number_{x_.device()};
  Scalar<std::int64_t> position_{x_.device()};
};

/// Sends a long array through the device in parts: there, through x = sqrt(x) a few times, and back.
class Pipeline final : public Contender {
 public:
  static constexpr std::size_t parts = 16, roots = 4;

  Pipeline(const Device& device, const std::vector<double>& given, int streams)
      : Contender(streams == 1 ? "spargo on one stream" : "spargo"),
        device_(device),
        in_(device, std::ssize(given)),
        out_(device, std::ssize(given)) {
    std::copy(given.begin(), given.end(), in_.begin());
    for (int k = 0; k < streams; ++k) lanes_.emplace_back(device.on(Stream(device)), given.size() / parts);
  }

  std::vector<double> result() override { return {out_.begin(), out_.end()}; }

 private:
  void run() override {
    const std::size_t part = in_.size() / parts;
    for (std::size_t k = 0; k < parts; ++k) {
      Vector<double>& x = lanes_[k % lanes_.size()];
      x.from_host_async(in_.subspan(k * part, part));
      for (std::size_t root = 0; root < roots; ++root) x = sqrt(x);
      device_.wait_for(x.to_host_async(out_.subspan(k * part, part)));
    }
  }

  void wait() override { device_.synchronize(); }

  Device device_;
  PinnedBuffer<double> in_, out_;
  std::vector<Vector<double>> lanes_;
};

void run_pipelines(Session& session, std::int64_t size) {
  std::vector<double> values = random_vector(size);
  Contenders contenders;
  for (const int streams : {2, 1})
    contenders.push_back(std::make_unique<Pipeline>(session.device, values, streams));
  for (double& value : values) value = std::pow(value, 1.0 / (1 << Pipeline::roots));
  session.report(contest(
      session, {"two streams", "streams"}, contenders,
      [&](const auto& found) { return relative_difference(found, values); }, 1e-12));
}

struct Statement {
  const char* name;
  Operation operation;
  int transfers;  ///< Vectors read and written.
};

constexpr Statement statements[] = {{"x = y", Operation::copy, 2},
                                    {"x *= a", Operation::scale, 2},
                                    {"x = y + z", Operation::add, 3},
                                    {"x += a y", Operation::axpy, 3},
                                    {"x = a y + b z", Operation::axpby, 3},
                                    {"x += a y + b z", Operation::add_axpby, 4},
                                    {"rotate", Operation::rotate, 4},
                                    {"swap", Operation::swap, 4},
                                    {"dot", Operation::dot, 2},
                                    {"sum", Operation::sum, 1},
                                    {"norm1", Operation::norm1, 1},
                                    {"norm2", Operation::norm2, 1},
                                    {"norm_inf", Operation::norm_inf, 1},
                                    {"argmax", Operation::argmax, 1}};

class Suite {
 public:
  explicit Suite(Session& session) : session_(session) {}

  void run_statements(const std::string& set, std::int64_t size, std::span<const Statement> chosen) {
    const std::vector<double> x = random_vector(size, 1), y = random_vector(size, 2),
                              z = random_vector(size, 3);
    for (const auto& [name, operation, transfers] : chosen)
      run({name, set}, {operation, x, y, z}, transfers * size);
  }

  void run_products(std::int64_t rows, std::int64_t cols) {
    const std::vector<double> down = random_vector(rows, 1), across = random_vector(cols, 2),
                              z = random_vector(rows * cols, 3);
    for (const bool row_major : {false, true})
      for (const bool transposed : {false, true})
        run({fmt::format("{} x {}, {}{}", rows, cols, row_major ? "rows" : "columns",
                         transposed ? ", T" : ""),
             "dense"},
            {Operation::product, transposed ? across : down, transposed ? down : across, z, row_major,
             transposed},
            rows * cols + rows + cols);
  }

 private:
  void run(const Case& which, const VectorTask& task, std::int64_t values_moved) {
    Contenders contenders;
    contenders.push_back(ours(session_.device, task, "spargo"));
    add_peers(session_, task, contenders);
    const std::vector<double> wanted = reference_result(task);
    Result result = contest(
        session_, which, contenders, [&](const auto& found) { return relative_difference(found, wanted); },
        1e-11);
    const double bytes = sizeof(double) * static_cast<double>(values_moved);
    // The copy bandwidth is that of whoever copies fastest.
    if (task.operation == Operation::copy)
      for (const auto& [peer, seconds] : result.peers) bandwidth_ = std::max(bandwidth_, bytes / seconds);
    if (which.set != "small")
      result.extras = {{"gigabytes_per_second", bytes / result.seconds / 1e9},
                       {"share_of_copy", bytes / result.seconds / bandwidth_}};
    session_.report(result);
  }

  Session& session_;
  double bandwidth_ = copy_bandwidth(session_.device);
};

}  // namespace

std::unique_ptr<Contender> ours(const Device& device, const VectorTask& task, const std::string& name) {
  return std::make_unique<OurStatement>(device, task, name);
}

void vector_suite(Session& session) {
  Suite suite(session);
  const std::int64_t size = std::int64_t{1} << (session.gpu ? 26 : 24), side = session.gpu ? 8192 : 4096;
  if (session.runs("large")) suite.run_statements("large", size, statements);
  if (session.runs("dense")) {
    const std::pair<std::int64_t, std::int64_t> shapes[] = {
        {side, side}, {side / 2, side / 2}, {size / 16, 16}, {16, size / 16}, {100'000, 100}, {100, 100'000}};
    for (const auto& [rows, cols] : shapes) suite.run_products(rows, cols);
  }
  if (session.gpu && session.runs("streams")) run_pipelines(session, size / 2);
  if (session.runs("small")) suite.run_statements("small", 1000, std::span(statements).subspan(2, 4));
}

}  // namespace bench
