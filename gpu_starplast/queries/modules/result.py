"""The modules of a space. Each part is worked out when it is first asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.errors import InputError
from gpu_starplast.model.model import Scorer
from gpu_starplast.queries.graphs import GeneGraph, short_names
from gpu_starplast.queries.known_sets import KnownSets
from gpu_starplast.queries.modules.cutting import CoarseGroups, Cut, coarse_groups, cut_groups
from gpu_starplast.queries.modules.tables import member_table, module_table
from gpu_starplast.queries.shortlist import best_first
from gpu_starplast.storage.contents import Contents

# Beyond these, modules are all of the largest size or all pairs.
RESOLUTIONS = 0.1, 10.0
# The columns that a graph's nodes take from the members' table.
NODE_COLUMNS = ["module", "firmness", "status", "known_set", "assembly"]


@dataclass(frozen=True, eq=False)
class Modules:
    """Groups of genes that are each other's closest partners. A gene is in at most one."""

    contents: Contents
    scorer: Scorer
    key: str  # of the scorer's ranking
    resolution: float
    known: KnownSets
    notes: list[str]
    asked: Array | None = None  # only the modules of these genes

    def __post_init__(self) -> None:
        low, high = RESOLUTIONS
        if not low <= self.resolution <= high:
            raise InputError(f"resolution must be from {low:g} to {high:g}, not {self.resolution}.")

    @cached_property
    def members(self) -> pd.DataFrame:
        """A row a member: the strongest module first, and in each its core first."""
        return self._rows.reset_index(drop=True)

    @cached_property
    def modules(self) -> pd.DataFrame:
        """A row a module, the strongest first."""
        return module_table(self.members)

    def of(self, genes: str | Iterable[str]) -> "Modules":
        """Only the modules of these genes. It is quick, as the others are not worked out.

        Parameters
        ----------
        genes
            Ids, symbols or aliases. An unknown name is an error.
        """
        asked = self.contents.genes.find_all([genes] if isinstance(genes, str) else genes)
        fields = self.contents, self.scorer, self.key, self.resolution, self.known, self.notes
        some = Modules(*fields, asked)
        vars(some)["_groups"] = self._groups
        return some

    def graph(self) -> GeneGraph:
        """The members, and all pairs within modules, for `export_graph`."""
        pairs, logits, rows = self._cut.pairs, self._cut.logits, self._rows.sort_index()
        order, asked = best_first(pairs, logits), np.arange(0) if self.asked is None else self.asked
        genes, columns = rows.index.to_numpy(), rows[NODE_COLUMNS]
        return ModuleGraph(
            self.contents,
            self.scorer,
            genes,
            asked,
            pairs[order],
            logits[order],
            self.key,
            columns=columns,
        )

    def __repr__(self) -> str:
        members, lines = self.members, list(self.notes)
        if self.asked is not None and len(alone := np.setdiff1d(self.asked, self._rows.index)):
            names = short_names(self.contents.genes)[alone]
            lines.append(f"In no module: {', '.join(names)}. A lower resolution gives wider ones.")
        elif members.empty:
            lines.append("No modules: no group of genes stands out from the rest.")
        if not members.empty:
            firsts = members.drop_duplicates("module")
            lines.append(
                f"Modules: {len(firsts):,}, with {len(members):,} of {len(self.contents.genes):,} "
                "genes. The strongest come first."
            )
            if self.known.collections:
                lines.append(
                    f"Like a known set: {(firsts['known_set'] != '').sum():,}. New members of "
                    f"those: {(members['status'] == 'new member').sum():,}."
                )
        return "\n".join([*lines, *self.known.credits(members["standard"].unique())])

    @cached_property
    def _groups(self) -> CoarseGroups:
        return coarse_groups(self.contents, self.scorer, self.key, self.resolution)

    @cached_property
    def _whole_groups(self) -> Cut:
        genes = np.arange(len(self.contents.genes)) if self.asked is None else self.asked
        return cut_groups(self.scorer, self._groups, genes)

    @cached_property
    def _rows(self) -> pd.DataFrame:
        """An assembly is named from all its modules, so those not asked for are dropped last."""
        rows = member_table(self.contents, self.scorer, self._whole_groups, self.known)
        return rows[self._cut.module_of[rows.index] >= 0]

    @cached_property
    def _cut(self) -> Cut:
        cut = self._whole_groups
        return cut if self.asked is None else cut.around(self.asked)


@dataclass(frozen=True, eq=False, kw_only=True)
class ModuleGraph(GeneGraph):
    columns: pd.DataFrame  # a row for each of `genes`

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """With each gene's module. A label of the dataset gives way to a column of that name."""
        nodes = super().nodes
        for name in nodes:
            free = name
            while free.casefold() in self.columns or (free != name and free in nodes):
                free += "_label"
            nodes = nodes.rename(columns={name: free})
        return pd.concat([nodes, self.columns.reset_index(drop=True)], axis=1)
