"""The one sample of pairs on which every fold's features are standardised."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Term, Vector
from gpu_starplast.model.model import make_term
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Recorded pairs, and as many random ones: enough to give even a small layer a spread.
SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Reference:
    pairs: Pairs
    spreads: dict[str, Vector]  # by term, of each feature on all the evidence


def draw_reference(evidence: Evidence, names: list[str], stream: Stream) -> Reference:
    xp, edges, stream = evidence.backend.xp, evidence.network.edges, stream.named("reference")
    recorded = edges[stream.named("recorded").sample(len(edges), SAMPLE)]
    drawn = Pairs(*stream.integers(2 * SAMPLE, evidence.genes).astype(np.int32).reshape(2, -1))
    pairs = Pairs.join(xp, [recorded, drawn[xp.flatnonzero(drawn.a != drawn.b)]])
    found = evidence.backend.map(
        lambda name: spreads(evidence, make_term(name, evidence), pairs), names
    )
    return Reference(pairs, dict(zip(names, found, strict=True)))


def spreads(evidence: Evidence, term: Term, pairs: Pairs) -> Vector:
    """Each feature's standard deviation, or 1 where it has none."""
    found = np.zeros(len(term.usable))
    if term.usable.any():
        found[term.usable] = evidence.backend.to_host(term.features(pairs).std(axis=1))
    return np.where(found > 1e-12, found, 1.0)
