"""What each model reads, and what it is trained against."""

from dataclasses import dataclass

from gpu_starplast.evidence.terms.adamic_adar import AdamicAdar
from gpu_starplast.evidence.terms.base import Term
from gpu_starplast.evidence.terms.cosine import Cosine
from gpu_starplast.evidence.terms.degree import Degree
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.evidence.terms.experiments import Experiments
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.evidence.terms.random_walk import RandomWalk
from gpu_starplast.evidence.terms.shared_labels import SharedLabels

# The default build's fits weigh a dozen features each, which this many edges settle.
FEW_EDGES = 4000
PLAIN = (Layers, Cosine, AdamicAdar, SharedLabels)


@dataclass(frozen=True)
class Recipe:
    terms: tuple[type[Term], ...]
    nulls: tuple[str, ...]  # each edge stands against one non-pair from each
    standardised: bool = True
    monotone: bool = False  # whether more evidence must never lower a pair
    edge_floor: float = 0.0  # the least that an edge of a supported layer adds to the logit


RECIPES = {
    "detailed": Recipe(
        (Layers, RandomWalk, SharedLabels, Experiments),
        # Only rewired non-pairs punish knowing which genes an assay can detect.
        ("degree_matched", "configuration"),
        standardised=False,
        monotone=True,
        # An edge adds to its genes' degrees, which weakens their other paths a little.
        edge_floor=0.4,
    ),
    "logistic": Recipe(PLAIN, ("degree_matched",)),
    "embedding": Recipe((*PLAIN, SpectralEmbedding), ("degree_matched",)),
    # These two show what well-connected genes alone would score. They never rank.
    "fame": Recipe((*PLAIN, Degree), ("random",)),
    "degree": Recipe((Degree,), ("random",)),
}

# For each model that a user can ask for, the models in its report.
REPORTED = {
    "detailed": ("detailed", "logistic", "fame", "degree"),
    "logistic": ("logistic", "embedding", "fame"),
}
