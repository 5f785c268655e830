"""A fold's test pairs: its held-out edges and their three nulls."""

from dataclasses import dataclass, replace

import numpy as np

from gpu_starplast.evaluation.folds import EdgeSplit, Fold
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.numerics.pairs import Pairs

EDGES = "edges"


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All test pairs in one list, so that a model scores them in one call."""

    pairs: Pairs
    host_pairs: Pairs
    # By `EDGES` or null: where they stand in the list.
    parts: dict[str, slice]
    # The same for the edges that no readable layer records, against non-pairs that none records.
    gap_parts: dict[str, slice]


def draw_held_out(fold: Fold) -> HeldOut:
    evidence, test, backend = fold.evidence, fold.test, fold.evidence.backend
    recorded = test.nulls.avoided | evidence.network.recorded(evidence.layers)
    gaps = EdgeSplit(
        test.edges[backend.xp.flatnonzero(~evidence.graph.contains(test.edges))],
        replace(test.nulls, avoided=recorded),
        test.stream.named("gaps"),
    )
    drawn = [part for side in (test, gaps) for part in (side.edges, *map(side.negatives, NULLS))]
    ends = np.cumsum([len(part) for part in drawn]).tolist()
    slices = [slice(end - len(part), end) for part, end in zip(drawn, ends, strict=True)]
    pairs, names = Pairs.join(backend.xp, drawn), (EDGES, *NULLS)
    return HeldOut(
        pairs,
        Pairs(backend.to_host(pairs.a), backend.to_host(pairs.b)),
        dict(zip(names, slices[: len(names)], strict=True)),
        dict(zip(names, slices[len(names) :], strict=True)),
    )
