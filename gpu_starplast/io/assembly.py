"""From what was read to a checked dataset."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text
from gpu_starplast.dataset.dataset import Dataset, Experiment, Layer
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.columns import align, group_codes
from gpu_starplast.io.entries import LayerEntry, provenance
from gpu_starplast.io.formats.base.parsed import GeneRows, NothingMatches, ParsedInput, examples
from gpu_starplast.io.gathering import ParsedFiles, TableFile
from gpu_starplast.io.layers import make_layer, without_duplicates
from gpu_starplast.io.manifest import Manifest, free_name
from gpu_starplast.io.standards import make_standard
from gpu_starplast.names import suggest

# Nearly every gene has a value in one of this many columns, so few need the rest searched.
_FIRST_COLUMNS = 16


def assemble(
    manifest: Manifest, read: ParsedFiles, pool: Executor, backend: str | Backend
) -> Dataset:
    """Number the genes of every source, and check that provenance names only what exists."""
    genes = read.genes
    making = {
        name: [(each, pool.submit(make_layer, name, each, genes).result) for each in sources]
        for name, sources in read.layers.items()
    }
    built = _Assembly(manifest, genes, list(read.notes))
    for table in read.tables:
        built.add_table(table, pool)
    for name, entry in manifest.layers.items():
        if name in making:
            built.add_layers(name, entry, making[name])
    for name, entry in manifest.layers.items():
        if entry.correlate is not None:
            built.add_correlation(name, entry, backend)
    standards = {
        name: make_standard(name, entry, genes, built.notes, read.cache)
        for name, entry in sorted(manifest.standards.items())
    }
    return replace(built.finish(), checksums=read.cache.checksums(), standards=standards)


class _Assembly:
    """A dataset being put together."""

    def __init__(self, manifest: Manifest, genes: Genes, notes: list[str]) -> None:
        self.manifest, self.genes, self.notes = manifest, genes, notes
        self.layers: dict[str, Layer] = {}
        self.experiments: dict[str, Experiment] = {}
        self.tables: list[GeneRows] = []
        self.columns: set[str] = set()
        self.taken = set(manifest.entries())
        # The final names of each entry: its channels or sheets, or the original that it duplicates.
        self.renamed: dict[str, list[str]] = defaultdict(list)

    def add_layers(
        self, name: str, entry: LayerEntry, jobs: Sequence[tuple[Any, Callable[[], Layer]]]
    ) -> None:
        for source, layer in self._matching_parts(jobs):
            about = provenance(entry)
            # Text mining and predictions are no evidence, whatever kind is given to the whole file.
            if len(jobs) > 1 and layer.kind in ("literature", "derived"):
                about.pop("kind", None)
            own = self._register(name, source.part if len(jobs) > 1 else "")
            self.layers[own] = replace(layer, name=own, **about)

    def add_table(self, file: TableFile, pool: Executor) -> None:
        jobs = [(sheet, partial(align, sheet, self.genes, pool)) for sheet in file.sheets]
        for _, rows in self._matching_parts(jobs):
            part = rows.part if len(jobs) > 1 else ""
            if rows.only_names:
                self.tables.append(rows)  # for its descriptions
            elif original := self._duplicate_of(rows):
                self._add_duplicate(file, rows, original, part)
            else:
                if file.declared and not (rows.columns or rows.labels):
                    self.notes.append(f"{rows.origin} names genes but has no measurement or label.")
                elif file.declared and not (rows.columns or rows.group):
                    self.notes.append(f"{rows.origin} adds labels only, as no column is numeric.")
                self._add_experiments(file, rows, part)

    def _add_duplicate(
        self, file: TableFile, rows: GeneRows, original: GeneRows, part: str
    ) -> None:
        """Let a table's name stand for the one whose numbers it repeats. Its new labels stay."""
        for name in (file.name, *file.listing):
            self.renamed[name] += self._experiments_of(original)
        old = original.labels
        labels = {n: c for n, c in rows.labels.items() if n not in old or not c.equals(old[n])}
        outcome = "only its labels are kept" if labels else "is left out"
        self.notes.append(f"{rows.origin} repeats the numbers of {original.origin}, and {outcome}.")
        group = rows.group if rows.group in labels else ""
        rows = replace(rows, columns=[], values=rows.values[:0], labels=labels, group=group)
        if labels:
            listing = {
                name: replace(entry, columns=columns)
                for name, entry in file.listing.items()
                if (columns := tuple(each for each in entry.columns or () if each in labels))
            }
            self._add_experiments(replace(file, listing=listing), rows, part)
        else:
            self.tables.append(rows)  # for its descriptions

    def _add_experiments(self, file: TableFile, rows: GeneRows, part: str) -> None:
        present = [*rows.columns, *rows.labels]
        prefix = "_".join(filter(None, (file.name, part)))
        clashes = [column for column in present if column in self.columns]
        taken = {*self.columns, *present}
        final = {c: c for c in present} | {c: free_name(f"{prefix}_{c}", taken) for c in clashes}
        if clashes:
            self.notes.append(
                f"{rows.origin}: columns renamed, as another table has their names: "
                f"{len(clashes):,}, such as {final[clashes[0]]}."
            )
        owners: dict[str, str] = {}
        for name, entry in file.listing.items():
            for column in entry.columns or ():
                if column not in final:
                    raise InputError(f"Experiment {name}: {column!r} is not a column of data.")
                if owners.setdefault(column, name) != name:
                    raise InputError(f"Column {column!r} is in both {owners[column]} and {name}.")
            columns = tuple(dict.fromkeys(final[column] for column in entry.columns or ()))
            self.experiments[self._register(name, "")] = Experiment(
                name, columns, **provenance(entry)
            )
        rest = [column for column in rows.columns if column not in owners]
        if file.declared and not rest:
            rest = [column for column in rows.labels if column not in owners]
        if rest or file.declared:
            name = (
                self._register(file.name, part) if file.declared else self._unused_name(file.name)
            )
            about = provenance(file.entry)
            self.experiments[name] = Experiment(name, tuple(final[c] for c in rest), **about)
        self.columns |= set(final.values())
        self.tables.append(
            replace(
                rows,
                columns=[final[column] for column in rows.columns],
                labels={final[name]: column for name, column in rows.labels.items()},
                group=final.get(rows.group, ""),
            )
        )

    def _duplicate_of(self, rows: GeneRows) -> GeneRows | None:
        """An earlier table with the very same columns."""
        for other in self.tables:
            alike = rows.columns and other.values.shape == rows.values.shape
            # The first column alone tells nearly all tables apart.
            if alike and all(
                np.array_equal(other.values[:end], rows.values[:end], equal_nan=True)
                for end in (1, None)
            ):
                return other
        return None

    def _experiments_of(self, rows: GeneRows) -> list[str]:
        columns = set(rows.columns)
        return [name for name, each in self.experiments.items() if columns & set(each.columns)]

    def add_correlation(self, name: str, entry: LayerEntry, backend: str | Backend) -> None:
        from gpu_starplast.io.correlation import correlation_layer  # loads the backends

        sources = self._resolve([str(entry.correlate)], f"Layer {name} correlates")
        wanted = {c for s in sources if s in self.experiments for c in self.experiments[s].columns}
        blocks = [
            rows.values[:][[c in wanted for c in rows.columns]]
            for rows in self.tables
            if rows.columns
        ]
        profiles = np.concatenate([np.empty((0, len(self.genes))), *blocks]).T
        layer = correlation_layer(name, profiles, entry, backend, self.notes)
        about = provenance(entry)
        about["built_from"] += sources
        self.layers[self._register(name, "")] = replace(layer, **about)

    def _matching_parts(
        self, jobs: Sequence[tuple[ParsedInput, Callable[[], Any]]]
    ) -> list[tuple[Any, Any]]:
        """The parts of a file that name genes. It is an error only if none does."""
        results, failures = [], []
        for source, result in jobs:
            try:
                results.append((source, result()))
                self.notes += source.notes
            except NothingMatches as error:
                failures.append(error)
        if not results:
            raise failures[0]
        self.notes += [f"Left out: {error}" for error in failures]
        return results

    def _register(self, entry: str, part: str) -> str:
        name = self._unused_name(f"{entry}_{part}") if part else entry
        self.renamed[entry].append(name)
        return name

    def _unused_name(self, wanted: str) -> str:
        self.taken.add(name := free_name(wanted, self.taken))
        return name

    def _resolve(self, names: Sequence[str], who: str) -> tuple[str, ...]:
        known = {name: [name] for name in (*self.layers, *self.experiments)} | self.renamed
        for name in names:
            if name not in known:
                raise InputError(
                    f"{who} {name!r}, which is no layer or experiment. {suggest(name, known)}"
                )
        return tuple(dict.fromkeys(each for name in names for each in known[name]))

    def finish(self) -> Dataset:
        self.layers, originals = without_duplicates(self.layers, self.notes)
        for name, meant in self.renamed.items():
            self.renamed[name] = [originals.get(each, each) for each in meant]
        self.renamed |= {copy: [original] for copy, original in originals.items()}
        for sources in (self.layers, self.experiments):
            for name, source in sources.items():
                if source.built_from:
                    origins = self._resolve(source.built_from, f"{name} is built from")
                    built_from = tuple(each for each in origins if each != name)
                    sources[name] = replace(source, built_from=built_from)  # type: ignore[assignment]
        count = len(self.genes)
        blocks = [rows.values[:] for rows in self.tables if rows.columns] or [np.empty((0, count))]
        limits.COLUMNS.check(columns := sum(map(len, blocks)), "The dataset")
        limits.VALUES.check(columns * count, "The dataset")
        values = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
        self._note_genes_without_data(values)
        names = [column for rows in self.tables for column in rows.columns]
        labels = {name: column for rows in self.tables for name, column in rows.labels.items()}
        return Dataset(
            self.manifest.name,
            self._described_genes(),
            dict(sorted(self.layers.items())),
            self.experiments,
            pd.DataFrame(values.T, columns=names, copy=False),
            pa.table(labels).to_pandas() if labels else pd.DataFrame(index=pd.RangeIndex(count)),
            tuple(dict.fromkeys(self.notes)),
        )

    def _described_genes(self) -> Genes:
        """The genes with descriptions and groups, each from the first table that has them."""
        count = len(self.genes)
        descriptions = (rows.descriptions for rows in self.tables if rows.descriptions is not None)
        groups = (rows.labels[rows.group] for rows in self.tables if rows.group)
        table = self.genes.table.assign(
            description=next(descriptions, pa.nulls(count, pa.large_string()))
            .fill_null("")
            .to_pandas(),
            group=group_codes(next(groups, None), count),
        )
        return Genes(table, self.genes.aliases)

    def _note_genes_without_data(self, values: np.ndarray) -> None:
        bare = np.isnan(values[:_FIRST_COLUMNS]).all(axis=0)
        bare[bare] = np.isnan(values[:, bare]).all(axis=0)
        for layer in self.layers.values():
            if bare.any():
                bare[layer.a] = bare[layer.b] = False
        if bare.any():
            ids = examples(as_text(self.genes.table["id"]).filter(bare))
            self.notes.append(f"Genes with no edge and no measurement: {bare.sum():,} ({ids}).")
