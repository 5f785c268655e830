"""A fitted model, and scoring pairs with it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence import terms
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.profiles import Experiments, Profile
from gpu_starplast.evidence.terms import Formula, Term, Vector
from gpu_starplast.evidence.walks import Walk, Walks
from gpu_starplast.model.tiles import Tiles
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.spectral import Embedding

# The key of the integrated model among those of the layers.
ALL_LAYERS = ""
# Two steps from more genes than this reach much of the graph, which is then prepared whole, once.
FEW_ROWS = 16

_PLAIN_TERMS: dict[str, Callable[[Evidence], Term]] = {
    "layers": terms.Layers,
    "similarity": terms.Similarity,
    "shared_partners": terms.SharedPartners,
    "labels": terms.SharedLabels,
    "degree": terms.Degrees,
}


@dataclass(frozen=True, eq=False)
class Learned:
    """What some terms need besides the evidence."""

    embedding: Embedding | None = None
    walk: Walk | None = None
    profiles: tuple[Profile, ...] = ()


def make_term(name: str, evidence: Evidence, learned: Learned) -> Term:
    if name == "embedding" and learned.embedding:
        return terms.Spectral(evidence.backend, learned.embedding)
    if name == "walks" and learned.walk:
        return Walks(learned.walk)
    if name == "experiments":
        return Experiments(evidence, learned.profiles)
    return _PLAIN_TERMS[name](evidence)


@dataclass(frozen=True, eq=False)
class Model:
    """logit = intercept + the sum of coefficient times feature, in the features' own units."""

    intercept: float
    coefficients: dict[str, Vector]  # by term; 0 for a feature that was not used
    learned: Learned = field(default_factory=Learned)

    def rescaled(self, intercept: float, slope: float) -> "Model":
        """The model whose logit is `intercept + slope * logit`."""
        scaled = {name: slope * values for name, values in self.coefficients.items()}
        return replace(self, intercept=intercept + slope * self.intercept, coefficients=scaled)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model reading some evidence."""

    model: Model
    evidence: Evidence

    @lazy
    def sources(self) -> list[str]:
        return [source for term, _ in self._terms for source in term.sources]

    def logits(self, pairs: Pairs) -> Array:
        backend, xp = self.evidence.backend, self.evidence.backend.xp
        logits = xp.full(len(pairs), self.model.intercept)
        weighed = [
            (term, backend.to_device(weights)) for term, weights in self._terms if weights.any()
        ]

        def add(part: slice) -> None:
            for term, weights in weighed:
                logits[part] += weights @ term.features(pairs[part])

        backend.map(add, spans(len(pairs), backend.batch // 4))
        return logits

    def shares(self, pairs: Pairs) -> Array:
        """For each of `sources`, a row of contributions to the logit."""
        return self._stacked([term.shares(each, pairs) for term, each in self._terms], pairs)

    def values(self, pairs: Pairs) -> Array:
        """For each of `sources`, a row of the values behind its contributions."""
        return self._stacked([term.values(pairs) for term, _ in self._terms], pairs)

    def weights(self, sample: Pairs) -> dict[str, float]:
        """How far each source moves the logit over a sample of pairs, largest first."""
        parts = [term.weights(each, sample, self.evidence.backend) for term, each in self._terms]
        found = zip(self.sources, (float(x) for part in parts for x in part), strict=True)
        return dict(sorted(found, key=lambda entry: -round(abs(entry[1]), 9)))

    def rows(self, genes: Array) -> Array:
        """The logits of some genes against every gene."""
        if len(genes) > FEW_ROWS:
            return self._every_row.exact_rows(genes)
        graph = self.evidence.network.graph
        return Tiles.of(self._kept_formula, graph, self.logits, asked=genes).exact_rows(genes)

    def tiles(self, members: Array, hidden: Array | None = None) -> Tiles:
        """The pairs among `members` (ascending), less the edges that `hidden` marks."""
        graph = self.evidence.network.graph
        return Tiles.of(self._formula(), graph, self.logits, members=members, hidden=hidden)

    def _formula(self) -> Formula:
        formula = Formula(
            self.evidence.backend.xp.full(self.evidence.genes, self.model.intercept / 2)
        )
        for term, weights in self._terms:
            if weights.any():
                term.fold_into(formula, weights)
        return formula

    def _stacked(self, blocks: list[Array], pairs: Pairs) -> Array:
        xp = self.evidence.backend.xp
        return xp.concatenate([xp.zeros((0, len(pairs))), *blocks])

    @lazy
    def _kept_formula(self) -> Formula:
        """For queries. A build keeps none, as each can be twice the size of the table."""
        return self._formula()

    @lazy
    def _every_row(self) -> Tiles:
        return Tiles.of(self._kept_formula, self.evidence.network.graph, self.logits)

    @lazy
    def _terms(self) -> list[tuple[Term, Vector]]:
        """The terms that this evidence can give, each with its usable features' coefficients."""
        made = [
            (make_term(name, self.evidence, self.model.learned), weights)
            for name, weights in self.model.coefficients.items()
        ]
        return [(term, weights[term.usable]) for term, weights in made if term.usable.any()]
