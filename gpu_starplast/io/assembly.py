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
from gpu_starplast.io.gathering import Gathered, TableFile
from gpu_starplast.io.layers import make_layer, without_copies
from gpu_starplast.io.manifest import PROVENANCE, Entry, Manifest, free_name
from gpu_starplast.io.sources import GeneRows, NothingMatches, Source, examples
from gpu_starplast.names import suggest

_FIRST_COLUMNS = 16  # nearly every gene has a value in one of these, and needs no further look


def assemble(manifest: Manifest, read: Gathered, pool: Executor, backend: str | Backend) -> Dataset:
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
        if "correlate" in entry:
            built.add_correlation(name, entry, backend)
    return built.finish(read.checksums())


class _Assembly:
    """A dataset being put together."""

    def __init__(self, manifest: Manifest, genes: Genes, notes: list[str]) -> None:
        self.manifest, self.genes, self.notes = manifest, genes, notes
        self.layers: dict[str, Layer] = {}
        self.experiments: dict[str, Experiment] = {}
        self.tables: list[GeneRows] = []
        self.columns: set[str] = set()
        self.taken = {*manifest.layers, *manifest.experiments}
        # What each entry became: a file's channels or sheets, or the original that it copies.
        self.meanings: dict[str, list[str]] = defaultdict(list)

    def add_layers(
        self, name: str, entry: Entry, jobs: Sequence[tuple[Any, Callable[[], Layer]]]
    ) -> None:
        for source, layer in self._surviving(jobs):
            about = _provenance(entry)
            # A kind given to a whole file does not free its text mining.
            if len(jobs) > 1 and layer.kind == "literature":
                about.pop("kind", None)
            own = self._name(name, source.part if len(jobs) > 1 else "")
            self.layers[own] = replace(layer, name=own, **about)

    def add_table(self, file: TableFile, pool: Executor) -> None:
        jobs = [(sheet, partial(align, sheet, self.genes, pool)) for sheet in file.sheets]
        for _, rows in self._surviving(jobs):
            if file.declared and not (rows.columns or rows.labels):
                self.notes.append(f"{rows.origin} names genes but has no measurement or label.")
            elif file.declared and not (rows.columns or rows.group):
                self.notes.append(f"{rows.origin} adds labels only, as no column is numeric.")
            if original := self._holder_of(rows):
                self.notes.append(f"{rows.origin} repeats {original.origin}, and is left out.")
                holders = self._experiments_of(original)
                for name in (file.name, *file.listing):
                    self.meanings[name] += holders
                continue
            self._add_experiments(file, rows, rows.part if len(jobs) > 1 else "")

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
        homes: dict[str, str] = {}
        for name, entry in file.listing.items():
            for column in entry["columns"]:
                if column not in final:
                    raise InputError(f"Experiment {name}: {column!r} is not a column of data.")
                if homes.setdefault(column, name) != name:
                    raise InputError(f"Column {column!r} is in both {homes[column]} and {name}.")
            columns = tuple(dict.fromkeys(final[column] for column in entry["columns"]))
            self.experiments[self._name(name, "")] = Experiment(name, columns, **_provenance(entry))
        rest = [column for column in rows.columns if column not in homes]
        if file.declared and not rest:
            rest = [column for column in rows.labels if column not in homes]
        if rest or file.declared:
            name = self._name(file.name, part) if file.declared else self._fresh(file.name)
            about = _provenance(file.entry)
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

    def _holder_of(self, rows: GeneRows) -> GeneRows | None:
        """An earlier table with the very same columns."""
        for other in self.tables:
            alike = rows.columns and other.values.shape == rows.values.shape
            if alike and np.array_equal(other.values[:], rows.values[:], equal_nan=True):
                return other
        return None

    def _experiments_of(self, rows: GeneRows) -> list[str]:
        columns = set(rows.columns)
        return [name for name, each in self.experiments.items() if columns & set(each.columns)]

    def add_correlation(self, name: str, entry: Entry, backend: str | Backend) -> None:
        from gpu_starplast.io.correlation import correlation_layer

        sources = self._meant([entry["correlate"]], f"Layer {name} correlates")
        wanted = {c for s in sources if s in self.experiments for c in self.experiments[s].columns}
        blocks = [
            rows.values[:][[c in wanted for c in rows.columns]]
            for rows in self.tables
            if rows.columns
        ]
        profiles = np.concatenate([np.empty((0, len(self.genes))), *blocks]).T
        layer = correlation_layer(name, profiles, entry, backend, self.notes)
        about = _provenance(entry)
        about["built_from"] += sources
        self.layers[self._name(name, "")] = replace(layer, **about)

    def _surviving(self, jobs: Sequence[tuple[Source, Callable[[], Any]]]) -> list[tuple[Any, Any]]:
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

    def _name(self, entry: str, part: str) -> str:
        name = self._fresh(f"{entry}_{part}") if part else entry
        self.meanings[entry].append(name)
        return name

    def _fresh(self, wanted: str) -> str:
        self.taken.add(name := free_name(wanted, self.taken))
        return name

    def _meant(self, names: Sequence[str], who: str) -> tuple[str, ...]:
        known = {name: [name] for name in (*self.layers, *self.experiments)} | self.meanings
        for name in names:
            if name not in known:
                raise InputError(
                    f"{who} {name!r}, which is no layer or experiment. {suggest(name, known)}"
                )
        return tuple(dict.fromkeys(each for name in names for each in known[name]))

    def finish(self, checksums: dict[str, str]) -> Dataset:
        self.layers, originals = without_copies(self.layers, self.notes)
        for name, meant in self.meanings.items():
            self.meanings[name] = [originals.get(each, each) for each in meant]
        self.meanings |= {copy: [original] for copy, original in originals.items()}
        for sources in (self.layers, self.experiments):
            for name, source in sources.items():
                if source.built_from:
                    origins = self._meant(source.built_from, f"{name} is built from")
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
            checksums,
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


def _provenance(entry: Entry) -> Entry:
    about = {key: entry[key] for key in PROVENANCE if key in entry}
    return about | {"built_from": tuple(entry.get("built_from", ()))}
