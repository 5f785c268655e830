"""Reading everything that a manifest names, and settling which genes there are."""

from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from gpu_starplast.dataset.genes import UNKNOWN, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.entries import PROVENANCE, Entry, ExperimentEntry, LayerEntry, stated_keys
from gpu_starplast.io.file_cache import FileCache
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.parsed import (
    EdgeList,
    GeneRows,
    KnownGenes,
    ParsedInput,
    examples,
)
from gpu_starplast.io.gene_names import GeneCollector, is_names_file, listed_genes, with_names
from gpu_starplast.io.joining import NAMES_ADVICE, genes_of_files, is_many
from gpu_starplast.io.manifest import Manifest
from gpu_starplast.io.readers import (
    PLAIN_FORMATS,
    choose_part,
    read_aliases,
    read_experiment,
    read_layer,
)
from gpu_starplast.io.tables.file import stem
from gpu_starplast.io.tables.headings import ROLES


@dataclass(eq=False)
class TableFile:
    """A file of gene rows and the experiments that the manifest finds in it."""

    name: str  # of the experiment that takes the numeric columns which no other lists
    entry: ExperimentEntry
    listing: dict[str, ExperimentEntry] = field(default_factory=dict)  # those that list columns
    sheets: list[GeneRows] = field(default_factory=list)
    declared: bool = False  # whether `name` is an entry of the manifest


@dataclass(eq=False)
class ParsedFiles:
    """All that was read, with genes still named as in each file."""

    genes: Genes
    layers: dict[str, list[EdgeList]]  # by entry
    tables: list[TableFile]  # the gene table first
    notes: list[str]
    cache: FileCache  # holds the standards, which are read once the genes are known


def gather(manifest: Manifest, pool: Executor) -> ParsedFiles:
    """Read the files of a manifest."""
    files = _Gathering(manifest, pool)
    genes = files.read_with_gene_table() if manifest.genes else files.read_without_gene_table()
    return ParsedFiles(genes, files.layers, files.tables, files.notes, files.cache)


class _Gathering:
    """The files of a manifest while they are being read."""

    def __init__(self, manifest: Manifest, pool: Executor) -> None:
        self.tables, self.notes = _table_files(manifest), list(manifest.notes)
        self.entries = {name: e for name, e in manifest.layers.items() if e.data is not None}
        self.layers: dict[str, list[EdgeList]] = {name: [] for name in self.entries}
        self.aliases = [Entry(data=data) for data in manifest.aliases]
        entries = [*(table.entry for table in self.tables), *self.aliases, *self.entries.values()]
        self.cache = FileCache([*entries, *manifest.standards.values()], pool)

    def read_with_gene_table(self) -> Genes:
        gene_table, *others = self.tables

        @cache
        def listed() -> Genes:
            # Most edge lists never ask, and so are read while the gene table is being unpacked.
            if not self._formats(gene_table.name, gene_table.entry):
                # A plain gene table's columns have only the roles that its entry gives them.
                keys: dict[str, Any] = dict.fromkeys(ROLES, "") | stated_keys(gene_table.entry)
                gene_table.entry = ExperimentEntry(**keys)
            self._read_table(gene_table, lambda: None, one_sheet=True)
            genes = listed_genes(gene_table.sheets[0])
            for rows in self._read_aliases():
                genes = with_names(genes, rows)
                if (lost := rows.match(genes) < 0).any():
                    unknown = examples(rows.names.filter(lost))
                    rows.note(f"names of unknown genes, left out: {lost.sum():,} ({unknown}).")
                self.notes += rows.notes
            return genes

        self._read_layers(self.entries, listed)
        genes = listed()

        def known() -> Genes:
            return genes

        # A recognised table may be a names file, which the plain ones then need.
        for table in sorted(others, key=lambda each: not self._formats(each.name, each.entry)):
            self._read_table(table, known)
            for rows in filter(is_names_file, table.sheets):
                genes = with_names(genes, rows)
        if not len(genes.aliases):
            self._note_unknown_names(genes)
        return genes

    def read_without_gene_table(self) -> Genes:
        tables, aliases, so_far = list(self.tables), self._read_aliases(), GeneCollector()
        last = {
            name: entry
            for name, entry in self.entries.items()
            if any(each.needs_genes for each in self._formats(name, entry))
        }
        self._read_layers({n: e for n, e in self.entries.items() if n not in last}, lambda: None)
        so_far.add([*aliases, *self._edge_lists()])
        for table in sorted(tables, key=lambda each: not self._formats(each.name, each.entry)):
            self._read_table(table, so_far.genes)
            so_far.add(table.sheets)
        self._read_layers(last, so_far.genes)
        self._refuse_possible_headers(tables)
        self.tables += [TableFile("aliases", ExperimentEntry(), sheets=[each]) for each in aliases]
        files: list[list[Any]] = [*(table.sheets for table in self.tables), *self.layers.values()]
        return genes_of_files(files, self.notes)

    def _edge_lists(self) -> list[EdgeList]:
        return [each for parts in self.layers.values() for each in parts]

    def _read_table(self, table: TableFile, known: KnownGenes, *, one_sheet: bool = False) -> None:
        listed = tuple(column for entry in table.listing.values() for column in entry.columns or ())
        opened = self.cache.open(table.name, table.entry)
        table.sheets = read_experiment(opened, replace(table.entry, columns=listed), known)
        if len(table.sheets) > 1 and (listed or one_sheet):
            names = ", ".join(sheet.part for sheet in table.sheets)
            raise InputError(f"{table.name} has several sheets. Set sheet to one of: {names}.")

    def _read_layers(self, entries: dict[str, LayerEntry], known: KnownGenes) -> None:
        """Entries that take different parts of one file share its reading."""
        read: dict[object, list[ParsedInput]] = {}
        for name, entry in entries.items():
            way: object = name
            if isinstance(entry.data, Path):
                way = replace(entry, title=None, kind=None, built_from=(), part=None)
            if way not in read:
                read[way] = read_layer(self.cache.open(name, entry), entry, known)
            if not read[way]:
                raise InputError(
                    f"Layer {name}: {getattr(entry.data, 'name', 'it')} holds no edges."
                )
            parts = list(map(copy, choose_part(name, read[way], entry.part)))
            for each in parts:
                each.notes = list(each.notes)
            self.layers[name] = [each for each in parts if isinstance(each, EdgeList)]
            if groups := [each for each in parts if isinstance(each, GeneRows)]:
                self.tables.append(TableFile(name, ExperimentEntry(), sheets=groups))

    def _formats(self, name: str, entry: Entry) -> list[Format]:
        """The formats of an entry's file, other than the plain ones."""
        opened = self.cache.open(name, entry) if isinstance(entry.data, Path) else []
        return [found for _, found in opened if found and found not in PLAIN_FORMATS]

    def _read_aliases(self) -> list[GeneRows]:
        return [read_aliases(self.cache.open("aliases", entry)) for entry in self.aliases]

    def _note_unknown_names(self, genes: Genes) -> None:
        for each in self._edge_lists():
            if is_many(int((each.match(genes) == UNKNOWN).sum()), len(each.names)):
                self.notes.append(f"Many names in the layers match no gene. {NAMES_ADVICE}")

    def _refuse_possible_headers(self, tables: list[TableFile]) -> None:
        """Headings read as an edge would become two genes. A table can show that they are genes."""
        in_tables = GeneCollector()
        in_tables.add(sheet for table in tables for sheet in table.sheets)
        for each in self._edge_lists():
            if each.possible_header and not (
                (genes := in_tables.genes())
                and (genes.match(each.possible_header) != UNKNOWN).any()
            ):
                raise InputError(
                    f"{each.origin}: {' and '.join(each.possible_header)} are in its first pair "
                    "only, so they may be headings or genes. Give the file the headings gene_a "
                    "and gene_b; or, in a manifest, set header = true or false."
                )


def _table_files(manifest: Manifest) -> list[TableFile]:
    """The experiments grouped by the file that holds their columns."""

    def location(entry: Entry) -> tuple[object, ...]:
        data = entry.data
        return (data.resolve() if isinstance(data, Path) else id(data), entry.sheet)

    def default_name(entry: Entry) -> str:
        return stem(entry.data) if isinstance(entry.data, Path) else "genes"

    files: dict[tuple[object, ...], TableFile] = {}
    if manifest.genes:
        keys: dict[str, Any] = {"genes_in": "rows"} | stated_keys(manifest.genes)
        keys.pop("aliases", None)
        entry = ExperimentEntry(**keys)
        files[location(entry)] = TableFile(default_name(entry), entry)
    for name, entry in manifest.experiments.items():
        if entry.data is None:
            if not manifest.genes:
                raise InputError(f"Experiment {name} needs a path, as there is no gene table.")
            next(iter(files.values())).listing[name] = entry
            continue
        key, keys = location(entry), stated_keys(entry)
        if entry.columns is None and key in files and files[key].declared:
            key = (*key, name)
        file = files.setdefault(key, TableFile(default_name(entry), ExperimentEntry()))
        if entry.columns is None:
            file.name, file.entry, file.declared = name, replace(file.entry, **keys), True
        else:
            file.listing[name] = entry
            keys = {key: value for key, value in keys.items() if key not in PROVENANCE}
            file.entry = ExperimentEntry(**keys | stated_keys(file.entry))
    return list(files.values())
