"""A pair's own edges, each worth what its layer, its strength and its genes' other edges allow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.layer_summary import specificity
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, edge_detail
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs

# Sharing an annotation, against being found together in an experiment.
ANNOTATION = 0.5
# Edges of each layer from which its weight is reported.
WEIGHED_EDGES = 200


@dataclass(frozen=True, eq=False)
class LayerWeights:
    """Weights and degrees are by layer, and only of the layers that count."""

    weights: dict[str, float]
    degrees: dict[str, Array]
    computed: list[str]  # the layers that do not count because the table holds all they say
    logs: Array = None  # the feature, by edge number


class Links(Term):
    """log(1 + the summed values of the pair's edges).

    One logarithm for all layers, since two screens with the same baits are not two witnesses.
    Each layer gets its share of the result.
    """

    state: LayerWeights

    name = "links"

    @classmethod
    def learn(cls, training: Training) -> LayerWeights:
        summaries = {layer: training.summaries[layer] for layer in training.reliabilities}
        weights = {
            layer: reliability * (ANNOTATION if summaries[layer].is_annotation else 1)
            for layer, reliability in training.reliabilities.items()
        }
        degrees = {layer: each.degrees for layer, each in summaries.items()}
        computed = [layer for layer, each in training.summaries.items() if each.is_computed]
        return cls(training.evidence, LayerWeights(weights, degrees, computed)).reweighted(1.0)

    def reweighted(self, factors: Vector | float) -> LayerWeights:
        """The state with the weight of each layer that counts multiplied by its factor."""
        network, xp = self.evidence.network, self.backend.xp
        factors, total = (
            np.broadcast_to(factors, len(self.state.weights)),
            xp.zeros(network.strengths.shape[1]),
        )
        weights = {}
        for (layer, weight), factor in zip(
            self.state.weights.items(), factors.tolist(), strict=True
        ):
            weights[layer], members = weight * factor, network.members(layer)
            total[members] += factor * self._values(layer, members)
        return replace(self.state, weights=weights, logs=xp.log1p(total))

    @classmethod
    def load(cls, stored: dict[str, Any]) -> LayerWeights:
        return LayerWeights(**stored)

    @lazy
    def usable(self) -> Mask:
        return np.array([bool(self.evidence.layers)])

    @property
    def sources(self) -> list[str]:
        return self.evidence.layers

    def features(self, pairs: Pairs) -> Array:
        return self.state.logs[self.evidence.network.graph.edge_numbers(pairs)][None]

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        formula.edges.append(lambda edges: float(coefficients[0]) * self.state.logs[edges])

    def values(self, pairs: Pairs) -> Array:
        """Each edge's percentile in its layer."""
        network, xp = self.evidence.network, self.backend.xp
        edges = network.graph.edge_numbers(pairs)
        rows = [network.strengths[network.layers.index(layer)][edges] for layer in self.sources]
        return xp.stack(rows).astype(np.float64)

    def contributions(self, coefficients: Vector, pairs: Pairs) -> Array:
        parts, xp = self._edge_values(pairs, self.sources), self.backend.xp
        total = parts.sum(axis=0)
        return parts * (float(coefficients[0]) * xp.log1p(total) / xp.maximum(total, 1e-300))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        why = dict.fromkeys(self.sources, "the layer adds 0, as it is no better than random pairs")
        why |= dict.fromkeys(
            self.state.computed,
            "the layer adds 0, as it was computed from the table and counts through its columns",
        )
        why |= dict.fromkeys(self.state.weights, "")
        return [edge_detail(self.evidence, layer, pair, why[layer]) for layer in self.sources]

    def weights(self, coefficients: Vector, sample: Pairs) -> Vector:
        """From each layer's own edges, since the sample would miss the small layers."""
        network, found = self.evidence.network, np.zeros(len(self.sources))
        for layer in self.state.weights:
            members, row = network.members(layer), self.sources.index(layer)
            some = network.edges[members[:: len(members) // WEIGHED_EDGES + 1]]
            parts = self.backend.to_host(self.contributions(coefficients, some)[row])
            share = len(members) / (2 * len(network.edges))
            found[row] = np.sqrt(share * (parts**2).mean() - (share * parts.mean()) ** 2)
        return found

    def layer_slopes(self, pairs: Pairs) -> Array:
        """For each layer that counts, the feature's derivative by the logarithm of its weight."""
        parts = self._edge_values(pairs, list(self.state.weights))
        return parts / (1 + parts.sum(axis=0))

    def _edge_values(self, pairs: Pairs, layers: list[str]) -> Array:
        """A row for each of these layers: the value of each pair's edge, or 0."""
        edges, xp = self.evidence.network.graph.edge_numbers(pairs), self.backend.xp
        parts, recorded = (
            xp.zeros((len(layers), len(pairs))),
            xp.flatnonzero(self.state.logs[edges]),
        )
        for layer in self.state.weights:
            parts[layers.index(layer)][recorded] = self._values(layer, edges[recorded])
        return parts

    def _values(self, layer: str, edges: Array) -> Array:
        network, degrees = self.evidence.network, self.state.degrees[layer]
        strengths, ends = (
            network.strengths[network.layers.index(layer)][edges].astype(np.float64),
            network.edges[edges],
        )
        specific = specificity(self.backend.xp, degrees[ends.a], degrees[ends.b], strengths)
        return self.state.weights[layer] * (0.5 + strengths) * specific * (strengths > 0)
