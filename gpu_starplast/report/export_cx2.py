"""CX2, the format of Cytoscape and NDEx, with a style that tells measured from inferred."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from gpu_starplast.space.graphs import GeneGraph, records

_TYPES = {"f": "double", "b": "boolean"}
_ABOUT = (
    "A gpu-starplast neighbour space. Solid edges are measured, dashed ones inferred. A "
    "probability is against one degree-matched non-pair per edge, not an absolute chance."
)
# Elements encoded at a time, which bounds memory.
_ELEMENTS = 2**14


def write_cx2(graph: GeneGraph, path: Path) -> None:
    nodes, ends = graph.nodes.drop(columns="gene"), graph.ends
    edges = graph.edges.drop(columns=["gene_a", "gene_b"])
    network = pd.DataFrame({"name": [graph.contents.name], "description": [_ABOUT]})
    frames = {"networkAttributes": network, "nodes": nodes, "edges": edges}
    joined = zip(ends.a.tolist(), ends.b.tolist(), records(edges), strict=True)
    aspects: dict[str, Iterable[dict[str, Any]]] = {
        "attributeDeclarations": [{name: _declared(frame) for name, frame in frames.items()}],
        "networkAttributes": records(network),
        "nodes": ({"id": k, "v": values} for k, values in enumerate(records(nodes))),
        "edges": ({"id": k, "s": a, "t": b, "v": v} for k, (a, b, v) in enumerate(joined)),
        "visualProperties": [_style()],
    }
    counts = [{"name": n, "elementCount": len(frames[n]) if n in frames else 1} for n in aspects]
    with path.open("w", encoding="ascii") as file:
        file.write('[{"CXVersion":"2.0","hasFragments":false},\n')
        for name, elements in {"metaData": counts, **aspects}.items():
            _write_aspect(file, name, elements)
        file.write('{"status":[{"error":"","success":true}]}]\n')


def _write_aspect(file: IO[str], name: str, elements: Iterable[dict[str, Any]]) -> None:
    file.write(f'{{"{name}":[')
    elements, comma = iter(elements), ""
    while some := list(islice(elements, _ELEMENTS)):
        file.write(comma + json.dumps(some, separators=(",", ":"), check_circular=False)[1:-1])
        comma = ","
    file.write("]},\n")


def _declared(frame: pd.DataFrame) -> dict[Any, dict[str, str]]:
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
            "EDGE_LINE_STYLE": by("kind", "string", {"inferred": "dashed"}),
            "EDGE_LINE_COLOR": by("kind", "string", {"inferred": "#D55E00"}),
        },
    }
