"""Choosing the reader for a manifest's entry."""

import hashlib
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from gpu_starplast.dataset.cells import distinct
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io import objects
from gpu_starplast.io.edge_lists import read_edge_list
from gpu_starplast.io.files import File, format_suffix, reading
from gpu_starplast.io.formats import gene_sets, interactions, sif, starplast, string
from gpu_starplast.io.gene_rows import read_gene_rows
from gpu_starplast.io.manifest import Entry
from gpu_starplast.io.sources import GeneRows, Known, Source
from gpu_starplast.io.table import Table
from gpu_starplast.io.tables import read_tables

_BY_SUFFIX = {".sif": "sif", ".gmt": "gmt", ".npz": "starplast"}
_BY_CONTENT = {
    "string": string.is_string,
    "biogrid": interactions.is_biogrid,
    "mitab": interactions.is_mitab,
    "orthofinder": gene_sets.is_orthofinder,
}
S = TypeVar("S", bound=Source)


class Shelf:
    """The files of one load. Each is read once, on the pool's threads, ahead of its use."""

    def __init__(self, entries: list[Entry], pool: Executor) -> None:
        files = [entry for entry in entries if isinstance(entry.get("data"), Path)]
        tabular = (entry for entry in files if own_format(entry) not in _BY_SUFFIX.values())
        keys = dict.fromkeys((entry["data"], entry.get("sheet")) for entry in tabular)
        self._tables = {key: pool.submit(read_tables, *key) for key in keys}
        # Checksums come last, as nothing waits for them until the dataset is whole.
        paths = dict.fromkeys(entry["data"] for entry in files)
        self._digests = {path: pool.submit(_digest, path) for path in paths}

    def tables(self, name: str, entry: Entry) -> list[Table]:
        """An entry's tables, each with notes of its own."""
        data = entry["data"]
        if not isinstance(data, Path):
            return [objects.as_table(data, name)]
        if (found := own_format(entry)) in _BY_SUFFIX.values():
            raise InputError(f"{data.name} holds edges ({found}). Give it with --edges.")
        tables = self._tables[data, entry.get("sheet")].result()
        return [replace(table, notes=list(table.notes)) for table in tables]

    def checksums(self) -> dict[str, str]:
        """Each file's SHA-256 by its name, with its folder's where two share a name."""
        names = [path.name for path in self._digests]
        return {
            path.name
            if names.count(path.name) == 1
            else f"{path.parent.name}/{path.name}": digest.result()
            for path, digest in self._digests.items()
        }


def _digest(path: Path) -> str:
    with reading(path), File(path).raw() as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def own_format(entry: Entry) -> str | None:
    """The format that an entry states or its file's suffix shows."""
    data = entry["data"]
    return entry.get(
        "format", _BY_SUFFIX.get(format_suffix(data)) if isinstance(data, Path) else None
    )


def table_format(table: Table) -> str | None:
    """The database whose columns a table has, if any."""
    return next((name for name, fits in _BY_CONTENT.items() if fits(table)), None)


def read_layer(shelf: Shelf, name: str, entry: Entry, known: Known) -> list[Source]:
    """The edge lists of a layer's entry; for orthogroups, also each gene's group."""
    data, stated = entry["data"], own_format(entry)
    if stated not in _BY_SUFFIX.values():
        return _each(shelf.tables(name, entry), lambda table: _edges(table, entry, known))
    if not isinstance(data, Path):
        raise InputError(f"{name}: format {stated} is for files.")
    if stated == "starplast":
        tables = [table for table in starplast.layer_tables(data) if len(table)]
        layers = _each(
            tables, lambda table: [read_edge_list(table, {"stronger": "signed"}, lambda: None)]
        )
        kinds = starplast.layer_kinds()
        return [
            replace(e, kind=kinds.get(e.part, "measured"), choices={"part": e.part}) for e in layers
        ]
    with reading(data):
        return (
            [*sif.read_sif(File(data))]
            if stated == "sif"
            else [gene_sets.read_gmt(File(data), entry)]
        )


def _edges(table: Table, entry: Entry, known: Known) -> list[Any]:
    match entry.get("format") or table_format(table):
        case "string":
            return string.read_string(table)
        case "biogrid":
            return interactions.read_biogrid(table, entry, known())
        case "mitab":
            return interactions.read_mitab(table, entry, known())
        case "orthofinder":
            rows = gene_sets.read_orthogroups(table, entry, known())
            owners = distinct(rows.labels[rows.group])[1]
            edges = gene_sets.shared_sets(table.origin, rows.names, owners, entry)
            return [replace(edges, choices=dict(rows.choices)), rows]
    return [read_edge_list(table, entry, known)]


def read_experiment(
    shelf: Shelf, name: str, entry: Entry, *, known: Genes | None, nearby: Genes | None
) -> list[GeneRows]:
    """The gene rows of a table's entry.

    Rows must name `known` genes. `nearby` ones are those of any other file, and only help to tell
    which way round the table is.
    """
    if objects.is_anndata(entry["data"]):
        return [objects.anndata_rows(entry["data"], name, entry)]

    def rows(table: Table) -> list[GeneRows]:
        found = table_format(table)
        if found == "orthofinder":
            return [gene_sets.read_orthogroups(table, entry, nearby)]
        if found:
            raise InputError(f"{table.origin} holds edges ({found}). Give it with --edges.")
        return [read_gene_rows(table, entry, known=known, nearby=nearby)]

    return _each(shelf.tables(name, entry), rows)


def _each(tables: list[Table], read: Callable[[Table], list[S]]) -> list[S]:
    """Read every sheet that can be read; one that cannot, such as a legend, is noted."""
    sources: list[S] = []
    failures = []
    for table in tables:
        try:
            if not len(table):
                raise InputError(f"{table.origin} has no rows of data.")
            found = read(table)
        except InputError as error:
            failures.append(error)
            continue
        for source in found:
            source.notes = table.notes + source.notes
            if source.part:
                source.choices = {**source.choices, "part": source.part}
            if table.sheet:
                source.part = "_".join(filter(None, (table.sheet, source.part)))
                source.choices = {**source.choices, "sheet": table.sheet}
        sources += found
    if failures and not sources:
        raise InputError(" ".join(dict.fromkeys(map(str, failures[:3])))) from None
    for failure in failures:
        sources[0].notes.append(f"Left out: {failure}")
    return sources
