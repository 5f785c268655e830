"""Crosslinks from xiFDR, xiVIEW, xQuest, XlinkX, MS Annika, MaxLynx and Scout."""

from gpu_starplast.dataset.cells import without
from gpu_starplast.io.formats.base.declared_networks import NetworkColumns, with_symbols
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = NetworkColumns(
    ends=(
        ("gene(name)?[a1]|alphagenemappings?", "gene(name)?[b2]|betagenemappings?"),
        ("(protein)?accessions?[a1]", "(protein)?accessions?[b2]"),
        ("proteins?[a1]|alphaproteinmappings?", "proteins?[b2]|betaproteinmappings?"),
    ),
    weight=("[li]dscore", "(max)?xlinkxscore", "(highest|bestcsm)?score"),
    p_value=("fdr", "qvalue", "linkfdr"),
)
_TELLING = (
    "(is)?decoy[12]|istt|fdrgroup|decoytype|[li]dscore|(max)?xlinkxscore|bestcsmscore"
    "|crosslinkproducttype|alphapeptide"
)


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    if not any(map(table.has, _COLUMNS.ends[0])):
        for name, side in (("gene_a", "[a1]"), ("gene_b", "[b2]")):
            if column := table.column(f"(protein)?descriptions?{side}"):
                # A description that lists several proteins gives no symbol.
                headers = without(table.text(column), table.where(column, "GN=.*;."))
                table = with_symbols(table, headers, name)
    return _COLUMNS.read(table, options, known)


CROSSLINKS = Format(
    name="crosslinks",
    title="crosslinks",
    holds="edges",
    recognises=lambda table: _COLUMNS.are_in(table) and table.has(_TELLING),
    read=_read,
)
