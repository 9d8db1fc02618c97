// Nonlinear diffusion, -∇·((1 + u²) ∇u) = 20 on the unit square with u = 0 on its edge, on linear triangles.
// A CUDA kernel states each element's residual, and dual numbers give its Jacobian. No array visits the host
// once the mesh is on the device.

#include <spargo/spargo.hpp>

#include <cmath>
#include <iostream>
#include <vector>

using namespace spargo;

constexpr int cells = 256, side = cells + 1, nodes = side * side, elements = 2 * cells * cells;

__device__ bool on_edge(int node) { return node % side % cells == 0 || node / side % cells == 0; }

/// Each element has a right angle at its first corner. The results are listed element by element.
__global__ void assemble(const int* corners, const double* u, double* residuals, double* entries) {
  const int element = blockIdx.x * blockDim.x + threadIdx.x;
  if (element >= elements) return;
  using Number = Dual<double, 3>;
  const int* node = corners + 3 * element;
  Number own[3], at[3];
  for (int i = 0; i < 3; ++i) {
    own[i] = Number::variable(u[node[i]], i);
    at[i] = where(on_edge(node[i]), 0, own[i]);
  }
  const Number middle = (at[0] + at[1] + at[2]) / 3, conductance = (1 + middle * middle) / 2;
  const Number along = conductance * (at[1] - at[0]), across = conductance * (at[2] - at[0]);
  const Number flux[3] = {-along - across, along, across};
  for (int i = 0; i < 3; ++i) {
    const Number residual = on_edge(node[i]) ? own[i] : flux[i] - 20.0 / (6 * cells * cells);
    residuals[3 * element + i] = residual.value();
    for (int j = 0; j < 3; ++j) entries[9 * element + 3 * i + j] = residual.tangent(j);
  }
}

int main() try {
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    std::cout << "skipped: there is no CUDA device\n";
    return 77;
  }
  std::vector<int> mesh, row_ids, column_ids;
  for (int cell = 0; cell < cells * cells; ++cell) {
    const int first = cell / cells * side + cell % cells, last = first + side + 1;
    mesh.insert(mesh.end(), {first, first + 1, first + side, last, last - 1, last - side});
  }
  for (int k = 0; k < 9 * elements; ++k) {
    row_ids.push_back(mesh[k / 3]);
    column_ids.push_back(mesh[k / 9 * 3 + k % 3]);
  }

  const Device device("cuda");
  const Vector<int> corners(device, mesh);
  const Selection to_nodes(device, corners, nodes);
  SparseMatrix<double> J(Pattern::from_coo(device, nodes, nodes, row_ids, column_ids));
  Vector<double> u(device, nodes), f(device, nodes), step(device, nodes);
  Vector<double> residuals(device, 3 * elements), entries(device, 9 * elements);
  const auto linearise = [&] {
    assemble<<<(elements + 127) / 128, 128, 0, cuda_stream(device)>>>(
        native_pointer(corners).data, native_pointer(u).data, native_pointer(residuals).data,
        native_pointer(entries).data);
    f = 0.0;
    scatter(f, to_nodes, residuals, Scatter::add);
    J.set_values(entries);
  };

  linearise();
  Solver<double> solver(J, {.method = Method::gmres, .precond = Precond::amg});
  for (int k = 0; k < 6; ++k) {
    std::cout << "residual " << norm2(f).get() << '\n';
    step = 0.0;
    if (!solver.solve(f, step).converged()) return 1;
    u -= step;
    linearise();
    solver.update(J);
  }

  // u + u³/3 solves Poisson's equation, whose solution is 0.073671 times the source at the centre.
  const double top = max(u).get();
  std::cout << "u at the centre is " << top << '\n';
  return norm2(f).get() < 1e-10 && std::abs(top + top * top * top / 3 - 20 * 0.073671) < 1e-3 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
