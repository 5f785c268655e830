"""The pairs of the literature layers. They are shown beside a result, and are never evidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.dataset.edge_weights import EdgeWeights
from gpu_starplast.numerics.pairs import Pairs, places_among


@dataclass(frozen=True, eq=False)
class LiteratureLayer:
    edges: Pairs  # sorted, the lower gene first
    weights: EdgeWeights

    def places(self, pairs: Pairs) -> NDArray[np.int64]:
        """Each pair's place among the edges, or -1."""
        return places_among(self.edges, pairs)


def literature_layers(data: Dataset) -> dict[str, LiteratureLayer]:
    return {
        name: LiteratureLayer(Pairs(layer.a, layer.b), EdgeWeights.of(layer))
        for name, layer in sorted(data.layers.items())
        if layer.kind == "literature"
    }
