"""The model that answers for one layer: the other evidence, and paths in the layer itself."""

from dataclasses import replace

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.nulls import Nulls, Pool
from gpu_starplast.evidence.terms.base import Fitted
from gpu_starplast.evidence.terms.own_paths import OwnPaths
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.evidence.terms.training import Training, visible_part
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.model import Model, Scorer
from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.streams import Stream

# The paths are weighed on a quarter of the edges, which are hidden for it: up to this many.
HIDDEN_BITS, HIDDEN_EDGES = 2, 3000
# Random pairs for each hidden edge. They are not matched by degree, as a gap list is not.
NON_PAIRS = 3
# The other evidence keeps at least this weight, so that it still orders pairs without a path.
LEAST_WEIGHT = 0.1


def layer_scorers(trainer: FoldTrainer, fitted: Model) -> tuple[Scorer, Scorer]:
    """The uncalibrated scorer that answers, and the same as it would be without the test edges.

    `fitted` is the trainer's model, which saw no held-out gene.
    """
    fold, network = trainer.fold, trainer.evidence.network
    whole = trainer.on_all_edges()
    refitted = _without_unused(whole.fit("detailed"))
    untested = trainer.backend.xp.ones(network.strengths.shape[1], dtype=bool)
    untested[fold.held_out_edges] = False
    weight, of_paths = _weigh_paths(whole, refitted, untested)

    def joined(source: FoldTrainer, model: Model, visible: Array | None) -> Scorer:
        other, paths = _reading(source, model.rescaled(0, weight), visible)
        terms = other.model.terms | {paths.name: Fitted(np.array([of_paths]), paths.state)}
        return other.with_model(Model(other.model.intercept, terms), paths)

    return joined(whole, refitted, None), joined(trainer, _without_unused(fitted), untested)


def _without_unused(model: Model) -> Model:
    """A term without weight would still take room in the saved space."""
    terms = model.terms.items()
    return Model(
        model.intercept, {n: t for n, t in terms if t.state is None or t.coefficients.any()}
    )


def _weigh_paths(trainer: FoldTrainer, model: Model, untested: Array) -> tuple[float, float]:
    """The weights of the model's logit and of the paths. The draws do not depend on the seed."""
    backend, network, layer = trainer.backend, trainer.evidence.network, trainer.fold.layer
    xp, members, stream = (
        backend.xp,
        network.members(layer),
        Stream.fixed(backend.xp, "paths", layer),
    )
    hidden = members[network.hashes(stream, network.edges[members], HIDDEN_BITS) == 0]
    visible = xp.ones_like(untested)
    visible[hidden] = False
    hidden = hidden[stream.sample(len(hidden), HIDDEN_EDGES)]
    degrees = backend.to_host(trainer.summaries[layer].degrees)
    nulls = Nulls(
        network.graph, network.recorded([layer]), Pool(backend, np.flatnonzero(degrees), degrees)
    )
    others = nulls.draw("random", network.edges[xp.tile(hidden, NON_PAIRS)], stream)
    edges = network.edges[hidden[untested[hidden]]]
    if not len(edges) or not len(others):
        return 1.0, 0.0
    pairs, (scorer, paths) = Pairs.join(xp, [edges, others]), _reading(trainer, model, visible)
    features = xp.concatenate([scorer.logits(pairs)[None], paths.features(pairs)])
    _, weight, of_paths = fit_logistic(backend, features, xp.arange(len(pairs)) < len(edges))
    return max(weight, LEAST_WEIGHT), max(of_paths, 0.0)


def _reading(trainer: FoldTrainer, model: Model, visible: Array | None) -> tuple[Scorer, OwnPaths]:
    """The model and the paths, when the layer's `visible` edges may be read; for None, all."""
    fold, own = trainer.fold, trainer.summaries[trainer.fold.layer]
    own = own if visible is None else visible_part(fold.evidence, own, visible)
    training = Training(fold.evidence, trainer.summaries, own)
    terms = trainer.learned
    if fold.is_lone:
        # Its walks already took the layer's own edges, and must now take the right ones.
        walking = [TERMS[name] for name in model.terms if not TERMS[name].is_supervised]
        relearned = {k.name: Fitted(model.coefficients(k), training.term(k).state) for k in walking}
        model, terms = Model(model.intercept, model.terms | relearned), [*terms, *training.learned]
    removed = tuple(r for r in fold.evidence.removed if (r.what, r.name) != ("layer", fold.layer))
    evidence = replace(fold.evidence, removed=removed, visible=None)
    return Scorer(model, evidence).with_model(model, *terms), training.term(OwnPaths)
