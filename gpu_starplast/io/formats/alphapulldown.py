"""AlphaPulldown's predictions, with a row for each job: `A_and_B`."""

import pyarrow.compute as pc

from gpu_starplast.dataset.cells import flags
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.declared_networks import NetworkColumns, with_ends
from gpu_starplast.io.formats.base.format import Format
from gpu_starplast.io.formats.base.options import EdgeOptions
from gpu_starplast.io.formats.base.parsed import EdgeList, KnownGenes
from gpu_starplast.io.tables.table import RawTable

_COLUMNS = NetworkColumns(
    ends=(("genea", "geneb"),), weight=("iptmptm", "iptm", "rankingconfidence")
)
_AND = r"(?i)_and_|\+"
# A chain's name without its residues or model. UniProt's sp|ACCESSION|NAME has lost its bars.
_CHAIN = r"(?i)^(?:(?:sp|tr)_([A-Z\d]+)_.*|(.*?)(?:_\d+-\d+)*(?:_ranked_\d+)?)$"


def _read(table: RawTable, options: EdgeOptions, known: KnownGenes) -> list[EdgeList]:
    column = table.find(table.column("jobs?") or "jobs")
    jobs = table.text(column).fill_null("")
    is_pair = flags(pc.equal(pc.count_substring_regex(jobs, _AND), 1))
    chains = pc.split_pattern_regex(jobs.filter(is_pair), _AND)
    if not is_pair.any():
        raise InputError(f"{table.origin} has no job of two proteins, named like A_and_B.")
    table = table.leaving_out(~is_pair, "jobs that are not of two proteins")
    a, b = (
        pc.replace_substring_regex(pc.list_element(chains, side), _CHAIN, r"\1\2")
        for side in (0, 1)
    )
    return _COLUMNS.read(with_ends(table, a, b), options, known)


ALPHAPULLDOWN = Format(
    name="alphapulldown",
    title="AlphaPulldown's predictions",
    holds="edges",
    recognises=lambda table: table.has("jobs?", "iptm(ptm)?|.*pdockq.*"),
    read=_read,
)
