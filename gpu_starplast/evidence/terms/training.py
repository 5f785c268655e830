"""What the terms of one model learn from."""

from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, Protocol, TypeVar

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.layer_summary import LayerSummary, path_edges
from gpu_starplast.numerics.canonical import EdgeMoments
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream


class Learns(Protocol):
    def __init__(self, evidence: Evidence, state: Any) -> None: ...

    @classmethod
    def learn(cls, training: "Training") -> Any: ...


AnyTerm = TypeVar("AnyTerm", bound=Learns)


class Training:
    """Some evidence, and the terms learned from it so far.

    `own` is a layer that the evidence leaves out, but of which some edges may be read.
    """

    edges: Pairs  # the known pairs, sorted. Only supervised terms read them

    def __init__(
        self,
        evidence: Evidence,
        summaries: dict[str, LayerSummary],
        own: LayerSummary | None = None,
    ) -> None:
        self.evidence, self.summaries, self.own = evidence, summaries, own
        self.stream = Stream.fixed(evidence.backend.xp, "training")
        self._terms: dict[Any, Any] = {}

    def term(self, kind: type[AnyTerm]) -> AnyTerm:
        if kind not in self._terms:
            self._terms[kind] = kind(self.evidence, kind.learn(self))
        return self._terms[kind]

    @property
    def learned(self) -> list[Any]:
        return list(self._terms.values())

    @property
    def supported(self) -> np.ndarray:
        """Marks the network's layers that tell the known pairs from others."""
        return np.isin(self.evidence.network.layers, list(self.reliabilities))

    @lazy
    def reliabilities(self) -> dict[str, float]:
        """Of the layers that count: neither random, nor computed from the table."""
        summaries = [self.summaries[layer] for layer in self.evidence.layers]
        found = {s.name: s.reliability(self.evidence) for s in summaries if not s.is_computed}
        return {layer: reliability for layer, reliability in found.items() if reliability}

    @property
    def path_layers(self) -> list[tuple[LayerSummary, float]]:
        """The layers whose edges a path may take, each with its reliability."""
        layers = [(self.summaries[name], each) for name, each in self.reliabilities.items()]
        return [*layers, (self.own, 1.0)] if self.own else layers

    @lazy
    def layer_moments(self) -> EdgeMoments | None:
        """Of the measurements, over those layers' path edges, each weighted by its value."""
        evidence, xp = self.evidence, self.evidence.backend.xp
        edges, coordinates = evidence.network.edges, evidence.coordinates
        weights, parts = xp.zeros(len(edges)), []
        for layer, reliability in self.path_layers:
            if layer.moments and coordinates.basis is None:
                parts.append(
                    layer.moments if reliability == 1 else layer.moments.times(reliability)
                )
            else:
                weights[layer.path_edges] += reliability * layer.values
        parts = [reduce(add, parts).of_columns(coordinates.columns)] if parts else []
        if len(numbers := xp.flatnonzero(weights)):
            parts.append(coordinates.moments(edges[numbers], weights[numbers]))
        return reduce(add, parts) if parts else None


def visible_part(evidence: Evidence, summary: LayerSummary, visible: Array) -> LayerSummary:
    """A layer's summary from only those of its edges that `visible` marks, by edge number."""
    members = evidence.network.members(summary.name)
    found = path_edges(
        evidence.network, summary.name, members[visible[members]], is_focused=summary.sample is None
    )
    names = "degrees", "path_edges", "strengths", "specificities"
    return replace(summary, moments=None, **dict(zip(names, found, strict=True)))
