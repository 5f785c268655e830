"""The table of proteins that Proteome Discoverer exports."""

from gpu_starplast.io.formats.base.declared_tables import TableColumns
from gpu_starplast.io.formats.base.format import Format

_COLUMNS = TableColumns(
    symbol=("genesymbol",),
    ids=("accession",),
    description=("description",),
    quantities=(
        r"abundances?normalizedf\d.*",
        r"abundancef\d.*",
        r"abundances?scaledf\d.*",
        "abundances?grouped(?!c[vo]|standard).+",
        "abundanceratio(?!(adj)?pvalue|variability|weight).+",
        "(number)?(of)?psms",
    ),
)

PROTEOME_DISCOVERER = Format(
    name="proteome_discoverer",
    title="Proteome Discoverer's proteins",
    holds="genes",
    recognises=lambda table: table.has(
        "accession", r"proteinfdrconfidence.*|sumpepscore|expqvalue.*|abundance(s?normalized)?f\d.*"
    ),
    read=_COLUMNS.read,
)
