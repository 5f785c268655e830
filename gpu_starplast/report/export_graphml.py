"""GraphML, written a column at a time: an XML tree of a whole space takes gigabytes."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.queries.graphs import GeneGraph
from gpu_starplast.report import lines

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_TYPES = {"f": "double", "b": "boolean"}
# XML 1.0 cannot hold most controls. Tabs and line ends are escaped, or parsers would change them.
_ESCAPES = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], "\N{REPLACEMENT CHARACTER}") | {
    code: f"&#{code};" for code in b'&<>"\t\n\r'
}


def graphml(graph: GeneGraph) -> Iterator[bytes]:
    nodes = graph.nodes.rename(columns={"gene": "id"})
    edges = graph.edges.rename(columns={"gene_a": "source", "gene_b": "target"})
    keys = "".join([*_keys("node", nodes.iloc[:, 1:]), *_keys("edge", edges.iloc[:, 2:])])
    name = _escape(graph.contents.name)
    yield f'{_HEAD}{keys}<graph id="{name}" edgedefault="undirected">\n'.encode()
    yield from lines.render_blocks(nodes, partial(_elements, "node", 1))
    yield from lines.render_blocks(edges, partial(_elements, "edge", 2))
    yield b"</graph>\n</graphml>\n"


def _keys(tag: str, frame: pd.DataFrame) -> Iterator[str]:
    for place, (column, dtype) in enumerate(frame.dtypes.items()):
        name, kind = _escape(str(column)), _TYPES.get(dtype.kind, "string")
        yield f'<key id="{tag[0]}{place}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>\n'


def _elements(tag: str, attributes: int, frame: pd.DataFrame) -> pa.Array:
    """An element a row: the first columns give its XML attributes, and the rest its data."""
    parts = [f"<{tag}"]
    for name, column in frame.iloc[:, :attributes].items():
        parts += lines.enclose(f' {name}="', _cells(column), '"')
    parts.append(">")
    for place, (_, column) in enumerate(frame.iloc[:, attributes:].items()):
        parts += lines.enclose(f'<data key="{tag[0]}{place}">', _cells(column), "</data>")
    return lines.join(*parts, f"</{tag}>\n")


def _cells(column: pd.Series) -> pa.Array:
    cells = lines.cell_texts(column)
    if column.dtype.kind in _TYPES:
        return pc.ascii_lower(cells)  # XML spells True as true
    return lines.escape(cells, '&<>"\ufffe\uffff', _escape)


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)
