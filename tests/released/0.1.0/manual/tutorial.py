import numpy as np
import scipy.sparse as sparse
import spargo

line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(300, 300))
K = sparse.csr_array(sparse.kronsum(line, line))
heat = np.ones(300 * 300)
u, report = spargo.solve(K, heat)
print(report)
bool(np.linalg.norm(heat - K @ u) <= 1e-8 * np.linalg.norm(heat))

try:
    spargo.solve(K, heat, precond="jacobi", method="cg", max_iters=50)
except spargo.NotConverged as failure:
    print(failure.report)

step = sparse.csr_array(sparse.eye_array(90000) + 100 * K)
solver = spargo.Solver(step, precond="amg")
u = np.zeros(90000)
for _ in range(3):
    u, report = solver.solve(u + 100 * heat, x0=u)
    print(f"{report.iterations} iterations, hottest {u.max():.1f}")

solver.update(sparse.eye_array(90000) + 400 * K)
solver.solve(u + 400 * heat, x0=u)[1].converged

waves = K - 0.01 * sparse.eye_array(90000)
u, report = spargo.solve(waves, heat)
for attempt in report.attempts:
    print(attempt.method, attempt.precond, attempt.reason, attempt.iterations)

solver = spargo.Solver(K)
u, _ = solver.solve(heat)
centre = np.zeros(90000)
centre[150 * 300 + 150] = 1
gradient = solver.gradient(u, centre)
gradient.b.shape, gradient.values.shape
print(f"{gradient.b @ heat:.1f} {u @ centre:.1f}")

import torch

values = torch.tensor(K.data, requires_grad=True)
u = spargo.torch.solve(solver, torch.tensor(heat), values)
u[150 * 300 + 150].backward()
assert np.allclose(values.grad, gradient.values)
