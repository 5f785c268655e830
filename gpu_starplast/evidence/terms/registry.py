"""Every term. To add a source of evidence, write its file and list it here."""

from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.evidence.terms.adamic_adar import AdamicAdar
from gpu_starplast.evidence.terms.base import Term
from gpu_starplast.evidence.terms.common_partners import CommonPartners
from gpu_starplast.evidence.terms.cosine import Cosine
from gpu_starplast.evidence.terms.degree import Degree
from gpu_starplast.evidence.terms.diffusion import Diffusion
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.evidence.terms.experiments import Experiments
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.evidence.terms.links import Links
from gpu_starplast.evidence.terms.own_paths import OwnPaths
from gpu_starplast.evidence.terms.profile_similarity import ProfileSimilarity
from gpu_starplast.evidence.terms.random_walk import RandomWalk
from gpu_starplast.evidence.terms.shared_labels import SharedLabels

_ALL: tuple[type[Term], ...] = (
    AdamicAdar,
    CommonPartners,
    Cosine,
    Degree,
    Diffusion,
    Experiments,
    Layers,
    Links,
    OwnPaths,
    ProfileSimilarity,
    RandomWalk,
    SharedLabels,
    SpectralEmbedding,
)
TERMS = {term.name: term for term in _ALL}
# The sources that are neither a layer nor an experiment.
CAPTIONS = {source: caption for term in _ALL for source, caption in term.captions.items()}


def check_source_names(data: Dataset) -> None:
    """Layers and experiments stand in the same tables as the computed sources."""
    for name in [*data.layers, *data.experiments]:
        # A table may well be called "embedding", and no model reports both.
        if name in ("intercept", *CAPTIONS) and (name in data.layers or name != "embedding"):
            raise InputError(
                f"{name!r} is the name of a source that the model computes. Rename it."
            )
