"""Pairs as tables: who they are, who recorded them, and on what evidence they rank."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.threads import thread_map
from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.queries.records import kind_of, publishing_layers, recording_layers
from gpu_starplast.queries.top_evidence import top_evidence
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

# Some columns of a table by name, worked out on demand.
Columns = Callable[[], dict[str, Any]]
NAMES = {"gene": "id", "symbol": "symbol", "product": "description"}


def score_table(contents: Contents, scorer: Scorer, pairs: Pairs, logits: Array) -> pd.DataFrame:
    scores = _scores(contents, scorer, pairs, logits, ["gene"])
    return _table([*scores, partial(_published, contents, pairs)])


def pair_table(
    contents: Contents,
    scorer: Scorer,
    pairs: Pairs,
    logits: Array,
    layer: str = ALL_LAYERS,
    *,
    with_names: bool = True,
) -> pd.DataFrame:
    """`layer` is the layer or standard whose model `scorer` is."""
    return _table(
        [
            *_scores(contents, scorer, pairs, logits, list(NAMES) if with_names else ["gene"]),
            lambda: {"top_evidence": top_evidence(contents, scorer, pairs)},
            partial(_published, contents, pairs),
            lambda: {"in_layer": _in_layer(contents, scorer, pairs, layer)} if layer else {},
        ]
    )


def _table(parts: list[Columns]) -> pd.DataFrame:
    """The parts release the GIL, so they are worked out side by side."""
    found = thread_map(lambda part: part(), parts)
    return pd.DataFrame({k: v for columns in found for k, v in columns.items()}, copy=False)


def _scores(
    contents: Contents, scorer: Scorer, pairs: Pairs, logits: Array, names: list[str]
) -> list[Columns]:
    def named(end: str, genes: Array) -> dict[str, Any]:
        return {f"{x}_{end}": contents.genes.table[NAMES[x]].array.take(genes) for x in names}

    def scored() -> dict[str, Any]:
        chance = scorer.chance(logits)
        return {"probability": sigmoid(np, logits)} | ({} if chance is None else {"chance": chance})

    def recorded() -> dict[str, Any]:
        records = recording_layers(contents, pairs)
        kinds = records.column(kind_of(contents, layers) for layers in records.lists)
        return {"kind": kinds, "measured_in": records.column()}

    return [partial(named, "a", pairs.a), partial(named, "b", pairs.b), scored, recorded]


def _published(contents: Contents, pairs: Pairs) -> dict[str, Any]:
    return {"published": publishing_layers(contents, pairs).column()} if contents.literature else {}


def _in_layer(contents: Contents, scorer: Scorer, pairs: Pairs, layer: str) -> Array:
    if scorer.memberships:
        return scorer.memberships.judge(pairs)[0]
    network = contents.evidence.network
    return network.strengths[network.layers.index(layer)][network.graph.edge_numbers(pairs)] > 0
