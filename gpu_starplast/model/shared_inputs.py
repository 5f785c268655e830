"""What all folds share: one standardisation, and a summary of each layer."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.layer_summary import LayerSummary
from gpu_starplast.evidence.terms.base import Term, Vector
from gpu_starplast.evidence.terms.degree import Degree
from gpu_starplast.model.recipes import PLAIN
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# Recorded pairs, and as many random ones: enough to give even a small layer a spread.
SAMPLE = 20_000
# Below this share of its mean, a feature's spread is round-off, and scaling it up breaks the fit.
CONSTANT = 1e-4


@dataclass(frozen=True, eq=False)
class SharedFoldInputs:
    sample: Pairs
    spreads: dict[str, Vector]  # by term, of each feature on all the evidence
    summaries: dict[str, LayerSummary]  # by layer; only the default model needs them


def share_inputs(
    evidence: Evidence, summaries: dict[str, LayerSummary], stream: Stream
) -> SharedFoldInputs:
    backend, network, xp = evidence.backend, evidence.network, evidence.backend.xp
    draws = stream.named("sample")
    recorded = network.edges[draws.named("recorded").sample(len(network.edges), SAMPLE)]
    drawn = Pairs(*draws.integers(2 * SAMPLE, evidence.genes).astype(np.int32).reshape(2, -1))
    sample = Pairs.join(xp, [recorded, drawn[xp.flatnonzero(drawn.a != drawn.b)]])
    kinds = [*PLAIN, Degree]
    found = backend.map(lambda kind: (kind.name, spreads(kind(evidence), sample)), kinds)
    return SharedFoldInputs(sample, dict(found), summaries)


def spreads(term: Term, pairs: Pairs) -> Vector:
    """Each feature's standard deviation, or 1 where it has none."""
    found = np.zeros(len(term.usable))
    if term.usable.any():
        features = term.features(pairs)
        deviations = features.std(axis=1)
        varies = deviations > CONSTANT * term.backend.xp.abs(features.mean(axis=1))
        found[term.usable] = term.backend.to_host(deviations * varies)
    return np.where(found > 1e-12, found, 1.0)
