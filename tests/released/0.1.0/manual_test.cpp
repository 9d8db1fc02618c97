// The C++ in the manual of release 0.1.0, and the names that it does not show.

#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

/// In a folder of its own, which is the current one.
class Release010 : public testing::Test {
 protected:
  Release010() { std::filesystem::current_path(folder.path()); }
  ~Release010() override { std::filesystem::current_path(before); }

  Vector<double> filled(double value) const { return {device, n, value}; }
  static double gap(const Expression<double>& difference) { return norm_inf(difference).get(); }

  std::filesystem::path before = std::filesystem::current_path();
  Folder folder;
  Device device{"cpu"};
  static constexpr int n = 36;
  Triplets grid = generated("poisson2d:6");
  std::vector<double> values = narrowed<double>(grid.value), next_values = values;
  SparseMatrix<double> A = grid.on<double>(device);
  Pattern pattern = A.pattern();
  Vector<double> b = filled(1), x = filled(0), weights = filled(4);
};

TEST_F(Release010, Readme) {
  write_matrix("stiffness.mtx.gz", A);
  {
    using namespace spargo;

    Device device("auto");
    SparseMatrix<double> A = read_matrix<double>(device, "stiffness.mtx.gz");
    Vector<double> b(device, A.rows(), 1.0), x(device, A.rows());

    Solver<double> solver(A, {.rtol = 1e-10});
    Report report = solver.solve(b, x);
    if (!report.converged()) std::cerr << report << '\n';
    EXPECT_LT(gap(b - A * x), 1e-9);
  }
}

TEST_F(Release010, Library) {
  {
    Device device("auto");
    Device other = device.on(Stream(device));
    Event done = other.record();
    device.set_memory_limit(8'000'000'000);
    done.wait();
    EXPECT_EQ(other.memory().limit, 8'000'000'000);
  }
  const DenseMatrix<double> B(device, n, 2, 1.0);
  Solver<double> solver(A, {.rtol = 1e-10});
  Report report = solver.solve(b, x);
  solver.solve(b, x, Mode::transposed);
  DenseMatrix<double> X(device, B.rows(), B.cols());
  std::vector<Report> each = solver.solve(B, X);
  A.set_values(next_values);
  solver.update(A, Reuse::structure);
  EXPECT_TRUE(report.converged() && each.at(1).converged());
  Operator<double> M(device, n, n, [&](const Vector<double>& r, Vector<double>& z) { z = r / weights; });
  Solver<double> custom(A, M, {.method = Method::cg});
  x = 0;
  EXPECT_EQ(custom.solve(b, x).precond, Precond::custom);
  const auto time_is_up = [] { return true; };
  Options options;
  options.monitor = [&](const Progress& now) { return now.relative_residual < 1e-3 && time_is_up(); };
  EXPECT_TRUE(options.monitor({1, 1e-4}));
}

TEST_F(Release010, Solvers) {
  Vector<double> r = b, z;
  Solver<double> solver(A, {.precond = Precond::ilut, .ilut = {.drop = 1e-3, .fill = 5}});
  solver.preconditioner().apply(r, z, Mode::transposed);
  EXPECT_LT(gap(r - A * z), 0.1);
}

TEST_F(Release010, Multigrid) {
  const SparseMatrix<double> K = read_matrix<double>(device, "gallery:elasticity3d:4");
  std::vector<double> nodes;
  for (int node = 0; node < 64; ++node)
    for (const int step : {1, 4, 16}) nodes.push_back(node / step % 4);
  write_dense("nodes.mtx", DenseMatrix<double>(device, 64, 3, nodes, Order::row_major));
  DenseMatrix<double> xyz = read_dense<double>(device, "nodes.mtx");
  Solver<double> solver(K, {.precond = Precond::amg, .amg = {.coordinates = xyz}});
  Vector<double> u;
  EXPECT_TRUE(solver.solve(Vector<double>(device, 192, 1.0), u).converged());
}

TEST_F(Release010, Vectors) {
  std::vector<double> host_values(n, 4.0);
  Vector<double> x(device, n), y(device, n, 1.0), z(device, host_values);
  x = where(z > 0, sqrt(z), 2 * y);
  x /= norm2(x);
  Vector<std::int32_t> bins = floor(10 * x);
  EXPECT_EQ(bins.to_host(), std::vector(n, 1));
  {
    Vector<double> p = filled(1), q = filled(1), r = filled(3), u = filled(3), v = filled(1);
    const double alpha = 2, c = 0, s = 1;
    Scalar<double> rr(device);
    Group step;
    step.assign(x, x + alpha * p).assign(r, r - alpha * q).dot(rr, r, r);
    step.run();

    Group().assign(u, u + v, v, u - v).run();
    rotate_plane(u, v, c, s);
    swap_entries(u, v);
    EXPECT_EQ(rr.get(), n);
    EXPECT_EQ(gap(u + 4) + gap(v - 2), 0);
  }
  {
    std::vector<int> ids(n);
    const Vector<double> values = filled(1);
    std::iota(ids.begin(), ids.end(), 0);
    x.range(1, n) = x.range(0, n - 1);
    x.slice(0, n / 2, 2) *= -1;
    x /= x.entry(0);

    y = 2 * gather(x, ids);
    scatter(x, ids, values, Scatter::add);
    Selection halo(device, ids, x.size());
    scatter(x, halo, 0.0);
    EXPECT_EQ(y.to_host()[1], -2);
    EXPECT_TRUE(all_zero(x).get());
  }
  {
    const int m = n, j = 1;
    const double alpha = 1, beta = 0;
    Vector<double> w = filled(1);
    host_values.assign(m * n, 1.0);
    x = 1.0 / 6;
    DenseMatrix<double> V(device, n, 30), R(device, m, n, host_values, Order::row_major);
    V.column(0) = x;
    y = b - R * x;
    Vector<double> h = V.columns(0, j).adjoint() * w;
    w -= V.columns(0, j) * h;
    R.multiply(alpha, x, beta, y);
    DenseMatrix<double> C(R, Order::column_major);
    EXPECT_LT(gap(+w) + gap(y - 6) + gap(C.entries() - 1), 1e-13);
  }
  const std::int64_t parts = 3;
  PinnedBuffer<double> in(device, parts * n), out(device, parts * n);
  Vector<double> lanes[] = {{device.on(Stream(device)), n}, {device.on(Stream(device)), n}};
  for (std::int64_t k = 0; k < parts; ++k) {
    Vector<double>& x = lanes[k % 2];
    x.from_host_async(in.subspan(k * n, n));
    x = exp(x);
    device.wait_for(x.to_host_async(out.subspan(k * n, n)));
  }
  device.synchronize();
  EXPECT_EQ(std::count(out.begin(), out.end(), 1.0), parts * n);
}

TEST_F(Release010, Sparse) {
  const int rows = n, cols = n;
  const std::vector<int>&row_ids = grid.row, &column_ids = grid.column;
  Pattern pattern = Pattern::from_coo(device, rows, cols, row_ids, column_ids);
  SparseMatrix<double> A(pattern, values);
  A.set_values(next_values);
  Vector<double> y, next, diagonal = filled(4);
  DenseMatrix<double> X(device, n, 2, 1.0), Y(device, n, 2);
  const double alpha = 1, beta = 0, omega = 1;
  y = b - A * x;
  A.multiply(alpha, x, beta, y, Mode::adjoint);
  A.multiply(alpha, X, beta, Y);
  y += alpha * A * x;
  A.jacobi_sweep(b, x, next, omega);
  EXPECT_EQ(gap(next - 0.25) + gap(Y.column(1) - A * b), 0);
  SparseMatrix<double> LU = A, N = A;
  TriangularSolver<double> L(LU, Triangle::lower, Diagonal::unit);
  TriangularSolver<double> U(LU, Triangle::upper);
  TriangularSolver<double> T(N, Triangle::lower, diagonal);
  L.solve(b, x);
  U.solve(x, x, Mode::adjoint);
  LU.set_values(next_values);
  U.update(LU);
  const SparseMatrix<double> upper = A.upper();
  const Vector<double> between = upper.adjoint() * x;
  EXPECT_LT(norm_inf(between + A.lower(-1) * between - b).get(), 1e-9);
  EXPECT_EQ(T.levels(), 11);
  Pattern sorted =
      Pattern::from_csr(device, A.rows(), A.cols(), A.pattern().row_offsets(), A.pattern().columns());
  SparseMatrix<double> B(sorted, abs(A.values()));
  EXPECT_EQ(min(B.values()).get(), 1);
}

TEST_F(Release010, DerivativesOfASolve) {
  const std::int64_t pattern_entries = pattern.given_entries();
  const Vector<double> stiffness(device, values), &stiffness_by_thickness = stiffness;
  const Vector<double> load = filled(1), &load_by_angle = load, measured = filled(0);
  {
    DualVector<double> entries(device, pattern_entries, 2), b(device, n, 2), x;
    entries.value() = stiffness;
    entries.tangent(0) = stiffness_by_thickness;
    b.value() = load;
    b.tangent(1) = load_by_angle;

    DualSparseMatrix<double> A(pattern, entries);
    Solver<double> solver(A.value());
    DualReport report = solve(solver, A, b, x);
    EXPECT_TRUE(report.converged());
    EXPECT_LT(gap(x.tangent(0) + x.value()) + gap(x.tangent(1) - x.value()), 1e-6);
  }
  const Solver<double> solver(A);
  solver.solve(b, x);
  Pullback<double> back(solver, pattern, x);
  Gradient<double> g = back.gradient(2.0 * (x - measured));
  EXPECT_LT(gap(A * g.b - 2 * x), 1e-6);
}

TEST_F(Release010, DualNumbers) {
  const SparseMatrix<double>& K = A;
  const Vector<double> values = filled(0);
  {
    const double lambda = 1;
    Vector<double> u = filled(0), f, product;
    auto residual = [&](const DualVector<double>& u, DualVector<double>& f) { f = K * u - lambda * exp(u); };

    Jacobian<double> jacobian(pattern, residual);
    SparseMatrix<double> J = jacobian.at(u, f);
    Operator<double> free = jacobian_operator(residual, u);
    free.apply(b, product);
    EXPECT_EQ(gap(J.diagonal() - 3) + gap(product - J * b) + gap(f + 1), 0);
  }
  DualVector<double> u(values, 3);
  u.tangent(0) = 1.0;
  DualVector<double> f = sin(u) * weights + A * u;
  DynamicDual<double> size = norm2(f).get();
  EXPECT_EQ(size.tangents(), 3);
  EXPECT_EQ(gap(f.tangent(0) - weights - A * b), 0);
  auto x = Dual<double, 2>::variable(1.5, 0), y = Dual<double, 2>::variable(2.0, 1);
  auto z = x * sin(y);

  using Inner = Dual<double, 1>;
  auto t = Dual<Inner, 1>::variable(Inner::variable(3.0, 0), 0);
  double curvature = (t * t * t).tangent(0).tangent(0);
  EXPECT_EQ(z.tangent(0), std::sin(2.0));
  EXPECT_EQ(curvature, 18);
}

TEST_F(Release010, Porting) {
  {
    Vector<double> v = filled(1), w = filled(2), z = filled(3);
    const double a = 2, b = 3, s = 4;
    v += a * w + b * z;
    v = s * v + a * w;
    v = a * w;
    v *= z;
    Scalar<double> product(device);
    Group().assign(v, v + a * w).dot(product, v, z).run();
    EXPECT_EQ(product.get(), n * 16 * 3);
  }
  auto x = DynamicDual<double>::variable(2.0, 0, 2), y = DynamicDual<double>::variable(3.0, 1, 2);
  DynamicDual<double> z = x * x * y;
  EXPECT_EQ((std::vector{z.value(), z.tangent(0), z.tangent(1)}), (std::vector{12.0, 12.0, 4.0}));
}

TEST_F(Release010, OptionsAndReportsKeepTheirMembersInOrder) {
  const auto stop = [](const Progress& now) { return now.iterations > 900 && now.relative_residual > 1; };
  const Options named{.method = Method::gmres,
                      .precond = Precond::amg,
                      .rtol = 1e-9,
                      .atol = 0.0,
                      .max_iters = 99,
                      .restart = 20,
                      .progress = [](const Progress&) {},
                      .omega = std::nullopt,
                      .monitor = stop,
                      .history = true,
                      .block_jacobi = {.size = 2, .offsets = {}},
                      .chebyshev = {.degree = 3, .lowest = 0.1, .highest = 2.0},
                      .ilu0 = {.multicolour = true, .sweeps = 2},
                      .ic0 = {.multicolour = true, .sweeps = 2},
                      .iluk = {.levels = 2, .multicolour = true, .sweeps = 2},
                      .ilut = {.drop = 1e-3,
                               .fill = 5,
                               .scale = true,
                               .match = true,
                               .reorder = true,
                               .pivot_floor = 1e-3,
                               .sweeps = 0},
                      .block_ilu = {.size = 9, .offsets = {}, .levels = 1, .multicolour = true, .sweeps = 0},
                      .amg = {.block_size = 1,
                              .coordinates = {},
                              .near_null_space = b,
                              .strength = 0.2,
                              .smoother = Smoother::l1_jacobi,
                              .steps = 3,
                              .coarse_size = 10,
                              .single_precision = false},
                      .null_space = {}};
  const Options in_order{Method::cg, Precond::jacobi, 1e-9, 0, 99};
  EXPECT_EQ(in_order.max_iters, named.max_iters);

  const Report report = Solver<double>(A, named).solve(b, x);
  EXPECT_EQ(
      std::tuple(report.reason, report.message, report.method, report.precond, report.device, report.shift),
      std::tuple(Reason::converged, "", Method::gmres, Precond::amg, "cpu", 0.0));
  EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
  EXPECT_DOUBLE_EQ(report.relative_residual, report.residual / 6);
  EXPECT_GT(std::min(report.setup_seconds, report.solve_seconds), 0);
  EXPECT_GT(report.operator_complexity(), 1);
  const auto [rows, entries] = report.levels.at(0);
  EXPECT_EQ(std::pair(rows, entries), std::pair(A.rows(), A.entries()));
  const auto& [method, precond, why, reason, note, iterations, relative_residual] = report.attempts.at(0);
  EXPECT_EQ(
      std::tuple(method, precond, reason, iterations, relative_residual),
      std::tuple(report.method, report.precond, report.reason, report.iterations, report.relative_residual));
  EXPECT_FALSE(why.empty() || note.empty());
}

TEST_F(Release010, ChoicesKeepTheirNames) {
  const auto names = [](auto... choices) {
    return (std::string() + ... + (std::string(to_string(choices)) + ' '));
  };
  EXPECT_EQ(names(Method::automatic, Method::cg, Method::bicgstab, Method::gmres, Method::jacobi,
                  Method::minres, Method::direct),
            "auto cg bicgstab gmres jacobi minres direct ");
  EXPECT_EQ(names(Precond::automatic, Precond::none, Precond::custom, Precond::jacobi, Precond::block_jacobi,
                  Precond::chebyshev, Precond::ilu0, Precond::ic0, Precond::iluk, Precond::ilut,
                  Precond::block_ilu, Precond::amg),
            "auto none custom jacobi block-jacobi chebyshev ilu0 ic0 iluk ilut block-ilu amg ");
  EXPECT_EQ(
      names(Reason::converged, Reason::max_iters, Reason::stagnated, Reason::indefinite, Reason::breakdown,
            Reason::diverged, Reason::zero_pivot, Reason::stopped, Reason::too_large, Reason::inconsistent),
      "converged max_iters stagnated indefinite breakdown diverged zero_pivot stopped too_large "
      "inconsistent ");
  EXPECT_EQ(std::tuple(parse_method("cg"), parse_precond("block_ilu"), parse_smoother("chebyshev")),
            std::tuple(Method::cg, Precond::block_ilu, Smoother::chebyshev));
}

}  // namespace
}  // namespace spargo::test
