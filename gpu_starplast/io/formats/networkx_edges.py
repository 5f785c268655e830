"""The edge list that networkx writes by default: `A B {'weight': 0.5}`."""

import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.format import Format, starts_with
from gpu_starplast.io.formats.edge_list import read_edge_list
from gpu_starplast.io.tables.file import File
from gpu_starplast.io.tables.table import RawTable

_EDGE = r"^(?P<a>[^\s,]+)[\s,]+(?P<b>[^\s,]+)[\s,]+\{"
_WEIGHT = r"'weight': (?:np\.\w+\()?(?P<weight>[^,)}]+)"


def _load(file: File, origin: str) -> list[RawTable]:
    file.count_lines()
    with file.text() as text:
        lines = pa.array([line for line in text if line.strip() and line[0] != "#"], pa.string())
    a, b = pc.extract_regex(lines, _EDGE).flatten()
    if a.null_count:
        line = lines.filter(a.is_null())[0].as_py().strip()[:40]
        raise InputError(f"{origin}: {line!r} is not two genes and their attributes in braces.")
    (weights,) = pc.extract_regex(lines, _WEIGHT).flatten()
    weighted = {"weight": weights} if weights.null_count < len(lines) else {}
    return [RawTable(origin, pa.table({"gene_a": a, "gene_b": b, **weighted}))]


NETWORKX = Format(
    name="networkx",
    title="networkx's edge list",
    holds="edges",
    claims=starts_with(r"[^\s,#]+[ \t,][^\s,]+[ \t,]\{('\w+': .*)?\}\s*$"),
    load=_load,
    read=read_edge_list,
)
