"""A layer's weights as its file gave them. Models read only their ranks; these are for readers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_starplast.dataset.dataset import Layer, WeightScale


@dataclass(frozen=True, eq=False)
class EdgeWeights:
    column: str  # the heading in the file, where it is known
    scale: WeightScale
    # By edge, in the layer's order, and none if it is unweighted. They stay on their `scale`,
    # since float32 could not hold an e-value of 1e-200.
    values: NDArray[np.float32]

    @staticmethod
    def of(layer: Layer) -> "EdgeWeights":
        is_weighted = layer.weight_scale != "plain" or bool((layer.weights != 1).any())
        with np.errstate(over="ignore"):
            values = layer.weights[: len(layer) * is_weighted].astype(np.float32)
        return EdgeWeights(layer.weight_column, layer.weight_scale, values)

    def given(self, places: NDArray[np.integer]) -> NDArray[np.float64]:
        """The weights of the edges at these places in the layer; NaN if it is unweighted."""
        if not len(self.values):
            return np.full(len(places), np.nan)
        # Through text, so that 0.1 does not come back as 0.10000000149.
        values = self.values[places].astype(str).astype(np.float64)
        if self.scale == "minus_log10":
            return np.array([float(f"{10**-value:.4g}") for value in values.tolist()])
        return -values if self.scale == "negated" else values

    def text(self, place: int) -> str:
        """Such as "evalue 1e-50", or nothing if the layer is unweighted."""
        if not len(self.values):
            return ""
        name = f"{'absolute ' * (self.scale == 'absolute')}{self.column or 'weight'}"
        return f"{name} {self.given(np.array([place]))[0]:.6g}"
