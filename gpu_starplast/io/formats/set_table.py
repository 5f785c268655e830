"""A plain table of sets: a row for each member, or a row for each set with its members listed."""

from dataclasses import replace

import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, matches
from gpu_starplast.dataset.genes import Genes
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.ends import NAMED_COLUMNS, named_ends
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import (
    listed_sets,
    member_lists,
    readable_name,
    row_names,
    set_list,
    unwrapped,
)
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

_SET = (
    r"(gene)?set|gs|(go)?term|go|pathway|(protein)?complex|module|cluster|category|process|family"
    r"|group"
)
_SET_IDS = (rf"({_SET})(id|ac|accession|number)", _SET)
_SET_TITLES = (rf"({_SET})(name|title|description)", rf"(kegg|reactome|go)({_SET}).*")
_LISTS = r"genes|members|subunits|proteins|genelist|geneids|(gene)?symbols"
_MEMBER = rf"{_LISTS}|member|subunit|{'|'.join(headings.ID[:2])}|(gene)?symbol|protein(id)?"
_SET_THEM = "In a manifest, set `set` and `members` to the two columns."


def is_set_table(table: RawTable) -> bool:
    """Whether a table's headings show sets and their members, and no pairs."""
    if named_ends(table):
        return False
    if table.has("|".join((*_SET_IDS, *_SET_TITLES)), _MEMBER):
        return True
    return table.has(_LISTS) and _holds_lists(table, table.column(_LISTS))


def pair_columns(table: RawTable, genes: Genes) -> tuple[str, str] | None:
    """Two columns of a standard that name different known genes, if it has no column of sets."""
    if ends := named_ends(table):
        return ends
    if is_set_table(table):
        return None
    found = {name: genes.match(table.sample(name)) for name in table.names[:NAMED_COLUMNS]}
    first = max(found, key=lambda name: (found[name] >= 0).sum())
    differing = {name: ((each >= 0) & (each != found[first])).sum() for name, each in found.items()}
    second = max(differing, key=differing.__getitem__)
    if not 2 * differing[second] > (found[first] >= 0).sum() > 0:
        return None
    for name, each in found.items():
        third = (each >= 0) & (each != found[first]) & (each != found[second])
        if 4 * third.sum() > differing[second]:
            raise InputError(
                f"{table.origin} has genes in three or more columns, such as {name}. Save it as "
                "GMT under the suffix .gmt, or with a column of sets and a column of genes; or, if "
                "it lists pairs, set genes in a manifest."
            )
    return first, second


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[SetList]:
    if qualifier := table.column("qualifiers?|relation"):
        table = table.leaving_out(table.where(qualifier, r"(?i)^NOT\b"), "annotations that say NOT")
    column = table.find(options.members) if options.members else _member_column(table, known())
    ids, titles = (table.find(options.set), "") if options.set else _set_columns(table, column)
    if _holds_lists(table, column):
        sets = listed_sets(table, row_names(table, ids, titles), member_lists(table, column))
    elif not ids:
        raise InputError(f"{table.origin} has genes in column {column}, but no sets. {_SET_THEM}")
    else:
        sets = _member_rows(table, column, ids, titles)
    chosen = {"set": ids} if ids and not titles else {}
    return [replace(sets, choices=chosen | {"members": column})]


def _member_rows(table: RawTable, column: str, ids: str, titles: str) -> SetList:
    cells, genes = table.cells[ids], table.cells[column]
    if table.where(ids, r"GO:\d+\W+GO:\d").any():  # a gene with all its terms
        terms = pc.split_pattern_regex(table.text(ids).fill_null(""), r"[\s;,|]+")
        return set_list(table.origin, terms.flatten(), genes.take(terms.value_parent_indices()))
    sets = set_list(table.origin, cells, genes)
    if titles:
        first = pc.index_in(as_text(sets.set_names), table.text(ids))
        sets.set_names = [
            *map(readable_name, sets.set_names, table.text(titles).take(first).to_pylist())
        ]
    return sets


def _holds_lists(table: RawTable, column: str) -> bool:
    cells = unwrapped(table.sample(column).drop_null())
    return bool(2 * matches(cells, r"\w\s*[;,|/ ]\s*\w").sum() > len(cells))


def _member_column(table: RawTable, genes: Genes | None) -> str:
    """The column with most known genes; with none to go by, the one that its heading shows."""
    of_sets = table.columns(*_SET_IDS, *_SET_TITLES)
    headed = table.columns(_MEMBER)
    names = [
        n for n in dict.fromkeys(headed + table.names[:NAMED_COLUMNS][::-1]) if n not in of_sets
    ]
    if not names or table.cells.num_columns < 2:
        raise InputError(f"{table.origin} needs a column of sets and one of genes. {_SET_THEM}")
    if genes is None:
        return names[0]

    def count_known(name: str) -> int:
        words = pc.split_pattern_regex(table.sample(name).drop_null(), r"[\s;,|/]+").flatten()
        return int((genes.match(words) >= 0).sum())

    return max(names, key=count_known)


def _set_columns(table: RawTable, members: str) -> tuple[str, str]:
    """The columns of the sets' ids and of their titles; "" for one that is absent."""
    others = [name for name in table.names[:NAMED_COLUMNS] if name != members]
    ids, titles = headings.ranked(others, _SET_IDS), headings.ranked(others, _SET_TITLES)
    one_row_each = _holds_lists(table, members)
    if one_row_each:  # Otherwise these may as well describe the gene.
        ids += headings.ranked(others, ["id"])
        titles += headings.ranked(others, ["name|title|description"])
    if named := list(dict.fromkeys(ids[:1] + titles + ids)):
        return named[0], "".join(named[1:2])
    others = [name for name in others if not headings.means(name, _MEMBER)]
    if len(others) > 1 and not one_row_each:
        raise InputError(
            f"{table.origin}: any of {', '.join(others[:4])} may name the sets. {_SET_THEM}"
        )
    return "".join(others[:1]), ""


SET_TABLE = Format(name="sets", title="a table of sets", holds="sets", read=_read)
