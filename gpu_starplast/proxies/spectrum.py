"""The `spectral` proxy: the largest eigenvalues of the normalised Laplacian.

Large graphs use our own Lanczos iteration. SciPy's `eigsh` silently misses copies of a repeated
eigenvalue, as in rings, grids and disconnected graphs. With the deflation that cures this, it takes
four times as long on the collection of bench/proxies.py, and over ten times on long chains.
"""

import numpy as np
from numpy.typing import NDArray

from cpu_fallback.eigen_loops import BISECTIONS, bisect_largest, lanczos_steps, tridiagonalise
from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import StarplastError
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.batch import Batch

EIGENVALUES = 5
# Beyond this many nodes, Lanczos is quicker than a dense solver.
MAX_DENSE_NODES = 320
# Bounds the error of an eigenvalue, well below the 9 decimals that decide ties.
RESIDUAL = 1e-11
# Lanczos usually needs one or two restarts, so this many mean that it has failed.
MAX_RESTARTS = 30

Vector = NDArray[np.float64]


def spectral(batch: Batch) -> Array:
    """The largest eigenvalues in falling order, repeats included, and padded with 0."""
    xp, degrees = batch.xp, batch.graph.degrees
    scale = (degrees > 0) / xp.sqrt(xp.maximum(degrees, 1).astype(np.float64))
    weights = -scale[batch.edges.a] * scale[batch.edges.b]

    def solve(group: tuple[Array, int]) -> Array:
        stack = batch.matrices(*group, weights)
        diagonal = xp.arange(stack.shape[1])
        stack[:, diagonal, diagonal] = (stack.sum(axis=2) < 0).astype(np.float64)
        if xp is np:
            return _by_bisection(stack)
        return xp.linalg.eigvalsh(stack)[:, ::-1][:, :EIGENVALUES]

    values = xp.zeros((len(batch), EIGENVALUES))
    small = batch.host_sizes <= MAX_DENSE_NODES
    groups = batch.group_by_width(small)
    for (graphs, _), found in zip(groups, batch.backend.map(solve, groups), strict=True):
        values[graphs, : found.shape[1]] = found
    if not small.all():
        large = np.flatnonzero(~small)
        large = large[np.argsort(-batch.host_sizes[large])]
        values[xp.asarray(large)] = xp.asarray(_by_lanczos(batch, large, scale))
    # Within the limit on nodes, an eigenvalue this small can only be 0.
    return xp.where(values < RESIDUAL, 0.0, values).T


def _by_bisection(stack: NDArray[np.float64]) -> NDArray[np.float64]:
    matrices, width, _ = stack.shape
    diagonal, squares = np.empty((2, width, matrices))
    tridiagonalise(matrices, stack.size * width, stack, diagonal, squares, split=False)
    values, steps = np.zeros((EIGENVALUES, matrices)), EIGENVALUES * BISECTIONS * diagonal.size
    with np.errstate(divide="ignore"):
        bisect_largest(EIGENVALUES, steps, diagonal, squares, values, split=False)
    return values.T


def _by_lanczos(batch: Batch, graphs: NDArray[np.int64], scale: Array) -> NDArray[np.float64]:
    """Runs on the host, in memory that grows with the edges alone."""
    arrays = (batch.graph.offsets, batch.graph.partners, scale)
    offsets, partners, scale = map(batch.backend.to_host, arrays)

    def solve(graph: int) -> list[float]:
        first, end = batch.collection.starts[graph : graph + 2].tolist()
        own = partners[offsets[first] : offsets[end]] - first
        laplacian = (offsets[first : end + 1] - offsets[first], own, scale[first:end])
        # One run finds only one copy of a repeated eigenvalue. So each value gets its own run from
        # a random start, with the earlier values deflated to 0.
        values, deflated = [], np.zeros((EIGENVALUES, end - first))
        for found in range(EIGENVALUES):
            start = Stream(np, "lanczos").named(found).uniform(end - first) - 0.5
            value, vector = _largest((*laplacian, deflated[:found]), start)
            deflated[found] = max(value, 0) ** 0.5 * vector
            values.append(value)
        return sorted(values, reverse=True)

    return np.array(thread_map(solve, graphs))


def _largest(operator: tuple[Array, ...], vector: Vector) -> tuple[float, Vector]:
    """The largest eigenvalue and its vector, restarting until a run has nothing to improve."""
    for _ in range(MAX_RESTARTS):
        vector = vector / np.linalg.norm(vector)
        value, weights = _converge(operator, vector)
        if len(weights) == 1:
            return value, vector
        # The Lanczos vectors were not kept: a second run makes them again and adds them up.
        state = _state(vector)
        _advance(operator, state, weights)
        vector = state[2]
    raise StarplastError(f"The spectrum of a graph of {len(vector):,} nodes did not converge.")


def _converge(operator: tuple[Array, ...], start: Vector) -> tuple[float, Vector]:
    """The largest Ritz value of one run, and its vector as weights of the Lanczos vectors."""
    from scipy.linalg.lapack import dstebz, dstein

    state, matrix = _state(start), np.empty((2, 0))
    while True:
        # Stop soon after convergence: later, lost orthogonality makes a second copy of the value.
        steps = max(24, matrix.shape[1] // 4)
        matrix = np.hstack([matrix, _advance(operator, state, np.zeros(steps))])
        size, diagonal, off_diagonal = matrix.shape[1], matrix[0], matrix[1, :-1]
        if size == 1:
            return float(diagonal[0]), np.ones(1)
        _, values, blocks, splits, _ = dstebz(diagonal, off_diagonal, 2, 0, 0, size, size, 0, "B")
        weights = dstein(diagonal, off_diagonal, values[:1], blocks, splits)[0][:, 0]
        ended = matrix[1, -1] < RESIDUAL or size > 4 * len(start)
        if ended or abs(matrix[1, -1] * weights[-1]) < RESIDUAL / 4:
            return float(values[0]), weights


def _state(start: Vector) -> NDArray[np.float64]:
    return np.vstack([start, np.zeros((2, len(start)))])


def _advance(operator: tuple[Array, ...], state: Array, weights: Vector) -> NDArray[np.float64]:
    """Take a step for each weight, or stop at a breakdown. Gives the new tridiagonal entries."""
    matrix = np.full((2, len(weights)), -1.0)
    # Always compiled, so that a second run repeats the first to the last bit.
    lanczos_steps.compiled(0, len(weights), *operator, RESIDUAL, state, *matrix, weights)
    return matrix[:, matrix[1] >= 0]
