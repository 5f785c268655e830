"""The largest eigenvalues of normalised Laplacians, which all lie between 0 and 2.

LAPACK's `eigvalsh` finds every eigenvalue, and on small matrices spends most of its time on calls
and on scalar QL steps. Bisection finds only the few that are wanted, in many matrices at once.
"""

import numpy as np

from cpu_fallback.loops import Array, Loop

# Stands in for a squared off-diagonal entry of 0, so that bisection never divides 0 by 0.
TINY = 1e-40
# Halvings that take a step of 2 down to the precision of a float64.
BISECTIONS = 53


@Loop
def tridiagonalise(start: int, stop: int, stack: Array, diagonal: Array, squares: Array) -> None:
    """Householder reduction of each symmetric matrix in `stack`, in its lower triangle.

    `diagonal` and `squares` have a column for each matrix. `squares[i]` is the square of the
    entry between rows `i - 1` and `i`.
    """
    width = stack.shape[1]
    normal, image = np.empty(width), np.empty(width)
    for number in range(start, stop):
        a = stack[number]
        for row in range(width - 1, -1, -1):
            square = 0.0
            for j in range(row):
                normal[j] = a[row, j]
                square += normal[j] * normal[j]
            diagonal[row, number], squares[row, number] = a[row, row], max(square, TINY)
            if square < TINY:
                continue
            # The reflection along `normal` clears all but the last of these entries.
            norm = np.copysign(np.sqrt(square), normal[row - 1])
            normal[row - 1] += norm
            scale, along = 1 / (norm * normal[row - 1]), 0.0
            # Apply it to both sides of the rows above, as one update of rank two.
            for i in range(row):
                normal_i = normal[i]
                total = a[i, i] * normal_i
                for j in range(i):
                    total += a[i, j] * normal[j]
                    image[j] += a[i, j] * normal_i
                image[i] = total
            for i in range(row):
                along += image[i] * normal[i]
            for i in range(row):
                image[i] = scale * (image[i] - scale * along / 2 * normal[i])
            for i in range(row):
                normal_i, image_i = normal[i], image[i]
                for j in range(i + 1):
                    a[i, j] -= normal_i * image[j] + image_i * normal[j]


@Loop
def bisect_largest(start: int, stop: int, diagonal: Array, squares: Array, out: Array) -> None:
    """Raise `out[rank]` from 0 to each tridiagonal matrix's eigenvalue of that rank, from the top.

    By Sylvester's law, T - xI has a positive pivot for each eigenvalue of T above x. The matrices
    are the innermost loop, which the compiler turns into SIMD.
    """
    width, matrices = diagonal.shape
    pivot, above = np.empty(matrices), np.empty(matrices)
    for rank in range(start, stop):
        for halving in range(BISECTIONS):
            step = 2 * 0.5**halving
            trial = out[rank] + step
            pivot[:], above[:] = 1, 0
            for row in range(width):
                for m in range(matrices):
                    # Unlike `/`, this gives infinity after a pivot of 0, which counts correctly.
                    pivot[m] = diagonal[row, m] - trial[m] - np.divide(squares[row, m], pivot[m])
                    above[m] += pivot[m] >= 0
            for m in range(matrices):
                out[rank, m] += step * (above[m] > rank)


@Loop
def lanczos_steps(
    start: int,
    stop: int,
    offsets: Array,
    partners: Array,
    scale: Array,
    deflated: Array,
    floor: float,
    state: Array,
    diagonal: Array,
    off_diagonal: Array,
    weights: Array,
) -> None:
    """Extend the tridiagonal matrix, until an off-diagonal entry falls below `floor`.

    The operator is the Laplacian minus `deflated.T @ deflated`; `scale` is degree ** -0.5, or 0.
    The three rows of `state` are the current Lanczos vector, the previous one times its
    off-diagonal entry, and the sum of all vectors so far times their `weights`.
    """
    current, earlier, total = state[0], state[1], state[2]
    size = len(current)
    scaled, image = np.empty(size), np.empty(size)
    for step in range(start, stop):
        for node in range(size):
            total[node] += weights[step] * current[node]
            scaled[node] = scale[node] * current[node]
        for node in range(size):
            around = 0.0
            for entry in range(np.uint32(offsets[node]), np.uint32(offsets[node + 1])):
                around += scaled[np.uint32(partners[entry])]
            image[node] = (scale[node] > 0) * current[node] - scale[node] * around - earlier[node]
        for known in range(len(deflated)):
            overlap = 0.0
            for node in range(size):
                overlap += deflated[known, node] * current[node]
            for node in range(size):
                image[node] -= overlap * deflated[known, node]
        along = square = 0.0
        for node in range(size):
            along += image[node] * current[node]
        for node in range(size):
            image[node] -= along * current[node]
            square += image[node] * image[node]
        norm = square**0.5
        diagonal[step], off_diagonal[step] = along, norm
        if norm < floor:
            return
        for node in range(size):
            earlier[node] = norm * current[node]
            current[node] = image[node] * (1 / norm)
