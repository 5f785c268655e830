"""What all folds share: one standardisation, and each layer's strongest edges."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array, Backend
from gpu_starplast.evidence.candidates import strongest_edges
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms import Term, Vector
from gpu_starplast.model.model import Learned, make_term
from gpu_starplast.model.recipes import PLAIN, RECIPES
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Recorded pairs, and as many random ones: enough to give even a small layer a spread.
SAMPLE = 20_000
# A gene's partners in each layer that a walk may take. More would let cliques drown the rest.
WALKED_PARTNERS = 20
# Below this share of its mean, a feature's spread is round-off, and scaling it up breaks the fit.
CONSTANT = 1e-4


@dataclass(frozen=True, eq=False)
class Groundwork:
    sample: Pairs
    spreads: dict[str, Vector]  # by term, of each feature on all the evidence
    strong: Array  # a row a layer, by edge number; no rows unless a model walks
    stream: Stream


def lay_groundwork(evidence: Evidence, models: Iterable[str], stream: Stream) -> Groundwork:
    backend, network, xp = evidence.backend, evidence.network, evidence.backend.xp
    recipes, draws = [RECIPES[model] for model in models], stream.named("sample")
    recorded = network.edges[draws.named("recorded").sample(len(network.edges), SAMPLE)]
    drawn = Pairs(*draws.integers(2 * SAMPLE, evidence.genes).astype(np.int32).reshape(2, -1))
    sample = Pairs.join(xp, [recorded, drawn[xp.flatnonzero(drawn.a != drawn.b)]])

    names = [*PLAIN, "degree"] if any(recipe.standardised for recipe in recipes) else []
    found = backend.map(
        lambda n: spreads(backend, make_term(n, evidence, Learned()), sample), names
    )

    walked = network.layers if any("walks" in recipe.terms for recipe in recipes) else []
    strong = xp.zeros((len(walked), network.strengths.shape[1]), dtype=bool)

    def mark(row: int) -> None:
        # By gene id, every member of a clique would choose the same few genes and make them hubs.
        ties = stream.named("ties", walked[row])
        strong[row][strongest_edges(network, walked[row], WALKED_PARTNERS, ties)] = True

    backend.map(mark, range(len(walked)))
    return Groundwork(sample, dict(zip(names, found, strict=True)), strong, stream)


def spreads(backend: Backend, term: Term, pairs: Pairs) -> Vector:
    """Each feature's standard deviation, or 1 where it has none."""
    found = np.zeros(len(term.usable))
    if term.usable.any():
        features = term.features(pairs)
        deviations = features.std(axis=1)
        varies = deviations > CONSTANT * backend.xp.abs(features.mean(axis=1))
        found[term.usable] = backend.to_host(deviations * varies)
    return np.where(found > 1e-12, found, 1.0)
