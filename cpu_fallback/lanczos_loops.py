"""The Lanczos recurrence on a normalised Laplacian."""

import numpy as np

from cpu_fallback.loops import Array, Loop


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
