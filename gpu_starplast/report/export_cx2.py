"""CX2, the format of Cytoscape and NDEx, with a style that tells the kinds of pair apart."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from gpu_starplast.backend.protocol import Array
from gpu_starplast.queries.graphs import GeneGraph
from gpu_starplast.report import lines

_TYPES = {"f": "double", "b": "boolean"}
_ABOUT = (
    "A gpu-starplast neighbour space. Solid edges are measured, dotted ones share only an "
    "annotation, and dashed ones are inferred. A probability is against one degree-matched "
    "non-pair per edge, not an absolute chance."
)


def cx2(graph: GeneGraph) -> Iterator[bytes]:
    network = pd.DataFrame({"name": [graph.contents.name], "description": [_ABOUT]})
    nodes, ends = graph.nodes.drop(columns="gene"), graph.ends
    edges = graph.edges.drop(columns=["gene_a", "gene_b"])
    frames = {"networkAttributes": network, "nodes": nodes, "edges": edges}
    aspects = {
        "attributeDeclarations": _small_aspect(
            {name: _declarations(each) for name, each in frames.items()}
        ),
        "networkAttributes": _small_aspect(network.iloc[0].to_dict()),
        "nodes": _elements(nodes),
        "edges": _elements(edges, s=ends.a, t=ends.b),
        "visualProperties": _small_aspect(_style()),
    }
    counts = [{"name": n, "elementCount": len(frames[n]) if n in frames else 1} for n in aspects]
    yield b'[{"CXVersion":"2.0","hasFragments":false},\n'
    for name, blocks in {"metaData": _small_aspect(*counts), **aspects}.items():
        yield f'{{"{name}":'.encode()
        yield from map(_ascii, blocks)
        yield b"},\n"
    yield b'{"status":[{"error":"","success":true}]}]\n'


def _small_aspect(*elements: dict[Any, Any]) -> Iterator[bytes]:
    yield json.dumps(elements, separators=(",", ":")).encode()


def _elements(values: pd.DataFrame, **ends: Array) -> Iterator[bytes]:
    """Nodes, or edges with their source `s` and target `t`. Attributes go under the key `v`."""
    numbers = pd.DataFrame({"id": range(len(values)), **ends})
    members = partial(lines.json_members, keep_missing=False)

    def render(rows: pd.DataFrame) -> pa.Array:
        own, attributes = rows.iloc[:, : numbers.shape[1]], rows.iloc[:, numbers.shape[1] :]
        return lines.join(",{", *members(own), ',"v":{', *members(attributes), "}}")

    return lines.json_array(pd.concat([numbers, values], axis=1), render)


def _ascii(block: bytes) -> bytes:
    """Escape all but ASCII, since NDEx's own reader opens a file in the locale's encoding."""
    if block.isascii():
        return block
    return re.sub(rb"[\x7f-\xff]+", lambda run: json.dumps(run[0].decode())[1:-1].encode(), block)


def _declarations(frame: pd.DataFrame) -> dict[Any, dict[str, str]]:
    return {name: {"d": _TYPES.get(kind.kind, "string")} for name, kind in frame.dtypes.items()}


def _style() -> dict[str, Any]:
    def by(attribute: str, kind: str, looks: dict[Any, str]) -> dict[str, Any]:
        choices = [{"v": value, "vp": look} for value, look in looks.items()]
        definition = {"attribute": attribute, "type": kind, "map": choices}
        return {"type": "DISCRETE", "definition": definition}

    label = {"type": "PASSTHROUGH", "definition": {"attribute": "label", "type": "string"}}
    node = {"NODE_SHAPE": "ellipse", "NODE_WIDTH": 36, "NODE_HEIGHT": 36}
    return {
        "default": {
            "network": {"NETWORK_BACKGROUND_COLOR": "#FFFFFF"},
            "node": node | {"NODE_BACKGROUND_COLOR": "#D5DDE5", "NODE_LABEL_COLOR": "#000000"},
            "edge": {"EDGE_WIDTH": 2, "EDGE_LINE_STYLE": "solid", "EDGE_LINE_COLOR": "#0072B2"},
        },
        "nodeMapping": {
            "NODE_LABEL": label,
            "NODE_BACKGROUND_COLOR": by("asked", "boolean", {True: "#F0E442"}),
        },
        "edgeMapping": {
            "EDGE_LINE_STYLE": by("kind", "string", {"annotated": "dotted", "inferred": "dashed"}),
            "EDGE_LINE_COLOR": by(
                "kind", "string", {"annotated": "#777777", "inferred": "#D55E00"}
            ),
        },
    }
