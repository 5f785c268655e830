"""The leading singular vectors of a degree-normalised graph, by one seeded block iteration."""

from dataclasses import dataclass
from math import acosh

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.numerics.graph import Graph
from gpu_starplast.numerics.streams import Stream

# Vectors carried beyond those wanted, which speed up the last wanted ones.
SPARE = 8
# Products with the graph. A fixed number keeps the result a smooth function of the seeded start,
# so backends agree to round-off whether or not it has converged.
PRODUCTS = 12
# How much one vector may outgrow another between orthonormalisations; it multiplies round-off.
GROWTH = 1e3
# Singular values closer than this count as equal: round-off could rotate their vectors.
EQUAL = 1e-4


@dataclass(frozen=True, eq=False)
class Embedding:
    """Only sums of `vectors[a] * vectors[b]` over whole groups of columns are well defined."""

    vectors: Array  # genes x dimensions, each scaled by the root of its singular value
    groups: NDArray[np.int64]  # per column, from 0; equal singular values share a group


def embed(graph: Graph, dimensions: int, stream: Stream) -> Embedding:
    """About `dimensions` vectors of D^-1/2 A D^-1/2: a group of equal values is never split."""
    backend, xp = graph.backend, graph.backend.xp
    width = min(dimensions + SPARE, graph.genes)
    scale = (1.0 / xp.sqrt(xp.maximum(graph.degrees, 1)))[:, None]
    block = (stream.uniform(graph.genes * width) - 0.5).reshape(graph.genes, width)
    products = PRODUCTS
    while True:
        block = _orthonormal(backend, block)
        if products <= 0:
            # One pass leaves the square of the condition number in round-off.
            block = _orthonormal(backend, block)
        image = scale * graph.sum_partners(scale * block)
        # Squared, so that the vectors of s and -s, which mix freely, all get the value s.
        squares, rotation = np.linalg.eigh(backend.to_host(image.T @ image))
        values = np.sqrt(np.maximum(squares[::-1], 0))
        if products <= 0:
            break
        cut = float(np.clip(values[-1], 0.2, 0.95))
        # An even degree keeps the null space alive, so low rank cannot collapse the block.
        degree = min(max(int(acosh(GROWTH) / acosh(1 / cut)) // 2 * 2, 2), products)
        block = _chebyshev(graph, scale, block, image, cut, degree)
        products -= degree

    groups = np.cumsum(np.r_[0, -np.diff(values) > EQUAL])
    kept = (groups <= groups[:dimensions].max()) & (values > EQUAL)
    basis = rotation[:, ::-1][:, kept] * np.sqrt(values[kept])
    return Embedding(
        (block @ backend.to_device(basis)) * (graph.degrees > 0)[:, None], groups[kept]
    )


def _orthonormal(backend: Backend, block: Array) -> Array:
    factor = np.linalg.cholesky(backend.to_host(block.T @ block))
    return block @ backend.to_device(np.linalg.inv(factor).T)


def _chebyshev(
    graph: Graph, scale: Array, block: Array, image: Array, cut: float, degree: int
) -> Array:
    """Damp the singular values below `cut`. Works on scale * block, to scale once a product."""
    earlier, current, step = scale * block, (scale / cut) * image, scale * scale * (2 / cut)
    for _ in range(degree - 1):
        later = graph.sum_partners(current)
        later *= step
        later -= earlier
        earlier, current = current, later
    return current / scale
