"""GEO's series matrix: lines about the study, then a table with a column for each sample."""

import re
from dataclasses import replace

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format, starts_with
from gpu_starplast.io.formats.base.options import TableOptions
from gpu_starplast.io.formats.base.parsed import (
    GeneRows,
    KnownGenes,
)
from gpu_starplast.io.formats.gene_table import read_gene_table
from gpu_starplast.io.tables.delimited import read_delimited
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.table import FileOptions, RawTable


def _load(file: File, origin: str) -> list[RawTable]:
    file.count_lines()
    with file.text() as text:
        above = next((n for n, line in enumerate(text) if re.match(r"(?i)\W*ID_REF\b", line)), None)
    table = (
        None if above is None else read_delimited(file, FileOptions(skip_rows=above, header=True))
    )
    if table is None or not len(table):
        raise InputError(
            f"{origin} is a GEO series matrix with no table of values. For a sequencing study, "
            "download the counts from the series' supplementary files."
        )
    return [replace(table, notes=[], choices={})]


def _read(table: RawTable, options: TableOptions, known: KnownGenes) -> list[GeneRows]:
    ids = options.id or table.column("identifier", "idref")  # A GEO DataSet has symbols too.
    if ids and not options.id and table.counted_rows(ids):
        raise InputError(
            f"{table.origin}: column {ids} numbers the array's spots, and names no genes. In a "
            f'manifest, set id = "{ids}" and give the platform\'s gene for each spot as aliases.'
        )
    return read_gene_table(table, replace(options, id=ids or None), known)


GEO = Format(
    name="geo",
    title="GEO's series matrix",
    holds="genes",
    claims=starts_with("!Series_|!Sample_"),
    load=_load,
    recognises=lambda table: table.has("idref", r"gsm\d+"),
    read=_read,
)
