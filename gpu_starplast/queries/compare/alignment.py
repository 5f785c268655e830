"""One numbering for the genes of two spaces."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.model.default_weights import has_default_terms
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.storage.contents import Contents
from gpu_starplast.storage.report import Report


@dataclass(frozen=True, eq=False)
class Compared:
    """One of the two spaces, and the model of it that is asked."""

    contents: Contents
    report: Report
    key: str  # of the ranking
    scorer: Scorer
    gaps: Callable[[int], pd.DataFrame]

    @property
    def ignores_seed(self) -> bool:
        return has_default_terms(self.scorer.model)


@dataclass(frozen=True, eq=False)
class Numbering:
    """Between one space's gene numbers and the joint ones."""

    joint: Array  # by the space's own number
    genes: int  # in both spaces together

    @lazy
    def own(self) -> Array:
        """By joint number, and -1 for a gene that the space lacks."""
        own = np.full(self.genes, -1, dtype=np.int32)
        own[self.joint] = np.arange(len(self.joint))
        return own

    def joint_keys(self, pairs: Pairs) -> Array:
        return Pairs(self.joint[pairs.a], self.joint[pairs.b]).ordered(np).keys()

    def has(self, pairs: Pairs) -> Array:
        return (self.own[pairs.a] >= 0) & (self.own[pairs.b] >= 0)

    def own_pairs(self, pairs: Pairs) -> Pairs:
        return Pairs(self.own[pairs.a], self.own[pairs.b]).ordered(np)


@dataclass(frozen=True, eq=False)
class Alignment:
    table: pd.DataFrame  # id, symbol, description: sorted by id, and as the new space has them
    old: Numbering
    new: Numbering
    renamed: int

    @staticmethod
    def of(old: Genes, new: Genes) -> "Alignment":
        """Genes are joined by id, or else where one's id is a name of the other."""
        found = pd.Index(new.table["id"]).get_indexer(old.table["id"])
        by_id = int((found >= 0).sum())
        left = np.flatnonzero(found < 0)
        _join(found, left, new.match(old.table["id"].iloc[left]))
        left = np.setdiff1d(np.arange(len(new)), found)
        _join(found, old.match(new.table["id"].iloc[left]), left)
        lost = np.flatnonzero(found < 0)
        if len(old) - len(lost) < 2:
            raise InputError(
                f"The spaces share no pair of genes: one has ids like {old.table['id'].iloc[0]}, "
                f"the other like {new.table['id'].iloc[0]}. If they are of one organism, build the "
                "new one with a names file that lists the old ids."
            )
        table = pd.concat([new.table, old.table.iloc[lost]], ignore_index=True)
        table = table[["id", "symbol", "description"]].sort_values("id", kind="stable")
        joint = np.argsort(table.index.to_numpy()).astype(np.int32)
        found[lost] = len(new) + np.arange(len(lost))
        return Alignment(
            table.reset_index(drop=True),
            Numbering(joint[found], len(joint)),
            Numbering(joint[: len(new)], len(joint)),
            len(old) - len(lost) - by_id,
        )

    @lazy
    def shared(self) -> Array:
        """The joint numbers of the genes that both spaces have."""
        return np.flatnonzero((self.old.own >= 0) & (self.new.own >= 0))


def _join(found: Array, olds: Array, news: Array) -> None:
    """Enter the proposed matches between genes that have no other match or proposal."""
    is_free = (olds >= 0) & (news >= 0) & (found[olds] < 0) & ~np.isin(news, found)
    olds, news = olds[is_free], news[is_free]
    is_single = (np.bincount(olds)[olds] == 1) & (np.bincount(news)[news] == 1)
    found[olds[is_single]] = news[is_single]
