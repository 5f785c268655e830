"""All-by-all lists: a score for most pairs of some genes is no record of each of those pairs."""

from dataclasses import replace

import numpy as np

from cpu_fallback.portable import strongest_edges
from gpu_starplast.dataset.dataset import Dataset, Layer
from gpu_starplast.numerics.pairs import Pairs

# A measured layer is such a list if it scores this share of the pairs among this many genes.
DENSE, FEWEST_GENES = 0.4, 50
# Each gene keeps this many partners, or this share of the genes if that is fewer.
PARTNERS, PARTNER_SHARE = 25, 0.05


def thin_dense_layers(data: Dataset) -> Dataset:
    """The dataset with each all-by-all list cut to each gene's strongest pairs, and a note."""
    layers, notes = dict(data.layers), list(data.notes)
    for name, layer in data.layers.items():
        genes = (
            np.count_nonzero(Pairs(layer.a, layer.b).degrees(np, len(data.genes)))
            if layer.kind == "measured"
            else 0
        )
        if (
            genes >= FEWEST_GENES
            and len(layer) >= DENSE * genes * (genes - 1) / 2
            and np.ptp(layer.weights)
        ):
            count = min(PARTNERS, int(PARTNER_SHARE * genes))
            layers[name] = _strongest(layer, count)
            notes.append(
                f"{name} scores most pairs of its {genes:,} genes, so only each gene's {count} "
                f"strongest count as edges: {len(layers[name]):,} of {len(layer):,}."
            )
    return replace(data, layers=layers, notes=tuple(notes))


def _strongest(layer: Layer, count: int) -> Layer:
    rank = np.unique(-layer.weights, return_inverse=True)[1]
    kept = np.unique(strongest_edges(np, layer.a, layer.b, rank, count))
    # The lowest score, often 0, says that there is no link.
    kept = kept[rank[kept] < rank.max()]
    return replace(layer, a=layer.a[kept], b=layer.b[kept], weights=layer.weights[kept])
