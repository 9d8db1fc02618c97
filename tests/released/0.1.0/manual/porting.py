import numpy as np
import spargo
from spargo.scipy import cg, spsolve  # was: from scipy.sparse.linalg import cg, spsolve

A, b = spargo.read_matrix("gallery:poisson3d:20"), np.ones(8000)
x = spsolve(A, b)
x, info = cg(A, b, rtol=1e-8, M=spargo.preconditioner(A, "amg"))
