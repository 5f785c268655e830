"""The default ranking: the same few weights for every dataset, on terms that adapt to it.

What predicts a layer is not what makes genes true partners, so these weights are not learned from
the layers. `python -m bench.fit_weights` fits them on curated complexes and pathways.
"""

import numpy as np

from gpu_starplast.evidence.terms.base import Fitted, Term
from gpu_starplast.evidence.terms.common_partners import CommonPartners
from gpu_starplast.evidence.terms.links import Links
from gpu_starplast.evidence.terms.profile_similarity import ProfileSimilarity
from gpu_starplast.evidence.terms.random_walk import RandomWalk
from gpu_starplast.evidence.terms.shared_labels import SharedLabels
from gpu_starplast.evidence.terms.training import Training
from gpu_starplast.model.model import Model

WEIGHTS: dict[type[Term], tuple[float, ...]] = {
    Links: (1.22,),
    CommonPartners: (1.02,),
    ProfileSimilarity: (2.85,),
    RandomWalk: (0.57, 1.92),
}
# No fitted dataset has such a label. It gets about what an annotation layer's typical edge gets.
SHARED_LABEL = 0.5


def default_model(training: Training) -> Model:
    """Uncalibrated."""
    weights = WEIGHTS | {SharedLabels: (SHARED_LABEL,) * len(training.evidence.labels)}
    terms = {
        k.name: Fitted(np.array(each, dtype=float), training.term(k).state)
        for k, each in weights.items()
    }
    return Model(0.0, terms)


def has_default_terms(model: Model) -> bool:
    """True of the default ranking and of the models taught from it, whose order no seed changes."""
    return all(kind.name in model.terms for kind in WEIGHTS)
