"""Reading a tool's table of pairs from a short declaration of its columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import as_text, flags, matches, plain, tidy_names, without
from gpu_starplast.dataset.genes import ISOFORM, TAXON, WRAPPED
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.decoys import without_decoys
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import SEVERAL, EdgeList, KnownGenes, shared_names
from gpu_starplast.io.formats.base.weights import read_weights
from gpu_starplast.io.tables.table import RawTable, unique_names

_JOIN = "\x1f"  # between the names of one gene, in a key that holds them all

_STRUCTURE_FILE = r"(?i)\.(pdb|cif|mmcif)(\.gz)?(_\w+)?$"  # Foldseek's NAME.pdb_CHAIN
_NCBI_ID = r"^(?:gi\|\d+\|)?(?:ref|gb|emb|dbj|lcl)\|([^|]+)\|?$"
_GENE_NAME = r"^[^;]*\bGN=(?P<symbol>[^\s;]+)"  # of the first protein, where a cell lists several


@dataclass(frozen=True, kw_only=True)
class NetworkColumns:
    """A tool's columns, as patterns for `headings.key`. Each tuple is in order of preference."""

    ends: tuple[tuple[str, str], ...]  # each kind of name that the two genes have, symbols first
    weight: tuple[str, ...]  # larger is stronger; with none present, the headings decide
    p_value: tuple[str, ...] = ()  # rows above the cut-off are no edges

    def are_in(self, table: RawTable) -> bool:
        """Whether a table has both ends in some kind of name."""
        return any(table.has(*pair) for pair in self.ends)

    def read(self, table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
        """The edges. The manifest's keys overrule the declaration."""
        kinds = [[table.column(a), table.column(b)] for a, b in self.ends if table.has(a, b)]
        named = [column for pair in kinds for column in pair]
        if options.genes:
            kinds = [[*map(table.find, options.genes)]]
        if not kinds:
            raise InputError(f"{table.origin} lacks its format's gene columns. Set genes to two.")
        named += kinds[0]
        table = without_decoys(table, named)
        if options.weight is None and (weight := table.column(*self.weight)):
            options = replace(options, weight=weight, stronger=options.stronger or "larger")
        if options.p_value is None:
            options = replace(options, p_value=table.column(*self.p_value))
        edges = pairs_of(table, kinds)
        weights = read_weights(table, options, named)
        return [weights.edges(edges)]


def pairs_of(table: RawTable, kinds: Sequence[Sequence[str]]) -> EdgeList:
    """An edge for each row. A gene is named by its first kind of name, and found by any."""
    if len(kinds) == 1:
        names, a, b = shared_names(*(table.cells[end] for end in kinds[0]))
        return EdgeList(origin=table.origin, names=bare_names(names), a=a, b=b)
    blank, join = (pa.scalar(each, pa.large_string()) for each in ("", _JOIN))
    sides = (
        pc.binary_join_element_wise(
            *(
                pc.replace_substring(_cells(table, pair[side]), _JOIN, "").fill_null(blank)
                for pair in kinds
            ),
            join,
        )
        for side in (0, 1)
    )
    keys, a, b = shared_names(*sides)
    parts = pc.split_pattern(keys, _JOIN)
    symbols, *ids = (bare_names(pc.list_element(parts, number)) for number in range(len(kinds)))
    # A bait may be given by its accession, whose symbol shows where it is a prey.
    symbols = without(symbols, matches(symbols, SEVERAL) | flags(pc.equal(symbols, ids[0])))
    with_symbol = flags(symbols.is_valid())
    looked_up = pc.index_in(ids[0], ids[0].filter(with_symbol), skip_nulls=True)
    symbols = pc.coalesce(symbols, symbols.filter(with_symbol).take(looked_up))
    names = pc.coalesce(symbols, *ids)
    return EdgeList(origin=table.origin, names=names, symbols=symbols, aliases=tuple(ids), a=a, b=b)


def with_ends(table: RawTable, a: pa.Array, b: pa.Array) -> RawTable:
    """The table with the columns `gene_a` and `gene_b` in front, for genes cut out of one cell."""
    names = unique_names(["gene_a", "gene_b", *table.names])
    return replace(table, cells=pa.table([a, b, *table.cells.columns], names))


def with_symbols(table: RawTable, headers: pa.Array, name: str) -> RawTable:
    """The table with a column of the symbols that UniProt's FASTA headers give as GN=SYMBOL."""
    (symbols,) = pc.extract_regex(headers, _GENE_NAME).flatten()
    if symbols.null_count == len(symbols):
        return table
    return replace(table, cells=table.cells.append_column(name, symbols))


def _cells(table: RawTable, name: str) -> pa.Array:
    return as_text(table.cells[name]).cast(pa.large_string())


def bare_names(names: pa.Array) -> pa.Array:
    """Names without wrappers or isoform numbers. A group of one gene's isoforms is that gene."""
    lists = pc.split_pattern(pc.utf8_rtrim(tidy_names(names), ";").fill_null(""), ";")
    members = plain(lists.flatten())
    members = pc.replace_substring_regex(members, _STRUCTURE_FILE, "")
    for pattern, kept in ((WRAPPED, r"\1\2"), (_NCBI_ID, r"\1"), (ISOFORM, r"\1"), (TAXON, r"\1")):
        members = pc.replace_substring_regex(members, pattern, kept)
    starts, owners = lists.offsets.to_numpy()[:-1], lists.value_parent_indices().to_numpy()
    first = members.take(starts)
    several = np.bincount(owners, flags(pc.not_equal(members, first.take(owners))), len(names)) > 0
    return tidy_names(pc.if_else(several, names.cast(pa.large_string()), first))
