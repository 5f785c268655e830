"""A plain table of genes: which column names them, and which are measurements and labels."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset import limits
from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, tidy
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.decoys import without_decoys
from gpu_starplast.io.formats.base.ends import instead_of_names, named_ends, share_names
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.long_tables import widened
from gpu_starplast.io.formats.base.measurements import numeric_columns
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import GeneRows, KnownGenes, ParsedInput
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable, is_unnamed, unique_names

_SYMBOL_AND_ID = r"^(\S+) \((\w+)\)$"  # DepMap's "AKT1 (207)"
_DISTINCT_SYMBOLS = 0.9  # the share in a table that has one row for each gene
_CANDIDATE_COLUMNS = 50  # genes are named near the left edge, or under a heading that says so


def read_gene_table(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    """The measurements and labels of a table. Genes of other files help to find its own."""
    genes = known()
    if options.id is None:
        _refuse_edges(table)
    if (options.genes_in or _orientation(table, options, genes)) == "columns":
        return [_transposed(table)]
    wanted = {table.find(name): name for name in options.columns or ()}
    roles, known_by_symbol = _roles(table, options, genes, wanted)
    table = without_decoys(table, [roles["id"]])
    naming = {roles["id"], roles["symbol"], roles["description"]} - {roles["group"]}
    texts = {roles["group"], *map(table.find, options.labels or ()), *table.classes}
    texts.update(headings.ranked(table.names, [headings.CLASS]))
    others = [name for name in table.names if name not in naming]
    unused = {n for n in others if n not in wanted and n not in texts and _is_bookkeeping(table, n)}
    if named := sorted(name for name in unused if not is_unnamed(name)):
        table.note(f"columns of ids, which measure nothing, left out: {', '.join(named[:5])}.")
    others = [name for name in others if name not in unused]
    columns, values = numeric_columns(table, [name for name in others if name not in texts])
    numeric = set(columns)
    rows = _named(
        table,
        _text_of(table, roles["id"]),
        symbols=(symbols := _text_of(table, roles["symbol"])),
        aliases=(symbols,) if known_by_symbol else (),
        descriptions=_text_of(table, roles["description"]),
        columns=[wanted.get(name, name) for name in columns],
        values=values,
        labels={wanted.get(n, n): as_text(table.cells[n]) for n in others if n not in numeric},
        group=wanted.get(roles["group"], roles["group"]),
        choices={role: name for role, name in roles.items() if name},
    )
    return [rows if wanted else widened(rows)]


def _roles(
    table: RawTable, options: TableOptions, known: Genes | None, wanted: Container[str]
) -> tuple[dict[str, str], bool]:
    """The column of each role ("" for none), and whether other files use the symbols."""
    roles = {"id": id_column(table) if options.id is None else table.find(options.id)}
    for role, patterns in headings.ROLES.items():
        if (stated := getattr(options, role)) is not None:
            roles[role] = stated and table.find(stated)
        else:
            free = [n for n in headings.ranked(table.names, patterns) if n not in roles.values()]
            roles[role] = next((name for name in free if role == "group" or name not in wanted), "")
    if options.group is None and headings.means(roles["group"], headings.ROLES["group"][-1]):
        table.note(
            f"genes that share a value in column {roles['group']} are held out together. "
            "Rename the column unless it holds gene families."
        )
    if options.id is None:
        _refuse_side_by_side(table, roles["id"])
        best = id_column(table, known) if known else roles["id"]
    else:
        best = _best_known(table, list(filter(None, (roles["id"], roles["symbol"]))), known)
    if best == roles["id"]:
        return roles, False
    if best == roles["symbol"]:
        # Where symbols repeat, the ids are those of probes or isoforms and not of genes.
        symbols = tidy(_text_of(table, best)).drop_null()
        if options.id or len(pc.unique(symbols)) > _DISTINCT_SYMBOLS * len(symbols):
            return roles, True
    table.note(f"genes are named by column {best}, as few in column {roles['id']} are known.")
    return {role: "" if name == best else name for role, name in roles.items()} | {
        "id": best
    }, False


def _refuse_edges(table: RawTable) -> None:
    ends: Sequence[str] | None = named_ends(table)
    first = table.names[:2]
    if not (table.has_header or len(first) < 2 or any(map(table.holds_numbers, first))):
        ends = first if share_names(table, first) else None
    if not ends:
        return
    ids = headings.ranked(table.names, headings.ID)
    if not ids or (ids[0] == ends[0] and len(distinct(table.cells[ids[0]])[0]) < len(table)):
        raise InputError(
            f"{table.origin} holds edges ({' and '.join(ends)}). Give it with --edges; "
            "or, if it has one row for each gene, set id in a manifest."
        )


def _refuse_side_by_side(table: RawTable, ids: str) -> None:
    """The right-hand table's values would go to the left-hand table's genes."""
    if (twin := f"{ids}_2") in table.names:
        differ = flags(pc.not_equal(*(tidy(_text_of(table, name)) for name in (ids, twin))))
        if differ.any():
            raise InputError(
                f"{table.origin}, {table.locate(int(differ.argmax()))}: two columns headed {ids} "
                "name different genes. Give tables that lie side by side a sheet or file each."
            )


def id_column(table: RawTable, known: Genes | None = None) -> str:
    """The column that names the genes: by its heading, unless another names far more known ones."""
    first = table.names[:_CANDIDATE_COLUMNS]
    named = headings.ranked(table.names[: 10 * _CANDIDATE_COLUMNS], headings.ID)
    texts = [name for name in first if not table.holds_numbers(name)]
    texts.sort(key=lambda name: not _looks_like_ids(table.cells[name]))
    row_names = [name for name in texts[:1] if name == first[0] and is_unnamed(name)]
    candidates = list(
        dict.fromkeys(headings.ranked(named, headings.ID[:-1]) + row_names + named + texts)
    )
    if not candidates and (is_unnamed(first[0]) or headings.means(first[0], headings.IDENTIFIER)):
        candidates = [] if table.has_fractions(first[0]) else first[:1]
    rejected = {name: what for name in candidates if (what := _instead_of_ids(table, name))}
    if usable := [name for name in candidates if name not in rejected]:
        return _best_known(table, usable, known)
    causes = "".join(f"Column {name} holds {what}. " for name, what in list(rejected.items())[:2])
    raise InputError(
        f"{table.origin} has no column of gene names. {causes}"
        "Call it, or a frame's index, gene_id; or set id in a manifest."
    )


def _instead_of_ids(table: RawTable, name: str) -> str:
    """What a column holds, if it is plainly not gene names. A heading like gene_id is believed."""
    if headings.ranked([name], headings.ID[:1]):
        return ""
    if len(table) > 2 and not headings.ranked([name], headings.ID[:2]) and table.counted_rows(name):
        return "row numbers"
    return instead_of_names(table, name)


def _best_known(table: RawTable, candidates: list[str], known: Genes | None) -> str:
    """The first candidate, unless few of its names are known and most of another's are."""
    if known is None or len(candidates) == 1:
        return candidates[0]
    found = [_count_known(table.cells[name], known) for name in candidates]
    best = candidates[int(np.argmax(found))]
    # Another organism's table shares some symbols with this one, but not most.
    mostly_known = 2 * max(found) > len(distinct(table.cells[best])[0])
    usual_known = 2 * found[0] > len(distinct(table.cells[candidates[0]])[0])
    return best if mostly_known and max(found) > 2 * found[0] and not usual_known else candidates[0]


def _looks_like_ids(column: pa.ChunkedArray) -> bool:
    texts = tidy(distinct(column)[0])
    return bool(2 * matches(texts, rf"^\S+$|{_SYMBOL_AND_ID}").sum() > len(column))


def _count_known(names: pa.ChunkedArray | Sequence[str], known: Genes) -> int:
    return int((ParsedInput(origin="", names=distinct(names)[0]).match(known) >= 0).sum())


def _orientation(table: RawTable, options: TableOptions, known: Genes | None) -> str:
    if options.id is not None or not table.has_header or table.cells.num_columns < 3:
        return "rows"
    heads = as_text(table.names[1:])
    if 2 * matches(heads, r"^\S+ \(\d+\)$").sum() > len(heads) and not headings.ranked(
        table.names[:1], headings.ID[:2]
    ):
        return "columns"
    if known is not None:
        across = _count_known(heads, known)
        texts = (n for n in table.names[:_CANDIDATE_COLUMNS] if not table.holds_numbers(n))
        columns = chain(table.names[:1], table.columns(*headings.ID), texts)
        down = (_count_known(table.cells[name], known) for name in columns)
        if across and all(across > each for each in down):
            return "columns"
        return "rows"
    says_samples = headings.ranked(table.names[:1], headings.SAMPLE)
    return "columns" if says_samples and not headings.ranked(table.names, headings.ID) else "rows"


def _transposed(table: RawTable) -> GeneRows:
    """Read a table that has a column for each gene and a row for each sample."""
    limits.COLUMNS.check(len(table), table.origin)
    names = table.names
    texts = (name for name in (names[0], names[-1]) if not table.holds_numbers(name))
    sample = next(texts, names[0])
    genes, values = numeric_columns(table, [name for name in names if name != sample], across=True)
    if skipped := len(names) - 1 - len(genes):
        table.note(f"text columns beside the genes, left out: {skipped:,}.")
    present = set(genes)  # the second column of a gene was named NAME_2 to tell it from the first
    genes = [stem if (stem := re.sub(r"_\d+$", "", name)) in present else name for name in genes]
    samples = tidy(_text_of(table, sample)).fill_null("")
    order = pc.sort_indices(samples).to_numpy()
    return _named(
        table,
        as_text(genes),
        columns=unique_names(samples.take(order).to_pylist()),
        values=values[:].T[order],
        choices={"genes_in": "columns"},
    )


def _named(table: RawTable, names: pa.Array, **fields: object) -> GeneRows:
    rows = GeneRows(origin=table.origin, names=names, **fields)  # type: ignore[arg-type]
    if 2 * matches(names, _SYMBOL_AND_ID).sum() > len(names):
        symbols, ids = (
            pc.replace_substring_regex(names, _SYMBOL_AND_ID, g) for g in (r"\1", r"\2")
        )
        return replace(rows, names=symbols, symbols=symbols, aliases=(ids,))
    return rows


def _text_of(table: RawTable, name: str) -> pa.Array | None:
    return as_text(table.cells[name]).cast(pa.large_string()) if name else None


def _is_bookkeeping(table: RawTable, name: str) -> bool:
    """Whether a column is a spacer, or holds numbers that only identify something."""
    if is_unnamed(name):
        return table.cells[name].null_count == len(table)
    return headings.means(name, headings.IDENTIFIER) and table.holds_numbers(name)


GENE_TABLE = Format(name="table", title="a table of genes", holds="genes", read=read_gene_table)
