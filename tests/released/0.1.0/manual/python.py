import numpy as np
import spargo

A = spargo.read_matrix("gallery:poisson2d:40")  # a SciPy csr_array, also from a file
b = np.ones(1600)

x, report = spargo.solve(A, b, rtol=1e-10)
solver = spargo.Solver(A, precond="ilut", ilut={"fill": 5})
X, report = solver.solve(np.ones((1600, 3)))  # report.columns has one for each
solver.update(2 * A)  # or only the values: 2 * A.data

diagonal = A.diagonal()
x, report = spargo.solve(lambda v: A @ v, b, precond=lambda r: r / diagonal, method="cg")

operator = spargo.Operator(A.shape, matvec=lambda v: A @ v, rmatvec=lambda v: A.T @ v)
x, report = spargo.Solver(operator).solve(b, mode="transposed")

M = spargo.SparseMatrix(A)  # these three are on the device "auto"
f, u = spargo.Vector(b), spargo.Vector.zeros(1600)
for _ in range(10):
    r = f - M @ u
    size = np.linalg.norm(r)  # a Scalar, which stays on the device
    u += 0.2 * r / (1 + np.exp(-size))  # one kernel
print(f"{size:.2f}", u[:2].to_numpy())  # these wait

f = spargo.Vector(b, tangents=np.eye(1600, 2))  # derivatives by two parameters
u, report = spargo.solve(M, np.sin(f))
slope = float(u.norm().tangent(1))

import torch

stiffness = torch.tensor([[4.0, 1.0], [1.0, 3.0]]).to_sparse().requires_grad_()
load = torch.tensor([6.0, 7.0], requires_grad=True)
spargo.torch.solve(stiffness, load).sum().backward()  # stiffness.grad is sparse

values = torch.tensor(A.data)
x, dx = torch.func.jvp(lambda v: spargo.torch.solve(solver, torch.tensor(b), v), (values,), (values,))
