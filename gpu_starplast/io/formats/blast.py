"""Sequence and structure hits from BLAST, DIAMOND, MMseqs2 and Foldseek."""

from dataclasses import replace

from gpu_starplast.io.formats.base.declared_networks import NetworkColumns
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = NetworkColumns(
    ends=(("qseqid|qacc(ver)?|query(id|accver)?", "sseqid|sacc(ver)?|target|subject(id|accver)?"),),
    weight=("bit(s|score)", "(aln|q)tmscore"),
)
# The twelve columns of `-outfmt 6`, which has no header.
_DEFAULT = (
    *("qseqid", "sseqid", "pident", "length", "mismatch", "gapopen"),
    *("qstart", "qend", "sstart", "send", "evalue", "bitscore"),
)


def _recognises(table: RawTable) -> bool:
    if table.has_header:
        return _COLUMNS.are_in(table) and table.has("bit(s|score)|qseqid|[pf]ident|.*tmscore|lddt")
    if table.cells.num_columns < len(_DEFAULT):
        return False
    top = replace(table, cells=table.cells[:100])
    identity, *counts, e_value, bits = top.names[2:12]
    return (
        all(top.where(name, r"^\d+([.,]0+)?$").all() for name in counts)
        and all(map(top.holds_numbers, (identity, e_value, bits)))
        and bool((top.numbers(identity).values <= 100).all())
        and bool((top.numbers(e_value).values < 1).any())
        and (not top.holds_numbers(top.names[1]) or bool(top.where(e_value, "(?i)e-").any()))
    )


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    if not table.has_header and table.cells.num_columns >= len(_DEFAULT):
        names = [*_DEFAULT, *table.names[len(_DEFAULT) :]]
        positions = dict(zip(table.names, names, strict=True))
        table = replace(table, cells=table.cells.rename_columns(names))
        # A manifest may name the columns by position, as column_3.
        options = replace(
            options,
            genes=options.genes and tuple(positions.get(each, each) for each in options.genes),
            weight=options.weight and positions.get(options.weight, options.weight),
        )
    return _COLUMNS.read(table, options, known)


BLAST = Format(
    name="blast",
    title="BLAST's or Foldseek's hits",
    holds="edges",
    recognises=_recognises,
    read=_read,
)
