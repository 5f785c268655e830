"""Holding out whole curated sets, and the pairs to learn and to test on."""

from dataclasses import dataclass

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evaluation.memberships import LARGEST_SET, Memberships
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.sparse import row_numbers
from gpu_starplast.numerics.streams import Stream

FOLDS = 3
# Each membership gives this many pairs, so a set counts by its genes and not by their square.
PAIRS_PER_MEMBER = 6
MOST_PAIRS, MOST_SAMPLED, NON_PAIRS = 200_000, 3000, 12_000
# Below these, a fold's figures and weights are mostly noise.
MIN_GROUPS, MIN_PAIRS = 9, 10
# The genes of a fold among which every pair is scored, to measure the chance.
MOST_SCORED = 800


@dataclass(frozen=True, eq=False)
class SetFolds:
    """Each gene stays with its largest set, and those groups are dealt into folds. Host code."""

    memberships: Memberships
    genes: Array  # of the sets, ascending
    groups: Array  # by gene, in random order; -1 outside the sets
    folds: Array  # by gene
    pairs: Pairs  # that share a set, sorted
    counts: Array  # how often each was drawn
    stream: Stream

    @staticmethod
    def of(memberships: Memberships, stream: Stream) -> "SetFolds":
        offsets, members, _ = memberships.small
        owners, largest = row_numbers(np, offsets), np.full(memberships.genes, -1)
        np.maximum.at(largest, members, owners)
        genes = np.flatnonzero(largest >= 0).astype(np.int32)
        distinct, numbers = np.unique(largest[genes], return_inverse=True)
        groups, folds = np.full((2, memberships.genes), -1)
        groups[genes] = stream.named("groups").permutation(len(distinct))[numbers]
        # By size, so that the folds get large and small groups alike.
        folds[genes] = (
            np.argsort(np.argsort(np.bincount(groups[genes]), kind="stable"))[groups[genes]] % FOLDS
        )

        entries = np.repeat(np.arange(len(members)), PAIRS_PER_MEMBER)
        entries = entries[stream.named("members").sample(len(entries), MOST_PAIRS)]
        first, size = offsets[owners[entries]], np.diff(offsets)[owners[entries]]
        others = (
            first
            + (entries - first + 1 + stream.named("others").integers(len(entries), size - 1)) % size
        )
        keys, counts = np.unique(
            Pairs(members[entries], members[others]).ordered(np).keys(), return_counts=True
        )
        return SetFolds(memberships, genes, groups, folds, Pairs.from_keys(keys), counts, stream)

    def fold_of(self, pairs: Pairs) -> Array:
        """Each pair's fold, or -1 where its genes are in different folds."""
        return np.where(self.folds[pairs.a] == self.folds[pairs.b], self.folds[pairs.a], -1)

    def sample(self) -> tuple[Pairs, Array]:
        """Pairs within the folds, and marks for those that share a set. The others share none."""
        within = np.repeat(
            np.arange(len(self.pairs)), self.counts * (self.fold_of(self.pairs) >= 0)
        )
        sharing = self.pairs[
            np.unique(within[self.stream.named("sharing").sample(len(within), MOST_SAMPLED)])
        ]
        ends = self.stream.named("apart").integers(2 * FOLDS * NON_PAIRS, len(self.genes))
        drawn = Pairs.from_keys(
            np.unique(Pairs(*self.genes[ends].reshape(2, -1)).ordered(np).keys())
        )
        drawn = drawn[self.fold_of(drawn) >= 0]
        pairs = Pairs.join(np, [sharing, drawn[self.memberships.judge(drawn)[1]]])
        return pairs, np.arange(len(pairs)) < len(sharing)

    def shortfall(self, pairs: Pairs, is_sharing: Array) -> str:
        """Why the sample is too small to teach from, or nothing."""
        groups = self.groups.max() + 1
        fewest = np.bincount(2 * self.fold_of(pairs) + is_sharing, minlength=2 * FOLDS).min()
        if groups >= MIN_GROUPS and fewest >= MIN_PAIRS:
            return ""
        return (
            f"it has {groups:,} separate sets of up to {LARGEST_SET} genes, with "
            f"{len(self.genes):,} genes, and needs {MIN_GROUPS} sets and about "
            f"{2 * FOLDS * MIN_PAIRS} pairs"
        )

    def scored_genes(self, fold: int) -> Array:
        """Whole groups of the fold, ascending."""
        genes = self.genes[self.folds[self.genes] == fold]
        return np.sort(genes[np.argsort(self.groups[genes], kind="stable")[:MOST_SCORED]])

    def base_rate(self) -> float:
        """The share of the judged pairs of the standard's genes that share a set."""
        genes = self.genes[self.stream.named("rate").sample(len(self.genes), 2 * MOST_SCORED)]
        sharing, apart = (
            int(np.count_nonzero(marks)) for marks in self.memberships.judge_all(genes)
        )
        sharing = max(sharing - len(genes), 1)
        return sharing / (sharing + apart)
