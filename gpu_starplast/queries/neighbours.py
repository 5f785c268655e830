"""Each gene's most probable partners among all genes."""

import numpy as np
import pandas as pd

from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.queries.shortlist import best_first

# Pairs scored at a time for the neighbours of many genes.
ROW_CELLS = 2**21


def nearest_pairs(scorer: Scorer, genes: Array, k: int) -> Pairs:
    """Each gene with its `k` best partners, best first. A gene with no evidence has none."""
    asked = pd.unique(genes[scorer.evidence.known[genes]])
    known = np.flatnonzero(scorer.evidence.known).astype(np.int32)
    found = [Pairs(asked[:0], asked[:0])]
    for part in spans(len(asked), ROW_CELLS // scorer.evidence.genes):
        for gene, logits in zip(asked[part], scorer.rows(asked[part]), strict=True):
            others = known[known != gene]
            pairs = Pairs(np.full_like(others, gene), others)
            found.append(pairs[best_first(pairs, logits[others], k)])
    return Pairs.join(np, found)
