"""Joining files that have no gene table, and checking that they do name the same genes."""

from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, distinct
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import EdgeList, GeneRows, ParsedInput, examples
from gpu_starplast.io.gene_names import GeneCollector, is_names_file

# Names worth a note: at least this many, and this share of a layer's.
_MANY_NAMES, _MANY_SHARE = 5, 0.02
NAMES_ADVICE = "A names file, given with --table, joins old and new names: see docs/gene-names.md."


def genes_of_files(files: list[list[ParsedInput]], notes: list[str]) -> Genes:
    """The genes that the files name. Sheets that share none, such as legends, leave `files`."""
    if not files:
        raise InputError("There is nothing to read. Give a dataset, --edges or --table.")
    collector = GeneCollector()
    collector.add(each for parts in files for each in parts)
    if (genes := collector.genes()) is None:
        raise InputError(f"{files[0][0].origin} names no genes.")
    genes = _without_unused(genes, [each for parts in files for each in parts])
    named = {each: _genes_named(each, genes) for parts in files for each in parts}
    if _drop_stray_sheets(files, named, notes):
        return genes_of_files(files, notes)
    notes += collector.notes
    _check_overlap(genes, named, notes)
    if not any(map(is_names_file, named)):
        _note_differing_names(genes, named, notes)
    return genes


def _without_unused(genes: Genes, inputs: list[ParsedInput]) -> Genes:
    """The genes less those that only a names file has."""
    with_data = [each for each in inputs if not (isinstance(each, GeneRows) and each.only_names)]
    if len(with_data) in (0, len(inputs)):
        return genes
    used = np.any([_genes_named(each, genes) for each in with_data], axis=0)
    if not used.any():
        return genes
    aliases = genes.aliases[used[genes.aliases["gene"]]].reset_index(drop=True)
    numbers = (np.cumsum(used) - 1).astype(np.int32)
    return Genes(
        genes.table[used].reset_index(drop=True), aliases.assign(gene=numbers[aliases["gene"]])
    )


def _note_differing_names(
    genes: Genes, named: dict[ParsedInput, NDArray[np.bool_]], notes: list[str]
) -> None:
    """Point to names files if a network has many names that are like none in another network."""
    networks = _by_file(
        {each: marks for each, marks in named.items() if isinstance(each, EdgeList)}
    )
    if len(networks) < 2:
        return
    # Names that differ only in digits are alike, so that systematic ids raise no note.
    ids = as_text(genes.table["id"])
    stems = distinct(pc.replace_substring_regex(ids, r"\d+", "9"))[1]
    users = sum(np.bincount(stems, marks) > 0 for marks in networks.values())
    unlike = np.asarray(users)[stems] == 1
    if any(is_many(int((unlike & marks).sum()), int(marks.sum())) for marks in networks.values()):
        notes.append(
            f"Names in one network only: {unlike.sum():,} ({examples(ids.filter(unlike))}). "
            f"Some may be one gene under two symbols, as SEPT2 and SEPTIN2 are. {NAMES_ADVICE}"
        )


def is_many(count: int, total: int) -> bool:
    """Whether so many of a layer's names are out of step that a names file may help."""
    return count >= max(_MANY_NAMES, _MANY_SHARE * total)


def _by_file(named: dict[ParsedInput, NDArray[np.bool_]]) -> dict[str, NDArray[np.bool_]]:
    files: dict[str, Any] = {}
    for each, marks in named.items():
        origin = each.origin.partition(", ")[0]
        files[origin] = files.get(origin, False) | marks
    return files


def _genes_named(parsed: ParsedInput, genes: Genes) -> NDArray[np.bool_]:
    numbers = parsed.match(genes)
    return np.bincount(numbers[numbers >= 0], minlength=len(genes)) > 0


def _drop_stray_sheets(
    files: list[list[ParsedInput]], named: dict[ParsedInput, NDArray[np.bool_]], notes: list[str]
) -> bool:
    """Remove the sheets that share no gene, except a workbook's largest. True if there were any."""
    shared = np.sum(list(named.values()), axis=0) > 1
    stray = [
        (sheets, sheet)
        for sheets in files
        if sheets and "sheet" in sheets[0].choices
        for sheet in sorted(sheets, key=lambda each: len(each.names))[:-1]
        if not shared[named[sheet]].any()
    ]
    for sheets, sheet in stray:
        sheets.remove(sheet)
        notes.append(f"Left out: {sheet.origin} names no gene that another sheet or file has.")
    return bool(stray)


def _check_overlap(
    genes: Genes, named: dict[ParsedInput, NDArray[np.bool_]], notes: list[str]
) -> None:
    """Refuse a file that shares no gene with any other, as its ids must be of another kind."""
    files = _by_file(named)
    if len(files) < 2:
        return
    ids, counts = as_text(genes.table["id"]), np.sum(list(files.values()), axis=0)
    for origin, own in sorted(files.items(), key=lambda item: item[1].sum()):
        shared, total = int((counts[own] > 1).sum()), int(own.sum())
        if total and not shared:
            raise InputError(
                f"{origin}: none of its genes ({examples(ids.filter(own))}) is in another file "
                f"({examples(ids.filter(~own))}). Use one kind of id throughout: in a "
                "manifest, `id` and `genes` choose the columns. Or add a names file with --table, "
                "such as a table with both a gene_id and a symbol column."
            )
        if 5 * shared < min(total, (counts > own).sum()):
            notes.append(f"{origin}: only {shared:,} of its {total:,} genes are in another file.")
