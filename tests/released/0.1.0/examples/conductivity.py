"""Recovers a conductivity field from the potentials that 32 sources cause, and draws it.

The potential u solves −∇·(σ ∇u) = f on a square that is grounded at its edge. Each step of the optimiser
solves for all sources, and gets the gradient for every cell's σ from as many solves again.
"""

import argparse
import math

import matplotlib.pyplot as plt
import torch

import spargo

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture", nargs="?", default="conductivity.png")
parser.add_argument("--cells", type=int, default=64, help="along each side")
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
arguments = parser.parse_args()
n = arguments.cells
torch.set_default_dtype(torch.float64)
torch.set_default_device(arguments.device)
torch.manual_seed(0)

# Each face between cells i and j adds its conductance to four entries. Repeated entries add up.
cell = torch.arange(n * n).reshape(n, n)
i = torch.cat([cell[:, :-1].flatten(), cell[:-1].flatten()])
j = torch.cat([cell[:, 1:].flatten(), cell[1:].flatten()])
edge = torch.cat([cell[0], cell[-1], cell[:, 0], cell[:, -1]])
places = torch.stack([torch.cat([i, j, i, j, edge]), torch.cat([i, j, j, i, edge])])


def entries(log_sigma: torch.Tensor) -> torch.Tensor:
    sigma = log_sigma.exp()
    face = 2 / (1 / sigma[i] + 1 / sigma[j])
    return torch.cat([face, face, -face, -face, 2 * sigma[edge]])


angles = torch.arange(32) * (2 * math.pi / 32)
source_x, source_y = ((n * (0.5 + 0.42 * part)).long() for part in (angles.cos(), angles.sin()))
sources = torch.zeros(n * n, 32)
sources[cell[source_y, source_x], torch.arange(32)] = 1
sensors = cell[2::4, 2::4].flatten()

# The solver works out what depends on the pattern once. Each solve below only gives it new values.
guess = torch.zeros(n * n, requires_grad=True)
solver = spargo.Solver(torch.sparse_coo_tensor(places, entries(guess).detach(), check_invariants=True))


def readings(log_sigma: torch.Tensor) -> torch.Tensor:
    return spargo.torch.solve(solver, sources, entries(log_sigma))[sensors]


y, x = torch.meshgrid(torch.linspace(0, 1, n), torch.linspace(0, 1, n), indexing="ij")
disc = (x - 0.35) ** 2 + (y - 0.62) ** 2 < 0.14**2
bar = ((x - 0.64).abs() < 0.16) & ((y - 0.35).abs() < 0.07)
truth = (1.2 * disc - 1.2 * bar).flatten()
measured = readings(truth)
measured *= 1 + 0.005 * torch.randn_like(measured)


def misfit() -> torch.Tensor:
    return (readings(guess) / measured - 1).square().mean()


def objective() -> torch.Tensor:
    optimiser.zero_grad()
    variation = ((guess[i] - guess[j]).square() + 1e-3).sqrt().sum() / n  # It keeps edges sharp.
    loss = 1e4 * misfit() + 0.02 * variation
    loss.backward()
    return loss.detach()


optimiser = torch.optim.LBFGS([guess], max_iter=arguments.steps, line_search_fn="strong_wolfe")
before = misfit().sqrt().item()
optimiser.step(objective)
error = ((guess - truth).norm() / truth.norm()).item()
print(f"on {solver.device}: the misfit fell from {before:.1%} to {misfit().sqrt().item():.1%}")
print(f"the error in log σ is {error:.0%}")

figure, axes = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
for axis, field, title in zip(axes, (truth, guess), ("True, with the sources", "Recovered"), strict=True):
    image = axis.imshow(
        field.detach().cpu().reshape(n, n), cmap="RdBu_r", vmin=-1.5, vmax=1.5, origin="lower"
    )
    axis.set(title=title, xticks=[], yticks=[])
axes[0].scatter(source_x.cpu(), source_y.cpu(), s=8, color="black")
figure.colorbar(image, label="log σ")
figure.savefig(arguments.picture, dpi=90)
