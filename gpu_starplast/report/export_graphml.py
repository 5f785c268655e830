"""GraphML, written a column at a time: an XML tree of a whole space takes gigabytes."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.numerics.pairs import spans
from gpu_starplast.space.graphs import GeneGraph

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
)
_TYPES = {"f": "double", "b": "boolean"}
# The ampersand comes first. A parser would turn the three blanks into others.
_SPECIAL = '&<>"\t\n\r'
# XML 1.0 has no way to write these.
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
# Rows turned into text at a time, which bounds memory.
_ROWS = 2**15


def write_graphml(graph: GeneGraph, path: Path) -> None:
    nodes = graph.nodes.set_index("gene").rename_axis("id")
    edges = graph.edges.set_index(["gene_a", "gene_b"]).rename_axis(["source", "target"])
    (name,) = _escaped([graph.contents.name]).to_pylist()
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(_HEAD)
        file.writelines([*_keys("node", nodes), *_keys("edge", edges)])
        file.write(f'<graph id="{name}" edgedefault="undirected">\n')
        for tag, frame in (("node", nodes), ("edge", edges)):
            for rows in spans(len(frame), _ROWS):
                file.writelines(_elements(tag, frame.iloc[rows]))
        file.write("</graph>\n</graphml>\n")


def _keys(tag: str, frame: pd.DataFrame) -> Iterator[str]:
    for place, name in enumerate(_escaped(frame.columns).to_pylist()):
        kind = _TYPES.get(frame.dtypes.iloc[place].kind, "string")
        yield f'<key id="{tag[0]}{place}" for="{tag}" attr.name="{name}" attr.type="{kind}"/>\n'


def _elements(tag: str, frame: pd.DataFrame) -> list[str]:
    """An element a row: the index gives its XML attributes, and the columns its data."""
    parts = [f"<{tag}"]
    for name in frame.index.names:
        parts += [f' {name}="', _escaped(frame.index.get_level_values(name)), '"']
    parts.append(">")
    for place, (_, column) in enumerate(frame.items()):
        data = f'<data key="{tag[0]}{place}">', _escaped(column), "</data>"
        parts.append(pc.binary_join_element_wise(*data, "").fill_null(""))
    return pc.binary_join_element_wise(*parts, f"</{tag}>\n", "").to_pylist()


def _escaped(values: pd.Series | pd.Index | list[str]) -> pa.Array:
    values = pa.array(values)
    texts = values.cast(pa.string())
    if (
        pa.types.is_floating(values.type)
        or not pc.any(pc.match_substring_regex(texts, f"[{_SPECIAL}]|{_FORBIDDEN}")).as_py()
    ):
        return texts
    for character in _SPECIAL:
        texts = pc.replace_substring(texts, character, f"&#{ord(character)};")
    return pc.replace_substring_regex(texts, _FORBIDDEN, "\N{REPLACEMENT CHARACTER}")
