"""Pairs as tables: who they are, who recorded them, and on what evidence they rank."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.logistic import sigmoid
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.records import kind_of, publishing_layers, recording_layers
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

# Sources named in `top_evidence`.
NAMED = 3
# Pairs explained at a time, which bounds memory.
EXPLAINED = 2**12


def score_table(contents: Contents, scorer: Scorer, pairs: Pairs, logits: Array) -> pd.DataFrame:
    ids, records = contents.genes.table["id"].array, recording_layers(contents, pairs)
    columns = {
        "gene_a": ids.take(pairs.a),
        "gene_b": ids.take(pairs.b),
        "probability": sigmoid(np, logits),
        "chance": scorer.chance(logits),
        "kind": records.column(kind_of(contents, layers) for layers in records.lists),
        "measured_in": records.column(),
        "published": publishing_layers(contents, pairs).column() if contents.literature else None,
    }
    return pd.DataFrame({name: each for name, each in columns.items() if each is not None})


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
    genes, scores = contents.genes.table, score_table(contents, scorer, pairs, logits)
    for place, end, numbers in ((2, "b", pairs.b), (1, "a", pairs.a)) * with_names:
        scores.insert(place, f"product_{end}", genes["description"].array.take(numbers))
        scores.insert(place, f"symbol_{end}", genes["symbol"].array.take(numbers))
    parts = [pairs[part] for part in spans(len(pairs), EXPLAINED)]
    reasons = scorer.evidence.backend.map(partial(_top_evidence, contents, scorer), parts)
    scores.insert(
        list(scores).index("measured_in") + 1,
        "top_evidence",
        pa.chunked_array(reasons, pa.string()).to_pandas().astype(str),
    )
    if layer:
        scores["in_layer"] = _in_layer(contents, scorer, pairs, layer)
    return scores


def _in_layer(contents: Contents, scorer: Scorer, pairs: Pairs, layer: str) -> Array:
    if scorer.memberships:
        return scorer.memberships.judge(pairs)[0]
    network = contents.evidence.network
    return network.strengths[network.layers.index(layer)][network.graph.edge_numbers(pairs)] > 0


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
