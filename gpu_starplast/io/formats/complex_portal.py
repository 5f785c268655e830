"""The Complex Portal's ComplexTAB."""

import pyarrow.compute as pc

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import KnownGenes, SetList
from gpu_starplast.io.formats.base.sets import listed_sets, row_names
from gpu_starplast.io.tables.table import RawTable

# The expanded list has the proteins of any complex within a complex.
_MEMBERS = ("expandedparticipantlist", "identifiersandstoichiometryofmoleculesincomplex")
_NOT_PROTEINS = r"(?i)\b(CHEBI:\d+|CPX-\d+|EBI-\d+|URS\w+)"
_STOICHIOMETRY_OR_ISOFORM = r"\([^)]*\)|-PRO_\d+|-\d\d?\b"


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[SetList]:
    columns = [table.find(options.members)] if options.members else table.columns(*_MEMBERS)
    if not columns:
        raise InputError(f"{table.origin} lists no molecules. Set members in a manifest.")
    cells = pc.coalesce(*map(table.text, columns)).fill_null("")
    cells = pc.replace_substring_regex(cells, f"{_NOT_PROTEINS}|{_STOICHIOMETRY_OR_ISOFORM}", "")
    names = row_names(table, table.column("complexac"), table.column("recommendedname"))
    # Brackets hold paralogs, of which a complex may have any.
    return [listed_sets(table, names, pc.split_pattern_regex(cells, r"[|,\[\]]+"))]


COMPLEX_PORTAL = Format(
    name="complex_portal",
    title="the Complex Portal's table",
    holds="sets",
    recognises=lambda table: table.has("complexac", "|".join(_MEMBERS)),
    read=_read,
)
