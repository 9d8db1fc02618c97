import numpy as np
import spargo

A = spargo.read_matrix("gallery:poisson3d:50")  # or any SciPy, CuPy or PyTorch matrix
b = np.ones(A.shape[0])
x, report = spargo.solve(A, b, rtol=1e-10)  # picks the method and the preconditioner
