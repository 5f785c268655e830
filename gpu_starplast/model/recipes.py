"""What each model reads, and what it is trained against."""

from dataclasses import dataclass

from gpu_starplast.evidence.terms.adamic_adar import AdamicAdar
from gpu_starplast.evidence.terms.base import Term
from gpu_starplast.evidence.terms.cosine import Cosine
from gpu_starplast.evidence.terms.degree import Degree
from gpu_starplast.evidence.terms.diffusion import Diffusion
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.evidence.terms.experiments import Experiments
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.evidence.terms.shared_labels import SharedLabels

# A sample of the training edges; and its degree-matched and rewired non-pairs together.
FEW_EDGES, MIXED = "few_edges", "mixed"
PLAIN = (Layers, Cosine, AdamicAdar, SharedLabels)


@dataclass(frozen=True)
class Recipe:
    terms: tuple[type[Term], ...]
    sides: tuple[str, str]  # the positives and the negatives
    standardised: bool = True
    monotone: bool = False  # whether more evidence must never lower a pair
    edge_floor: float = 0.0  # the least that an edge of a supported layer adds to the logit


RECIPES = {
    "detailed": Recipe(
        (Layers, Diffusion, SharedLabels, Experiments),
        (FEW_EDGES, MIXED),
        standardised=False,
        monotone=True,
        # An edge adds to its genes' degrees, which weakens their other paths a little.
        edge_floor=0.4,
    ),
    "logistic": Recipe(PLAIN, ("edges", "degree_matched")),
    "embedding": Recipe((*PLAIN, SpectralEmbedding), ("edges", "degree_matched")),
    # These two show what well-connected genes alone would score. They never rank.
    "fame": Recipe((*PLAIN, Degree), ("edges", "random")),
    "degree": Recipe((Degree,), ("edges", "random")),
}

# For each model that a user can ask for, the models in its report.
REPORTED = {"detailed": tuple(RECIPES), "logistic": ("logistic", "embedding", "fame")}
