"""The `size` and `degree` proxies. Like every proxy, they give a row for each component."""

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.proxies.batch import Batch


def size(batch: Batch) -> Array:
    return batch.sizes.astype(np.float64)[None, :]


def degree(batch: Batch) -> Array:
    """Mean, maximum and standard deviation of degree, isolated nodes and density."""
    xp, degrees, nodes = batch.xp, batch.graph.degrees, batch.sizes
    total = 2 * batch.edge_counts
    # In integers, so that a regular graph's deviation is exactly 0.
    scaled_variance = nodes * batch.sum_by_graph(degrees * degrees) - total * total
    rows = [
        total / nodes,
        degrees[batch.nodes_by_degree[batch.starts[:-1]]].astype(np.float64),
        xp.sqrt(scaled_variance.astype(np.float64)) / nodes,
        batch.sum_by_graph(degrees == 0).astype(np.float64),
        total / xp.maximum(nodes * (nodes - 1), 1),
    ]
    return xp.stack(rows)
