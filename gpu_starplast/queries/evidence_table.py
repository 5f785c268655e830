"""One pair's probability, source by source, with what lets a reader check each."""

import numpy as np
import pandas as pd

from gpu_starplast.evidence.terms.details import GeneName, edge_detail
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.storage.contents import Contents


def evidence_table(
    contents: Contents, scorer: Scorer, pair: Pairs, weights: pd.DataFrame, layer: str
) -> pd.DataFrame:
    """Sources by falling size of contribution, then the intercept. `layer` is the one asked."""
    values, parts = scorer.values(pair)[:, 0], scorer.contributions(pair)[:, 0]
    details = scorer.details(pair, _namer(contents))
    if layer in scorer.evidence.layers and layer in scorer.sources:
        why = "it adds 0 here, as this is the layer that is asked about"
        details[scorer.sources.index(layer)] = edge_detail(scorer.evidence, layer, pair, why)
    order = np.argsort(-np.abs(parts).round(10), kind="stable")
    sources = [scorer.sources[place] for place in order]
    weight = dict(zip(weights["source"], weights["weight"], strict=True))
    intercept = scorer.model.intercept
    return pd.DataFrame(
        {
            "source": [*sources, "intercept"],
            "value": [*values[order], 1.0],
            "weight": [*(weight.get(source, np.nan) for source in sources), intercept],
            "contribution": [*(parts[order] + 0.0), intercept],
            "detail": [*(details[place] for place in order), "where every pair starts"],
            "title": [*map(contents.title, sources), "intercept"],
            "citation": [*map(contents.citation, sources), ""],
        }
    )


def _namer(contents: Contents) -> GeneName:
    symbols, ids = (contents.genes.table[column].array for column in ("symbol", "id"))
    return lambda gene: symbols[gene] or ids[gene]
