"""GraphML, written a column at a time: an XML tree of a whole space takes gigabytes."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
import pyarrow as pa

from gpu_starplast.queries.graphs import GeneGraph
from gpu_starplast.report import lines

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_TYPES = {"f": "double", "b": "boolean"}
# XML 1.0 has no way to write most controls, and a parser would turn the three blanks into others.
_ESCAPES = dict.fromkeys(lines.CONTROLS + "\ufffe\uffff", "\N{REPLACEMENT CHARACTER}") | {
    character: f"&#{ord(character)};" for character in '&<>"\t\n\r'
}
_TRANSLATION = str.maketrans(_ESCAPES)


def graphml(graph: GeneGraph) -> Iterator[bytes]:
    nodes = graph.nodes.rename(columns={"gene": "id"})
    edges = graph.edges.rename(columns={"gene_a": "source", "gene_b": "target"})
    keys = "".join([*_keys("node", nodes.iloc[:, 1:]), *_keys("edge", edges.iloc[:, 2:])])
    name = _escape(graph.contents.name)
    yield f'{_HEAD}{keys}<graph id="{name}" edgedefault="undirected">\n'.encode()
    yield from lines.rendered(nodes, partial(_elements, "node", 1))
    yield from lines.rendered(edges, partial(_elements, "edge", 2))
    yield b"</graph>\n</graphml>\n"


def _keys(tag: str, frame: pd.DataFrame) -> Iterator[str]:
    for place, (column, dtype) in enumerate(frame.dtypes.items()):
        name, kind = _escape(str(column)), _TYPES.get(dtype.kind, "string")
        yield f'<key id="{tag[0]}{place}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>\n'


def _elements(tag: str, attributes: int, frame: pd.DataFrame) -> pa.Array:
    """An element a row: the first columns give its XML attributes, and the rest its data."""
    parts = [f"<{tag}"]
    for name, column in frame.iloc[:, :attributes].items():
        parts += lines.framed(f' {name}="', _cells(column), '"')
    parts.append(">")
    for place, (_, column) in enumerate(frame.iloc[:, attributes:].items()):
        parts += lines.framed(f'<data key="{tag[0]}{place}">', _cells(column), "</data>")
    return lines.joined(*parts, f"</{tag}>\n")


def _cells(column: pd.Series) -> pa.Array:
    return lines.escaped(lines.arrow_texts(column), "".join(_ESCAPES), _escape)


def _escape(text: str) -> str:
    return text.translate(_TRANSLATION)
