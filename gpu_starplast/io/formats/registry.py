"""Every format, and finding the one that an input has. To add one, write its file and list it."""

from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats import (
    anndata,
    biogrid,
    complex_portal,
    corum,
    edge_list,
    gaf,
    gene_table,
    gmt,
    mitab,
    orthofinder,
    set_table,
    sif,
    starplast,
    string,
)
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.tables.file import File, reading
from gpu_starplast.io.tables.frames import as_table
from gpu_starplast.io.tables.reading import read_tables
from gpu_starplast.io.tables.table import RawTable

# An input has the first format that recognises it.
_LISTED = (
    anndata.ANNDATA,
    sif.SIF,
    gmt.GMT,
    starplast.STARPLAST,
    gaf.GAF,
    corum.CORUM,
    complex_portal.COMPLEX_PORTAL,
    string.STRING,
    biogrid.BIOGRID,
    mitab.MITAB,
    orthofinder.ORTHOFINDER,
    set_table.SET_TABLE,
    edge_list.EDGE_LIST,
    gene_table.GENE_TABLE,
)
FORMATS = {each.name: each for each in _LISTED}
# An input's tables, each with its format. A plain table has none, and is read as its use demands.
Opened = list[tuple[RawTable, Format | None]]


def open_input(data: Any, name: str, options: FormatOptions) -> Opened:
    """The tables in a file or in an object, which messages call `name`."""
    stated = FORMATS[options.format] if options.format else None
    if not isinstance(data, Path):
        own = next((each for each in _LISTED if each.claims(data)), None)
        if stated and stated.load and stated is not own:
            raise InputError(f"{name}: format {stated.name} is for files.")
        tables = own.load(data, name) if own and own.load else [as_table(data, name)]
    else:
        with reading(data):
            file = File(data)
            own = stated or next((each for each in _LISTED if each.claims(file)), None)
            tables = own.load(file, data.name) if own and own.load else read_tables(file, options)
    return [(table, own or stated or _recognised(table)) for table in tables]


def _recognised(table: RawTable) -> Format | None:
    return next((each for each in _LISTED if each.recognises(table)), None)
