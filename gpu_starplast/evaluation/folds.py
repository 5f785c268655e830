"""Folds: one measured layer's edges to learn and to test on, and what may be read meanwhile."""

from dataclasses import dataclass, field, replace

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.nulls import Nulls, Pool
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.network import MIN_EDGES
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Below these a layer's figures, and any weight learned from it, are mostly noise.
MIN_TRAINING_EDGES, MIN_TEST_EDGES = 100, 20
# More edges than these change neither weights nor figures, only the time.
MAX_TRAINING_EDGES, MAX_TEST_EDGES, MAX_WHOLE_EDGES = 60_000, 20_000, 200_000
# Of a lone network's training edges: then each gene lacks as many edges as in the test.
LONE_SHARE = 1 / 3


@dataclass(frozen=True, eq=False)
class EdgeSplit:
    """Edges to learn or to test on, and the nulls among the same genes."""

    edges: Pairs
    nulls: Nulls
    stream: Stream
    _drawn: dict[str, Pairs] = field(default_factory=dict, init=False)

    def sample(self, at_most: int) -> "EdgeSplit":
        if len(self.edges) <= at_most:
            return self
        stream = self.stream.named("few")
        return EdgeSplit(self.edges[stream.sample(len(self.edges), at_most)], self.nulls, stream)

    def negatives(self, null: str) -> Pairs:
        if null not in self._drawn:
            self._drawn[null] = self.nulls.draw(null, self.edges, self.stream)
        return self._drawn[null]


@dataclass(frozen=True, eq=False)
class Fold:
    name: str  # that of the layer, unless this is its second fold
    layer: str
    evidence: Evidence
    training: EdgeSplit
    test: EdgeSplit
    whole: EdgeSplit  # for a last fit, which is never tested
    groups: np.ndarray  # of each gene
    held: np.ndarray  # marks the held-out genes
    held_out_edges: Array  # the numbers of all the layer's edges among them
    seed: Stream  # shared by all folds
    is_computed: bool = False  # from the columns that the fold leaves out
    still_leaks: bool = False  # whether the rest of the table seems to restate the layer too

    @property
    def vouches(self) -> bool:
        """A layer cut from the table is predicted by that table, and by its own other edges."""
        return not (self.still_leaks or (self.is_computed and self.is_lone))

    @property
    def stream(self) -> Stream:
        return self.seed.named("fold", self.name)

    @property
    def is_lone(self) -> bool:
        """Whether the layer is predicted from its own other edges."""
        return self.evidence.visible is not None

    @property
    def shortfall(self) -> str:
        """Why the fold cannot be used, or nothing."""
        network = self.evidence.network
        for what, has, needs in (
            ("edges", network.sizes[network.layers.index(self.layer)], MIN_EDGES),
            ("training edges", len(self.training.edges), MIN_TRAINING_EDGES),
            ("held-out edges", len(self.test.edges), MIN_TEST_EDGES),
        ):
            if has < needs:
                return f"{self.layer} has {has:,} {what} and needs {needs}"
        for side in (self.training, self.test):
            if len(side.negatives("degree_matched")) < len(side.edges) / 2:
                return f"{self.layer} records nearly every pair of its genes; keep its strong ones"
        return ""


def hold_out_groups(groups: np.ndarray, fraction: float, stream: Stream) -> np.ndarray:
    """Marks whole groups, in random order, until they make `fraction` of the genes."""
    sizes = np.bincount(groups)
    order = replace(stream, xp=np).named("groups").permutation(len(sizes))
    held = np.zeros(len(sizes), dtype=bool)
    held[order] = np.cumsum(sizes[order]) - sizes[order] < fraction * len(groups)
    return held[groups]


def make_fold(
    evidence: Evidence,
    layer: str,
    groups: np.ndarray,
    held: np.ndarray,
    seed: Stream,
    *,
    is_second: bool = False,
) -> Fold:
    """Training edges have neither end `held`, test edges both. `evidence` lacks the layer.

    With nothing else to read, or as the layer's second fold, the fold is *lone*: the layer's edges
    that it neither learns nor tests on are evidence.
    """
    backend, network, xp = evidence.backend, evidence.network, evidence.backend.xp
    members, is_held = network.members(layer), backend.to_device(held)
    name = f"{layer} (from its own edges)" if is_second else layer
    edges, stream = network.edges[members], seed.named("fold", name)
    a_held, b_held = is_held[edges.a], is_held[edges.b]
    in_training, in_test, in_whole = ~(a_held | b_held), a_held & b_held, members >= 0
    if is_second or _has_little_to_read(evidence):
        in_training &= stream.named("hidden").uniform(len(members)) < LONE_SHARE
        # A visible edge is part of its own features, so it can never be a positive.
        in_whole = in_training | in_test
        visible = network.recorded([layer, *evidence.layers])
        visible[members[in_whole]] = False
        evidence = replace(evidence, visible=visible)
    own, degrees = network.recorded([layer]), backend.to_host(evidence.graph.degrees)

    def side(stream: Stream, chosen: Array, at_most: int, pool: np.ndarray) -> EdgeSplit:
        numbers = members[xp.flatnonzero(chosen)]
        numbers = numbers[stream.named("sample").sample(len(numbers), at_most)]
        nulls = Nulls(network.graph, own, Pool(backend, np.flatnonzero(pool), degrees))
        return EdgeSplit(network.edges[numbers], nulls, stream)

    return Fold(
        name,
        layer,
        evidence,
        side(stream.named("training"), in_training, MAX_TRAINING_EDGES, ~held),
        side(stream.named("test"), in_test, MAX_TEST_EDGES, held),
        side(Stream.fixed(xp, "whole", name), in_whole, MAX_WHOLE_EDGES, np.ones_like(held)),
        groups,
        held,
        members[in_test],
        seed,
    )


def from_own_edges(fold: Fold) -> Fold:
    """A second fold for the layer, which predicts it from its own other edges too."""
    second = make_fold(fold.evidence, fold.layer, fold.groups, fold.held, fold.seed, is_second=True)
    return replace(second, is_computed=fold.is_computed, still_leaks=fold.still_leaks)


def _has_little_to_read(evidence: Evidence) -> bool:
    network = evidence.network
    sizes = [network.sizes[network.layers.index(layer)] for layer in evidence.layers]
    return not evidence.readable.any() and sum(sizes) < MIN_EDGES
