"""A recorded edge: never worth less than nothing, and worth nothing in a random layer."""

from functools import partial

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import MIN_EDGES
from gpu_starplast.evidence.terms.base import Formula, Mask, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName, edge_detail
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs

# Standard deviations by which a layer must favour edges over non-pairs. A random layer meets
# a few training pairs by chance, and a weight fitted to those can be large.
SUPPORT = 4.0
# Logits for an edge when no layer at all could be weighed: about seven to one.
UNWEIGHED = 2.0


class Layers(Term):
    """Two features a layer: the edge's percentile, and whether it is recorded at all."""

    name = "layers"
    # A layer's two features only mean something together, as `constrained` has them.
    is_prunable = False

    def trainable(self, training: Training) -> Mask:
        return training.supported.repeat(2)

    def constrained(self, coefficients: Vector, training: Training, edge_floor: float) -> Vector:
        effects = at_least(coefficients, np.where(training.supported, edge_floor, 0.0))
        return borrowing(effects, too_small(self.evidence), [effects])

    @lazy
    def usable(self) -> Mask:
        return np.isin(self.evidence.network.layers, self.sources).repeat(2)

    @property
    def sources(self) -> list[str]:
        return self.evidence.layers

    def features(self, pairs: Pairs) -> Array:
        network, xp = self.evidence.network, self.backend.xp
        found = xp.take(network.strengths, network.graph.edge_numbers(pairs), axis=1)[self._rows]
        features = xp.empty((2 * len(found), len(pairs)))
        features[::2], features[1::2] = found, found > 0
        return features

    def add_to_formula(self, formula: Formula, coefficients: Vector) -> None:
        network = self.evidence.network
        for layer, (slope, base) in zip(self.sources, coefficients.reshape(-1, 2), strict=True):
            if slope or base:
                strengths = network.strengths[network.layers.index(layer)]
                formula.edges.append(partial(_effects, strengths, slope, base))

    def details(self, coefficients: Vector, pair: Pairs, name: GeneName) -> list[str]:
        why = "the layer adds 0, as it did not help to predict the edges that this model learned"
        return [
            edge_detail(self.evidence, layer, pair, "" if is_weighed else why)
            for layer, is_weighed in zip(self.sources, has_weight(coefficients), strict=True)
        ]

    def weights(self, coefficients: Vector, sample: Pairs) -> Vector:
        """From the layers' sizes, since the sample would miss the small ones."""
        network, (slopes, bases) = self.evidence.network, coefficients.reshape(-1, 2).T
        shares = np.array(network.sizes)[self.usable[::2]] / (2 * len(network.edges))
        return np.sqrt(shares * ((1 - shares) * (bases + slopes / 2) ** 2 + slopes**2 / 12))

    @lazy
    def _rows(self) -> Array:
        return self.backend.to_device(np.flatnonzero(self.usable[::2]))


def _effects(strengths: Array, slope: float, base: float, edges: Array) -> Array:
    found = strengths[edges].astype(np.float64)
    return slope * found + base * (found > 0)


def supported_layers(term: Layers, of_edges: Array, of_others: Array) -> Mask:
    """The layers that are large enough to weigh, and record more edges than chance would.

    `of_edges` and `of_others` are the term's features for edges and for non-pairs.
    """
    in_edges, in_others = (term.backend.to_host(f[1::2].sum(axis=1)) for f in (of_edges, of_others))
    hits, share = in_edges + in_others, of_edges.shape[1] / (of_edges.shape[1] + of_others.shape[1])
    found = term.usable[::2].copy()
    found[found] = in_edges - share * hits > SUPPORT * np.sqrt(hits * share * (1 - share))
    return found & ~too_small(term.evidence)


def at_least(coefficients: Vector, floors: Vector) -> Vector:
    """The coefficients with the effects of each layer's weakest and strongest edges held up."""
    slopes, bases = coefficients.reshape(-1, 2).T
    weakest, strongest = np.maximum(bases, floors), np.maximum(bases + slopes, floors)
    return np.column_stack([strongest - weakest, weakest]).ravel()


def has_weight(coefficients: Vector) -> Mask:
    return np.abs(coefficients).reshape(-1, 2).sum(axis=1) > 0


def too_small(evidence: Evidence) -> Mask:
    return np.array(evidence.network.sizes) < MIN_EDGES


def borrowing(coefficients: Vector, borrowers: Mask, lenders: list[Vector]) -> Vector:
    """The coefficients with these layers at the median effect of the layers that were weighed."""
    middles = np.concatenate([each.reshape(-1, 2)[~borrowers] for each in lenders]) @ [0.5, 1.0]
    effects = coefficients.reshape(-1, 2).copy()
    effects[borrowers] = 0, np.median(middles[middles > 0]) if middles.any() else UNWEIGHED
    return effects.ravel()
