"""The functions that neighbours suggest for genes: sets of the standards, and classes of labels."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.evidence import guard
from gpu_starplast.evidence.association import layers_restating
from gpu_starplast.numerics.lazy import lazy
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.numerics.sparse import row_numbers
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.queries.describe.voters import LdaVoters, RankedVoters
from gpu_starplast.queries.describe.voting import Collection, Suggester
from gpu_starplast.queries.graphs import short_names
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

# Annotated genes on which a chance is measured. With an LDA they are at most a third of all.
HELD_OUT, LDA_HELD_OUT = 1000, 500
# A label with more classes than this, or with smaller ones on average, holds names.
MAX_CLASSES, LEAST_MEAN_SIZE = 300, 4
# A column that most labelled genes have, and unlabelled ones under this share as often, may be
# what the label was read from.
UNLABELLED_REACH = 0.1
# Neighbours and folded sets named in a row, and genes voted on at a time.
NAMED, BATCH = 3, 2**13
COLUMNS = {
    "gene": int,
    "source": str,
    "set": str,
    "chance": float,
    "known": bool,
    "size": int,
    "votes": int,
    "neighbours": str,
    "also": str,
}


@dataclass(frozen=True, eq=False)
class Functions:
    """Each standard and label is calibrated when it is first needed."""

    contents: Contents
    _suggesters: dict[tuple[str, bool], Suggester] = field(default_factory=dict, init=False)

    def suggestions(self, genes: Array) -> pd.DataFrame:
        """See `Space.suggestions`. `genes` are distinct."""
        found = [pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)]
        for (name, is_label), suggester in self.suggesters(genes).items():
            asked = genes[suggester.collection.counts[genes] == 0] if is_label else genes
            if suggester.coefficients is not None:
                found += [self._rows(name, suggester, asked[p]) for p in spans(len(asked), BATCH)]
        table = pd.concat(found, ignore_index=True)
        places = pd.Index(genes).get_indexer(table["gene"])
        table = table.iloc[np.lexsort((-table["chance"].round(9), places))].reset_index(drop=True)
        named = self.contents.genes.table.iloc[table["gene"]].reset_index(drop=True)
        return table.assign(gene=named["id"], symbol=named["symbol"], product=named["description"])

    def tests(self, genes: Array) -> pd.DataFrame:
        """How the suggestions fared on held-out genes, for each source that these genes ask."""
        rows = [
            (name, *each.test, each.reason) for (name, _), each in self.suggesters(genes).items()
        ]
        columns = ["source", "held_out_genes", "suggestions", "mean_chance", "right", "note"]
        return pd.DataFrame(rows, columns=columns)

    def suggesters(self, genes: Array) -> dict[tuple[str, bool], Suggester]:
        """By name and whether it is a label: the standards, and the labels that any gene lacks."""
        wanted = [(name, False) for name in self.contents.standards]
        wanted += [
            (name, True) for name, (codes, _) in self._labels.items() if (codes[genes] < 0).any()
        ]
        new, backend = (
            [key for key in wanted if key not in self._suggesters],
            self.contents.evidence.backend,
        )
        with backend.running():
            self._suggesters.update(zip(new, backend.map(self._calibrated, new), strict=True))
        return {key: self._suggesters[key] for key in wanted}

    @lazy
    def standards(self) -> dict[str, Collection]:
        return {
            name: Collection.of(
                np.array(sets.names, dtype=object),
                Pairs(sets.members, row_numbers(np, sets.offsets)),
                len(self.contents.genes),
            )
            for name, sets in self.contents.standards.items()
        }

    @lazy
    def _labels(self) -> dict[str, tuple[Array, Array]]:
        """Each gene's class or -1, and the classes. A gene that lacks a computed label has none."""
        contents, found = self.contents, {}
        sources = [s for s in contents.sources.values() if s.built_from or s.kind == "derived"]
        for name in contents.labels.columns.difference(
            [c for s in sources for c in s.columns], False
        ):
            codes, classes = pd.factorize(contents.labels[name])
            if 2 <= len(classes) <= min(MAX_CLASSES, (codes >= 0).sum() / LEAST_MEAN_SIZE):
                found[name] = codes, classes.to_numpy(object)
        return found

    def _calibrated(self, key: tuple[str, bool]) -> Suggester:
        name, is_label = key
        if is_label:
            codes, classes = self._labels[name]
            genes = np.flatnonzero(codes >= 0)
            collection = Collection.of(classes, Pairs(genes, codes[genes]), len(codes))
        else:
            collection = self.standards[name]
        annotated, stream = np.flatnonzero(collection.counts), Stream.fixed(np, "held-out genes")
        readable = self._readable_for(name, codes) if is_label else None
        if readable is None:
            held_out = annotated[stream.sample(len(annotated), HELD_OUT)]
            return Suggester.of(collection, self._ranked, held_out)
        groups = self._ranked.groups
        held_out = annotated[stream.hashes(groups[annotated].astype(np.int64), 16) % 3 == 0]
        held_out = held_out[stream.sample(len(held_out), LDA_HELD_OUT)]
        if not readable.any():
            reason = "the ranking has read it, and no other measurement is left; use annotate"
            return Suggester(collection, self._ranked, reason=reason)
        is_held_out = np.isin(groups, groups[held_out])
        voters = LdaVoters.of(self.contents, readable, codes, is_held_out)
        return Suggester.of(collection, voters, held_out)

    def _readable_for(self, label: str, codes: Array) -> Array | None:
        """Marks the columns that do not give the label away. None if nothing in the space does."""
        evidence, data = self.contents.evidence, self._dataset
        homes = [name for name, each in data.experiments.items() if label in each.columns]
        permitted = evidence.without(each for home in homes for each in guard.closure(data, home))
        labelled, table = int((codes >= 0).sum()), evidence.table
        filled = table.measured[codes >= 0].sum(axis=0, dtype=np.int32)
        shares = filled / labelled, (table.counts - filled) / max(len(codes) - labelled, 1)
        readable = permitted.readable & (
            (shares[0] < 0.5) | (shares[1] >= UNLABELLED_REACH * shares[0])
        )
        has_leak = (
            not readable.all()
            or permitted.layers != evidence.layers
            or label in evidence.labels
            or label in evidence.layers
            or layers_restating(data, label)
        )
        return readable if has_leak else None

    @lazy
    def _dataset(self) -> Dataset:
        return self.contents.to_dataset(with_values=False)

    @lazy
    def _ranked(self) -> RankedVoters:
        groups = self.contents.genes.table["group"].to_numpy()
        return RankedVoters(self.contents.rankings[ALL_LAYERS], groups)

    @lazy
    def _names(self) -> Array:
        return short_names(self.contents.genes)

    def _rows(self, source: str, suggester: Suggester, genes: Array) -> pd.DataFrame:
        found, voters = suggester.suggest(genes)
        votes, shown, names = found.votes[found.shown], found.shown, suggester.collection.names
        has_voted = (votes.voters[:, None] >> np.arange(voters.genes.shape[1]) & 1).astype(bool)
        nearest = zip(self._names[voters.genes[votes.rows]], has_voted, strict=True)
        folded: dict[int, list[str]] = {leader: [] for leader in [-1, *shown.tolist()]}
        for leader, name in zip(found.leaders.tolist(), names[found.votes.sets], strict=True):
            folded[leader].append(name)
        return pd.DataFrame(
            {
                "gene": genes[votes.rows],
                "source": source,
                "set": names[votes.sets],
                "chance": found.chances[shown],
                "known": votes.is_member,
                "size": suggester.collection.sizes[votes.sets],
                "votes": has_voted.sum(axis=1),
                "neighbours": [", ".join(row[marks][:NAMED]) for row, marks in nearest],
                "also": ["; ".join(folded[leader][1 : NAMED + 1]) for leader in shown.tolist()],
            }
        ).astype(COLUMNS)
