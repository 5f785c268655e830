"""Candidate pairs: each gene's strongest partners in each layer, and its nearest by measurement."""

from gpu_starplast.backend.protocol import Array, Workers
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.numerics.nearest import nearest_rows


def strongest_keys(evidence: Evidence, per_layer: int) -> Array:
    """The keys, with repeats, of each gene's `per_layer` strongest edges in each layer."""
    backend, network = evidence.backend, evidence.network
    layers = evidence.layers if per_layer else []
    parts = backend.map(lambda layer: network.strongest(layer, per_layer), layers)
    return network.edges[backend.xp.concatenate([backend.xp.arange(0), *parts])].keys()


def nearest_keys(evidence: Evidence, knn: int, workers: Workers) -> Array:
    """The keys, with repeats, of each gene with its `knn` nearest by cosine."""
    backend = evidence.backend
    pairs = nearest_rows(backend, evidence.table.ranks, knn, workers=workers)
    return pairs.ordered(backend.xp).keys()
