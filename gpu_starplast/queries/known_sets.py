"""The gene sets that a list or a module is compared with, from several collections at once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.numerics.ranges import expand


@dataclass(frozen=True, eq=False)
class KnownSets:
    """Sets are numbered through all collections. Each membership is a set and a gene."""

    collections: list[GeneSets]
    collection_of: Array  # by set
    sizes: Array
    sets: Array  # by membership, ascending
    genes: Array

    @staticmethod
    def of(collections: Iterable[GeneSets]) -> "KnownSets":
        listed = list(collections)
        sizes = np.concatenate([np.arange(0), *(each.sizes for each in listed)])
        genes = np.concatenate([np.arange(0), *(each.members for each in listed)])
        collection_of = np.repeat(np.arange(len(listed)), [len(each) for each in listed])
        return KnownSets(
            listed, collection_of, sizes, np.repeat(np.arange(len(sizes)), sizes), genes
        )

    def among(self, is_kept: Array) -> "KnownSets":
        """The same sets, with only the genes that are marked."""
        sets, genes = self.sets[is_kept[self.genes]], self.genes[is_kept[self.genes]]
        sizes = np.bincount(sets, minlength=len(self.sizes))
        return replace(self, sizes=sizes, sets=sets, genes=genes)

    def members_of(self, sets: Array) -> tuple[Array, Array]:
        """For each membership of these sets, the place of its set in `sets`, and its gene."""
        places, memberships = expand(np, np.searchsorted(self.sets, sets), self.sizes[sets])
        return places, self.genes[memberships]

    def names(self, sets: Array) -> tuple[pd.Series, pd.Series]:
        """The name of each set's collection, and its own. Both are empty for -1."""
        collections = np.array([*(c.name for c in self.collections), ""], dtype=object)
        names = np.array([*(name for c in self.collections for name in c.names), ""], dtype=object)
        owners = np.r_[self.collection_of, -1][sets]
        return pd.Series(collections[owners], dtype=str), pd.Series(names[sets], dtype=str)

    def credits(self, shown: Iterable[str]) -> list[str]:
        """Lines that say where these collections came from."""
        wanted, names = set(shown), dict[str, list[str]]()
        for each in self.collections:
            if each.source and each.name in wanted:
                names.setdefault(each.source, []).append(each.name)
        return [f"{', '.join(some)}: {source}" for source, some in names.items()]


def given_sets(sets: Any, genes: Genes, notes: list[str]) -> GeneSets:
    """A user's file, frame or dict of sets. `notes` receives what was left out."""
    # The readers are slow to import, and most questions use the sets of the space.
    from gpu_starplast.io.standards import read_gene_sets

    return read_gene_sets(sets, genes, notes)
