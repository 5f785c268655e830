"""A fitted model, and scoring pairs with it."""

from dataclasses import dataclass, field, replace

from gpu_starplast.backend.protocol import Array, Sparse
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evaluation.memberships import Memberships
from gpu_starplast.evidence.evidence import Evidence
from gpu_starplast.evidence.terms.base import Fitted, Formula, Term, Vector
from gpu_starplast.evidence.terms.details import GeneName
from gpu_starplast.evidence.terms.registry import TERMS
from gpu_starplast.model.chance import Chance
from gpu_starplast.model.tiles import Tiles, edge_effects
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.sparse import LazyRows

# The key of the integrated model among those of the layers.
ALL_LAYERS = ""


@dataclass(frozen=True, eq=False)
class Model:
    """logit = intercept + the sum of coefficient times feature, in the features' own units."""

    intercept: float
    terms: dict[str, Fitted]  # by name
    chance: Chance | None = None  # of a model taught on a standard

    def coefficients(self, kind: type[Term]) -> Vector:
        return self.terms[kind.name].coefficients

    def with_coefficients(self, kind: type[Term], coefficients: Vector) -> "Model":
        changed = replace(self.terms[kind.name], coefficients=coefficients)
        return Model(self.intercept, self.terms | {kind.name: changed})

    def rescaled(self, intercept: float, slope: float) -> "Model":
        """The model whose logit is `intercept + slope * logit`."""
        scaled = {
            n: Fitted(slope * part.coefficients, part.state) for n, part in self.terms.items()
        }
        return Model(intercept + slope * self.intercept, scaled)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A model reading some evidence."""

    model: Model
    evidence: Evidence
    standard: GeneSets | None = None  # that the model was taught on
    _ready: list[Term] = field(default_factory=list, init=False)

    def with_model(self, model: Model, *terms: Term) -> "Scorer":
        """Another model on this evidence. It reuses what its terms here, or these, worked out."""
        scorer, states = (
            Scorer(model, self.evidence, self.standard),
            [part.state for part in model.terms.values()],
        )
        for term in (*self._ready, *terms):
            if term.state is not None and any(term.state is state for state in states):
                scorer._ready.append(term)
        return scorer

    @lazy
    def sources(self) -> list[str]:
        return [source for term, _ in self.terms for source in term.sources]

    def logits(self, pairs: Pairs) -> Array:
        backend, xp = self.evidence.backend, self.evidence.backend.xp
        logits = xp.full(len(pairs), self.model.intercept)
        weighed = [
            (term, backend.to_device(weights)) for term, weights in self.terms if weights.any()
        ]

        def add(part: slice) -> None:
            for term, weights in weighed:
                logits[part] += weights @ term.features(pairs[part])

        backend.map(add, spans(len(pairs), backend.batch // 4))
        return logits

    def contributions(self, pairs: Pairs) -> Array:
        """For each of `sources`, a row of contributions to the logit."""
        return self._stacked([term.contributions(each, pairs) for term, each in self.terms], pairs)

    def values(self, pairs: Pairs) -> Array:
        """For each of `sources`, a row of the values behind its contributions."""
        return self._stacked([term.values(pairs) for term, _ in self.terms], pairs)

    def details(self, pair: Pairs, name: GeneName) -> list[str]:
        """For each of `sources`, the edges, genes or values behind its part in one pair."""
        return [text for term, each in self.terms for text in term.details(each, pair, name)]

    def weights(self, sample: Pairs) -> dict[str, float]:
        """How far each source moves the logit over a sample of pairs, largest first."""
        parts = [term.weights(each, sample) for term, each in self.terms]
        found = zip(self.sources, (float(x) for part in parts for x in part), strict=True)
        return dict(sorted(found, key=lambda entry: -round(abs(entry[1]), 9)))

    def rows(self, genes: Array) -> Array:
        """The logits of some genes against every gene."""
        return Tiles.of(*self._kept_parts, self.logits, asked=genes).exact_rows(genes)

    def tiles(
        self, members: Array, hidden: Array | None = None, asked: Array | None = None
    ) -> Tiles:
        """The pairs among `members` (ascending).

        `hidden` marks edges to leave out. Given that, a standard's own pairs are left out too.
        If some genes are `asked`, only their rows are right.
        """
        known = []
        if hidden is not None and self.memberships:
            to_device = self.evidence.backend.to_device
            near, far = (Sparse(*map(to_device, each)) for each in self.memberships.hiding())
            known = [(near, far)]
        return Tiles.of(
            *self._parts(hidden), self.logits, members=members, asked=asked, known=known
        )

    def chance(self, logits: Vector) -> Vector | None:
        """How often held-out pairs with these logits shared a set. None unless taught."""
        return self.model.chance(logits) if self.model.chance else None

    @lazy
    def memberships(self) -> Memberships | None:
        return None if self.standard is None else Memberships(self.standard, self.evidence.genes)

    def _parts(self, hidden: Array | None = None) -> tuple[Formula, LazyRows]:
        xp = self.evidence.backend.xp
        formula = Formula(xp.full(self.evidence.genes, self.model.intercept / 2))
        for term, weights in self.terms:
            if weights.any():
                term.add_to_formula(formula, weights)
        return formula, edge_effects(formula, self.evidence.network.graph, hidden)

    def _stacked(self, blocks: list[Array], pairs: Pairs) -> Array:
        xp = self.evidence.backend.xp
        return xp.concatenate([xp.zeros((0, len(pairs))), *blocks])

    @lazy
    def _kept_parts(self) -> tuple[Formula, LazyRows]:
        """For queries. A build keeps none, as each can be twice the size of the table."""
        return self._parts()

    @lazy
    def terms(self) -> list[tuple[Term, Vector]]:
        """The terms that this evidence can give, each with its usable features' coefficients."""
        ready = {term.name: term for term in self._ready}
        made = [
            (ready.get(name) or TERMS[name](self.evidence, part.state), part.coefficients)
            for name, part in self.model.terms.items()
        ]
        return [(term, weights[term.usable]) for term, weights in made if term.usable.any()]
