"""Every format, and finding the one that an input has. To add one, write its file and list it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats import (
    alphapulldown,
    anndata,
    biogrid,
    biomart,
    bioplex,
    blast,
    complex_portal,
    corum,
    crosslinks,
    cytoscape,
    diann,
    edge_list,
    featurecounts,
    fragpipe,
    gaf,
    gene_info,
    gene_table,
    geo,
    gmt,
    hgnc,
    maxquant,
    mitab,
    networkx_edges,
    orthofinder,
    proteome_discoverer,
    saint,
    set_table,
    sgd,
    sif,
    spectronaut,
    starplast,
    string,
    string_names,
    uniprot,
)
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import FormatOptions
from gpu_starplast.io.tables.file import File, reading
from gpu_starplast.io.tables.frames import as_table
from gpu_starplast.io.tables.reading import read_tables
from gpu_starplast.io.tables.table import RawTable, unique_names

# An input has the first format that claims it or, failing that, the first that recognises it.
_LISTED = (
    sif.SIF,
    starplast.STARPLAST,
    anndata.ANNDATA,
    gmt.GMT,
    geo.GEO,
    networkx_edges.NETWORKX,
    # Networks
    cytoscape.CYTOSCAPE,
    string.STRING,
    biogrid.BIOGRID,
    mitab.MITAB,
    saint.SAINT,
    crosslinks.CROSSLINKS,
    bioplex.BIOPLEX,
    blast.BLAST,
    alphapulldown.ALPHAPULLDOWN,
    # Sets
    gaf.GAF,
    corum.CORUM,
    complex_portal.COMPLEX_PORTAL,
    orthofinder.ORTHOFINDER,
    # Tables of genes
    maxquant.MAXQUANT,
    diann.DIANN,
    fragpipe.FRAGPIPE,
    spectronaut.SPECTRONAUT,
    proteome_discoverer.PROTEOME_DISCOVERER,
    featurecounts.FEATURECOUNTS,
    # Names
    string_names.STRING_INFO,
    string_names.STRING_ALIASES,
    uniprot.UNIPROT,
    hgnc.HGNC,
    gene_info.GENE_INFO,
    sgd.SGD,
    biomart.BIOMART,
    # Plain tables, which are never recognised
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
    if not tables:
        raise InputError(f"{getattr(data, 'name', name)} holds no edges.")
    opened = [(table, own or stated or _recognised(table)) for table in tables]
    if len(opened) == 1 and not opened[0][1] and options.header is None:
        # A format's own headings show where the header is, better than the rules for any table.
        for line, row in tables[0].top_rows:
            if _recognised(_with_headings(tables[0], row)):
                return open_input(data, name, replace(options, skip_rows=line - 1, header=True))
    return opened


def _with_headings(table: RawTable, row: list[str]) -> RawTable:
    names = unique_names((row + [""] * len(table.names))[: len(table.names)])
    return replace(table, cells=table.cells.rename_columns(names), has_header=True)


def _recognised(table: RawTable) -> Format | None:
    found = next((each for each in _LISTED if each.recognises(table)), None)
    # A pulldown may be a search engine's table of proteins with a column of baits added.
    return None if found and found.holds == "genes" and _is_pulldown(table) else found


def _is_pulldown(table: RawTable) -> bool:
    return table.has("bait(gene|protein|name|id)?")
