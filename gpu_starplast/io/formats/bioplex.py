"""BioPlex's networks, undirected or from bait to prey."""

from gpu_starplast.io.formats.base.declared_networks import NetworkColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = NetworkColumns(
    ends=(
        ("symbola|baitsymbol", "symbolb|(prey)?symbol"),
        ("genea|baitgeneid", "geneb|(prey)?geneid"),
        ("uniprota|baituniprot", "uniprotb|preyuniprot"),
    ),
    weight=("pint(eraction)?",),
)
_TELLING = "pw(rong)?(id)?|pni|pnoint(eraction)?"

BIOPLEX = Format(
    name="bioplex",
    title="BioPlex",
    holds="edges",
    recognises=lambda table: _COLUMNS.are_in(table) and table.has("pint(eraction)?", _TELLING),
    read=_COLUMNS.read,
)
