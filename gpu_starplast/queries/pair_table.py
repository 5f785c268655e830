"""Pairs as tables: who they are, who recorded them, and on what evidence they rank."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.backend.protocol import Array
from gpu_starplast.evidence.network import Network
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.storage.contents import Contents

# Sources named in `top_evidence`.
NAMED = 3
# Pairs explained at a time, which bounds memory.
EXPLAINED = 2**12


def score_table(contents: Contents, scorer: Scorer, pairs: Pairs, logits: Array) -> pd.DataFrame:
    ids = contents.genes.table["id"].array
    names, codes = _recorders(contents.evidence.network, pairs)
    kinds = pd.Series(["measured" if name else "inferred" for name in names], dtype=str)
    return pd.DataFrame(
        {
            "gene_a": ids.take(pairs.a),
            "gene_b": ids.take(pairs.b),
            "probability": sigmoid(np, logits),
            **({} if (chance := scorer.chance(logits)) is None else {"chance": chance}),
            "kind": kinds.array.take(codes),
            "measured_in": pd.Series(names, dtype=str).array.take(codes),
        }
    )


def pair_table(contents: Contents, scorer: Scorer, pairs: Pairs, logits: Array) -> pd.DataFrame:
    genes, scores = contents.genes.table, score_table(contents, scorer, pairs, logits)
    columns = {
        f"{shown}_{side}": genes[stored].array.take(numbers)
        for side, numbers in (("a", pairs.a), ("b", pairs.b))
        for shown, stored in (("gene", "id"), ("symbol", "symbol"), ("product", "description"))
    }
    columns |= {name: scores[name] for name in scores.columns[2:]}
    parts = [pairs[part] for part in spans(len(pairs), EXPLAINED)]
    reasons = scorer.evidence.backend.map(partial(_top_evidence, contents, scorer), parts)
    texts = pa.chunked_array(reasons, pa.string()).to_pandas().astype(str)
    return pd.DataFrame(columns | {"top_evidence": texts})


def _top_evidence(contents: Contents, scorer: Scorer, pairs: Pairs) -> pa.Array:
    places, shares = largest_contributions(scorer, pairs, NAMED)
    titles = pa.array([contents.title(source) for source in scorer.sources], pa.string())
    named = []
    for place, share in zip(places.T, shares.T, strict=True):
        hundredths, codes = np.unique(np.rint(share * 100), return_inverse=True)
        sizes = pa.array([f"{x / 100:+.2f}" if x else None for x in hundredths], pa.string())
        named.append(pc.binary_join_element_wise(titles.take(place), sizes.take(codes), " "))
    # The largest is never skipped, as Arrow drops a row that has nothing to join.
    return pc.binary_join_element_wise(
        named[0].fill_null(""), *named[1:], "; ", null_handling="skip"
    )


def largest_contributions(scorer: Scorer, pairs: Pairs, count: int) -> tuple[Array, Array]:
    """A row a pair: the places in `scorer.sources` of its largest contributions, and those."""
    shares = np.ascontiguousarray(scorer.contributions(pairs).T)
    sizes, rows, places = np.abs(shares).round(9), np.arange(len(shares)), []
    for _ in range(min(count, len(scorer.sources))):
        places.append(sizes.argmax(axis=1))
        sizes[rows, places[-1]] = -1
    chosen = np.column_stack(places)
    return chosen, np.take_along_axis(shares, chosen, axis=1)


def _recorders(network: Network, pairs: Pairs) -> tuple[list[str], Array]:
    """The distinct lists of recording layers, the empty one first, and each pair's place there."""
    numbers = network.graph.edge_numbers(pairs)
    recorded = np.flatnonzero(numbers >= 0)
    lists: list[list[str]] = [[]]
    found = np.zeros(len(recorded), dtype=np.int64)
    for layer, strengths in zip(network.layers, network.strengths, strict=True):
        found, seen = pd.factorize(2 * found + (strengths[numbers[recorded]] > 0))
        lists = [lists[code // 2] + [layer] * (code % 2) for code in seen.tolist()]
    codes = np.zeros(len(pairs), dtype=np.int64)
    codes[recorded] = found + 1
    return ["", *map(", ".join, lists)], codes
