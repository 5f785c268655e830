"""SAINTexpress's list.txt."""

from gpu_starplast.io.formats.base.declared_networks import NetworkColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = NetworkColumns(
    ends=(("bait", "preygene"), ("bait", "prey")),
    weight=("saintscore", "avgp"),
    p_value=("bfdr", "fdr"),
)

SAINT = Format(
    name="saint",
    title="SAINT's results",
    holds="edges",
    recognises=lambda table: _COLUMNS.are_in(table) and table.has("saintscore|avgp"),
    read=_COLUMNS.read,
)
