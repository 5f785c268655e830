"""Candidate pairs: each gene's strongest partners in each layer, and its nearest by measurement."""

import numpy as np

from gpu_starplast.backend.protocol import Array, Workers
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.nearest import nearest_rows


def strongest_keys(evidence: Evidence, per_layer: int) -> Array:
    """The keys, with repeats, of each gene's `per_layer` strongest edges in each layer."""
    backend, network = evidence.backend, evidence.network

    def strongest(layer: str) -> Array:
        members = network.members(layer)
        edges, strengths = network.edges[members], network.strengths[network.layers.index(layer)]
        # Positive floats sort as their bits do.
        place = np.float32(1).view(np.int32) - strengths[members].view(np.int32)
        return edges[backend.strongest_edges(edges.a, edges.b, place, per_layer)].keys()

    parts = backend.map(strongest, evidence.layers if per_layer else [])
    return backend.xp.concatenate([backend.xp.zeros(0, dtype=np.int64), *parts])


def nearest_keys(evidence: Evidence, knn: int, workers: Workers) -> Array:
    """The keys, with repeats, of each gene with its `knn` nearest by cosine."""
    backend = evidence.backend
    pairs, _ = nearest_rows(backend, evidence.cosines.rows, knn, workers=workers)
    return pairs.ordered(backend.xp).keys()
