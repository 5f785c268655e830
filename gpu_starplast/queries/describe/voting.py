"""A vote of neighbours on a gene's sets, and how often such a vote is right for held-out genes."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from cpu_fallback.backend import NumpyBackend
from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.numerics.logistic import fit_logistic, sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranges import expand, run_bounds
from gpu_starplast.queries.describe.voters import Voters

# A set is a candidate with this share of a gene's vote, in which unannotated neighbours count too.
LEAST_SHARE = 0.1
# A suggestion has this chance, and this many times the odds of a gene drawn at random.
LEAST_CHANCE, LEAST_ODDS_RATIO = 0.25, 3.0
# Two sets whose voters have this Jaccard index are one suggestion.
SAME_VOTERS = 0.5
SUGGESTIONS = 3
# Added to a set's size, so that one gene more or less hardly bears on the chance.
SIZE_DAMPING = 5
# The calibration needs this many right and wrong candidates, and as many right suggestions.
FEWEST_CASES = 10
# Standard deviations by which the held-out suggestions must beat guesses by the sets' sizes.
SKILL = 4.0


@dataclass(frozen=True, eq=False)
class Collection:
    """The sets of a standard or the classes of a label, as a CSR matrix with a row a gene."""

    names: Array
    sizes: Array
    offsets: Array
    sets: Array

    @staticmethod
    def of(names: Array, memberships: Pairs, genes: int) -> "Collection":
        """`memberships` are of a gene and a set, with each gene's sets ascending."""
        offsets = np.r_[0, np.cumsum(np.bincount(memberships.a, minlength=genes))]
        sizes = np.bincount(memberships.b, minlength=len(names))
        return Collection(names, sizes, offsets, memberships.b[stable_order(np, memberships.a)])

    @property
    def counts(self) -> Array:
        """The number of each gene's sets."""
        return np.diff(self.offsets)

    def sets_of(self, genes: Array) -> tuple[Array, Array]:
        """For each membership of these genes: the gene's place among them, and the set."""
        places, entries = expand(np, self.offsets[genes], self.counts[genes])
        return places, self.sets[entries]


@dataclass(frozen=True, eq=False)
class Votes:
    """An entry for each gene and set with enough votes, as if the gene had no annotation."""

    rows: Array  # the gene's place among those asked, ascending
    sets: Array
    voters: Array  # a bit for each place in the gene's row of voters
    is_member: Array
    base_rates: Array  # the share of the other annotated genes that are in the set
    features: Array  # a row an entry

    def __getitem__(self, chosen: Array) -> "Votes":
        return Votes(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @staticmethod
    def of(collection: Collection, genes: Array, voters: Voters) -> "Votes":
        width, count, counts = voters.genes.shape[1], len(collection.names), collection.counts
        cast = np.flatnonzero(voters.weights.ravel())
        places, sets = collection.sets_of(voters.genes.ravel()[cast])
        rows, slots = np.divmod(cast[places], width)
        keys, slots = np.divmod(np.sort((rows * count + sets) * width + slots), width)
        starts, cells = run_bounds(np, keys)[:-1], keys // count * width + slots
        totals, weights = voters.weights.sum(axis=1), voters.weights.ravel()[cells]
        # A neighbour that is in many sets says less of each.
        diluted = weights / np.sqrt(counts[voters.genes.ravel()[cells]])
        votes, diluted, bits = (np.add.reduceat(v, starts) for v in (weights, diluted, 1 << slots))
        rows, sets = np.divmod(keys[starts], count)
        places, own = collection.sets_of(genes)
        is_member = np.isin(keys[starts], places * count + own)
        sizes, shares = collection.sizes[sets] - is_member, votes / totals[rows]
        # A set of two would be no set without the gene.
        kept = np.flatnonzero((shares.round(9) >= LEAST_SHARE) & (sizes >= 2))
        # The size is not lessened for a member here. Among sets of one size, that would mark it.
        damped = collection.sizes[sets] + SIZE_DAMPING
        positives = shares, totals[rows], damped, np.bitwise_count(bits), diluted / votes
        logs = [np.log(each[kept], dtype=np.float64) for each in positives]
        return Votes(
            rows[kept],
            sets[kept],
            bits[kept],
            is_member[kept],
            sizes[kept] / np.count_nonzero(counts),
            np.column_stack([shares[kept], *logs]),
        )


class Suggested(NamedTuple):
    """Candidates by gene and falling chance. Each is, or is folded into, the one at `leaders`."""

    votes: Votes
    chances: Array
    leaders: Array  # -1 where it is left out

    @property
    def shown(self) -> Array:
        return np.flatnonzero(self.leaders == np.arange(len(self.leaders)))


@dataclass(frozen=True, eq=False)
class Suggester:
    """Without `coefficients` it suggests nothing, and `reason` says why."""

    collection: Collection
    find_voters: Callable[[Array], Voters]
    coefficients: Array | None = None
    reason: str = ""
    # Held-out genes, the suggestions for them, their mean chance, and the share that were right.
    test: tuple[int, int, float, float] = (0, 0, np.nan, np.nan)

    @staticmethod
    def of(
        collection: Collection, find_voters: Callable[[Array], Voters], held_out: Array
    ) -> "Suggester":
        """Calibrated by logistic regression on the votes for these annotated genes."""
        votes, untested = Votes.of(collection, held_out, find_voters(held_out)), (0, np.nan, np.nan)
        right = int(votes.is_member.sum())
        if min(right, len(votes.rows) - right) < FEWEST_CASES:
            reason = "too few of its genes are near each other to measure a chance"
            return Suggester(collection, find_voters, None, reason, (len(held_out), *untested))
        features = np.ascontiguousarray(votes.features.T)
        coefficients = fit_logistic(NumpyBackend(), features, votes.is_member, balanced=False)
        found = _folded(votes, coefficients)
        hits, rates = found.votes.is_member[found.shown], found.votes.base_rates[found.shown]
        by_chance = rates.sum() + SKILL * np.sqrt(rates @ (1 - rates))
        if hits.sum() < max(FEWEST_CASES, by_chance):
            reason = "neighbours do not predict it for held-out genes"
            return Suggester(collection, find_voters, None, reason, (len(held_out), *untested))
        test = (
            len(held_out),
            len(hits),
            float(found.chances[found.shown].mean()),
            float(hits.mean()),
        )
        return Suggester(collection, find_voters, coefficients, "", test)

    def suggest(self, genes: Array) -> tuple[Suggested, Voters]:
        assert self.coefficients is not None
        voters = self.find_voters(genes)
        return _folded(Votes.of(self.collection, genes, voters), self.coefficients), voters


def _folded(votes: Votes, coefficients: Array) -> Suggested:
    """Each gene's likeliest set leads those of much the same voters, then the likeliest left."""
    chances = sigmoid(np, coefficients[0] + votes.features @ coefficients[1:])
    rates = votes.base_rates
    stands_out = chances * (1 - rates) >= LEAST_ODDS_RATIO * rates * (1 - chances)
    kept = np.flatnonzero((chances >= LEAST_CHANCE) & stands_out)
    kept = kept[np.lexsort((-chances[kept].round(9), votes.rows[kept]))]
    votes, leaders = votes[kept], np.full(len(kept), -1)
    for _ in range(SUGGESTIONS):
        left = np.flatnonzero(leaders < 0)
        firsts = left[np.searchsorted(votes.rows[left], votes.rows[left])]
        own, leading = votes.voters[left], votes.voters[firsts]
        is_same = np.bitwise_count(own & leading) >= SAME_VOTERS * np.bitwise_count(own | leading)
        leaders[left[is_same]] = firsts[is_same]
    return Suggested(votes, chances[kept], leaders)
