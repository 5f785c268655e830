"""Weighing the sources for one gene list, by what sets its members apart from its candidates.

The idea is GeneMANIA's. Here each member, left out, is to be picked from among the best candidates
(a conditional logit), and a ridge holds the weights near those of the model.
"""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.top_evidence import EXPLAINED

# Odds are averaged as square roots: one close member counts, as a list may hold several
# complexes, but less than being close to many.
POWER = 0.5
# The candidates' logits are scaled to this standard deviation, so that the calibration's slope has
# no say. Below the second, the model hardly tells them apart, and the weights stay near 1.
SPREAD, LEAST_SPREAD = 0.9, 0.1
# The precision of the prior on each weight, whose mean is 1.
RIDGE = 0.8
# That a few members lack an edge is weak grounds for ignoring its layer.
LEAST_WEIGHT = 0.5


def mean_logit(total: Array, count: Array | int) -> Array:
    """From the sum of `count` odds to the `POWER`."""
    return np.log(total / count) / POWER


def contributions_with(scorer: Scorer, members: Array, genes: Array) -> Array:
    """By member, gene and source, the contribution to their logit. A gene gives itself 0."""
    pairs = Pairs(np.repeat(members, len(genes)), np.tile(genes, len(members)))
    found, distinct = (
        np.zeros((len(pairs), len(scorer.sources))),
        np.flatnonzero(pairs.a != pairs.b),
    )
    for part in spans(len(distinct), EXPLAINED):
        found[distinct[part]] = scorer.contributions(pairs[distinct[part]]).T
    return found.reshape(len(members), len(genes), len(scorer.sources))


@dataclass(frozen=True, eq=False)
class SourceWeights:
    """Genes are the members that teach the weights, and then the candidates."""

    contributions: Array  # by member, gene and source
    pulls: Array  # by member and gene: the odds to the `POWER`, 0 with itself

    @staticmethod
    def of(scorer: Scorer, members: Array, candidates: Array) -> "SourceWeights":
        contributions = contributions_with(scorer, members, np.r_[members, candidates])
        pulls = np.exp(POWER * contributions.sum(axis=2))
        np.fill_diagonal(pulls, 0)
        return SourceWeights(contributions, pulls)

    def means(self, left_out: int | None = None) -> Array:
        """By gene and source, the mean contribution to its pairs with the other members."""
        sums = self._sums if left_out is None else self._sums - self.contributions[left_out]
        return sums / self._counts(left_out)[:, None]

    def fit(self, left_out: int | None = None) -> Array:
        """What to add to each source's weight of 1, without reading the `left_out` member."""
        count, sources = len(self.pulls), self.contributions.shape[2]
        members = np.flatnonzero(np.arange(count) != left_out)
        if len(members) < 2:
            return np.zeros(sources)
        logits = mean_logit(self.pulls[members].sum(axis=0), self._counts(left_out))
        scale = SPREAD / max(float(logits[count:].std()), LEAST_SPREAD)
        logits, features = scale * logits, scale * self.means(left_out)
        # A member that trails all the candidates is no example of what tells them apart.
        members = members[logits[members] >= logits[count:].min() - 1e-9]
        odds = np.exp(logits - logits.max())
        own, others, of_others = features[members], features[count:], odds[count:]
        totals = odds[members] + of_others.sum()
        shares = (odds[members] / totals)[:, None]
        expected = shares * own + (of_others @ others) / totals[:, None]
        hessian = (
            (others.T * of_others) @ others * (1 / totals).sum()
            + (shares * own).T @ own
            - expected.T @ expected
        )
        # One Newton step from the model's weights. More steps gain nothing.
        step = np.linalg.solve(hessian + RIDGE * np.eye(sources), (own - expected).sum(axis=0))
        return np.maximum(step, LEAST_WEIGHT - 1)

    @lazy
    def _sums(self) -> Array:
        return self.contributions.sum(axis=0)

    def _counts(self, left_out: int | None) -> Array:
        """The members that each gene is paired with, and at least 1."""
        members, genes = self.pulls.shape
        is_member = (np.arange(genes) < members) & (np.arange(genes) != left_out)
        return np.maximum(members - (left_out is not None) - is_member, 1)
