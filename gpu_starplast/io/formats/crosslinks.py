"""Crosslinks from xiFDR, xQuest and XlinkX, and tables with the same headings."""

from gpu_starplast.io.formats.base.declared_networks import NetworkColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = NetworkColumns(
    ends=(
        ("gene(name)?[a1]", "gene(name)?[b2]"),
        ("(protein)?accessions?[a1]", "(protein)?accessions?[b2]"),
        ("proteins?[a1]", "proteins?[b2]"),
    ),
    weight=("[li]dscore", "(max)?xlinkxscore", "score"),
    p_value=("fdr", "qvalue"),
)
_TELLING = "(is)?decoy[12]|istt|fdrgroup|[li]dscore|(max)?xlinkxscore"

CROSSLINKS = Format(
    name="crosslinks",
    title="crosslinks",
    holds="edges",
    recognises=lambda table: _COLUMNS.are_in(table) and table.has(_TELLING),
    read=_COLUMNS.read,
)
