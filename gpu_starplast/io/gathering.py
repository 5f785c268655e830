"""Reading everything that a manifest names, and settling which genes there are."""

from collections.abc import Callable
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from gpu_starplast.dataset.genes import UNKNOWN, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.catalogue import (
    check_overlap,
    drop_stray_sheets,
    gathered_genes,
    listed_genes,
    with_aliases,
)
from gpu_starplast.io.files import stem
from gpu_starplast.io.headings import ROLES
from gpu_starplast.io.manifest import PROVENANCE, Entry, Manifest
from gpu_starplast.io.readers import (
    Shelf,
    own_format,
    read_experiment,
    read_layer,
    table_format,
)
from gpu_starplast.io.sources import EdgeList, GeneRows, Known, Source
from gpu_starplast.names import suggest


@dataclass(eq=False)
class TableFile:
    """A file of gene rows and the experiments that the manifest finds in it."""

    name: str  # of the experiment that takes the numeric columns which no other lists
    entry: Entry
    listing: dict[str, Entry] = field(default_factory=dict)
    sheets: list[GeneRows] = field(default_factory=list)
    declared: bool = False  # whether `name` is an entry of the manifest


@dataclass(eq=False)
class Gathered:
    """All that was read, with genes still named as in each file."""

    genes: Genes
    layers: dict[str, list[EdgeList]]  # by entry
    tables: list[TableFile]  # the gene table first
    notes: list[str]
    checksums: Callable[[], dict[str, str]]  # waits for them


def gather(manifest: Manifest, pool: Executor) -> Gathered:
    """Read the files of a manifest."""
    tables, notes = _table_files(manifest), []
    entries = {name: entry for name, entry in manifest.layers.items() if "data" in entry}
    aliases = [{"data": data} for data in manifest.aliases]
    shelf = Shelf([*(table.entry for table in tables), *aliases, *entries.values()], pool)
    gene_table = tables[0] if manifest.genes else None

    def read_rows(table: TableFile, known: Genes | None, nearby: Genes | None) -> None:
        listed = [column for entry in table.listing.values() for column in entry["columns"]]
        entry = table.entry | {"columns": listed}
        table.sheets = read_experiment(shelf, table.name, entry, known=known, nearby=nearby)
        if len(table.sheets) > 1 and (listed or table is gene_table):
            names = ", ".join(sheet.part for sheet in table.sheets)
            raise InputError(f"{table.name} has several sheets. Set sheet to one of: {names}.")

    def aliased(genes: Genes) -> Genes:
        for entry in aliases:
            table = max(shelf.tables("aliases", entry), key=len)
            genes = with_aliases(genes, table)
            notes.extend(table.notes)
        return genes

    @cache
    def known() -> Genes | None:
        """Most edge lists need no genes, and are read while the larger gene table is unpacked."""
        if not gene_table:
            return None
        read_rows(gene_table, None, None)
        return aliased(listed_genes(gene_table.sheets[0]))

    # Orthogroups come last, as the other files tell which species is meant.
    waiting = {n: e for n, e in entries.items() if not gene_table and _is_orthogroups(shelf, n, e)}
    found = _read_layers(shelf, {n: e for n, e in entries.items() if n not in waiting}, known)
    genes = known()
    edges = [source for sources in found.values() for source in sources]
    rows: list[Source] = []
    for table in tables[bool(gene_table) :]:
        read_rows(table, genes or gathered_genes(rows), genes or gathered_genes(rows + edges))
        rows += table.sheets
    if waiting:
        found |= _read_layers(shelf, waiting, cache(lambda: gathered_genes(rows + edges)))
    layers = {}
    for name in entries:
        layers[name] = [each for each in found[name] if isinstance(each, EdgeList)]
        if groups := [each for each in found[name] if isinstance(each, GeneRows)]:
            tables.append(TableFile(name, {}, sheets=groups))
    if genes is None:
        _refuse_possible_headers(edges, rows)
        files: list[list[Any]] = [*(table.sheets for table in tables), *layers.values()]
        drop_stray_sheets(files, notes)
        sources = [source for sheets in files for source in sheets]
        genes = gathered_genes(sources, notes)
        if genes is None:
            raise InputError("There is nothing to read. Give a dataset, --edges or --table.")
        genes = aliased(genes)
        check_overlap(genes, sources, notes)
    return Gathered(genes, layers, tables, notes, shelf.checksums)


def _refuse_possible_headers(edges: list[Source], rows: list[Source]) -> None:
    """With no gene table, headings would become two genes. A table may show that they are."""
    for each in edges:
        if isinstance(each, EdgeList) and each.doubtful:
            measured = gathered_genes(rows)
            if not measured or (measured.match(each.doubtful) == UNKNOWN).all():
                raise InputError(
                    f"{each.origin}: {' and '.join(each.doubtful)} are in its first pair only, so "
                    "they may be headings or genes. Give the file the headings gene_a and gene_b."
                )


def _is_orthogroups(shelf: Shelf, name: str, entry: Entry) -> bool:
    if stated := own_format(entry):
        return stated == "orthofinder"
    in_file = isinstance(entry["data"], Path)
    return in_file and table_format(shelf.tables(name, entry)[0]) == "orthofinder"


def _read_layers(shelf: Shelf, entries: dict[str, Entry], known: Known) -> dict[str, list[Source]]:
    """Each entry's sources. Entries that take different parts of one file share its reading."""
    read: dict[object, list[Source]] = {}
    found = {}
    for name, entry in entries.items():
        keys = {key: value for key, value in entry.items() if key not in (*PROVENANCE, "part")}
        way = repr(sorted(keys.items())) if isinstance(entry["data"], Path) else name
        if way not in read:
            read[way] = read_layer(shelf, name, entry, known)
        sources = read[way]
        chosen = (each for each in sources if entry.get("part", each.part) == each.part)
        found[name] = list(map(copy, chosen))
        for each in found[name]:
            each.notes = list(each.notes)
        if not sources:
            raise InputError(
                f"Layer {name}: {getattr(entry['data'], 'name', 'it')} holds no edges."
            )
        if not found[name]:
            hint = suggest(entry["part"], [each.part for each in sources if each.part])
            raise InputError(f"Layer {name}: its file has no part {entry['part']!r}. {hint}")
    return found


def _table_files(manifest: Manifest) -> list[TableFile]:
    """The experiments grouped by the file that holds their columns."""

    def place(entry: Entry) -> tuple[object, ...]:
        data = entry["data"]
        return (data.resolve() if isinstance(data, Path) else id(data), entry.get("sheet"))

    def named(entry: Entry) -> str:
        return stem(entry["data"]) if isinstance(entry["data"], Path) else "genes"

    files: dict[tuple[object, ...], TableFile] = {}
    if manifest.genes:
        # A gene table's columns play only the parts that its entry gives them.
        entry = dict.fromkeys(ROLES, "") | {"genes_in": "rows"} | manifest.genes
        files[place(entry)] = TableFile(named(entry), entry)
    for name, entry in manifest.experiments.items():
        if "data" not in entry:
            if not manifest.genes:
                raise InputError(f"Experiment {name} needs a path, as there is no gene table.")
            next(iter(files.values())).listing[name] = entry
            continue
        key = place(entry)
        if "columns" not in entry and key in files and files[key].declared:
            key = (*key, name)
        file = files.setdefault(key, TableFile(named(entry), {}))
        if "columns" in entry:
            file.listing[name] = entry
            file.entry = {k: v for k, v in entry.items() if k not in PROVENANCE} | file.entry
        else:
            file.name, file.entry, file.declared = name, file.entry | entry, True
    return list(files.values())
