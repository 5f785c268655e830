"""The largest contributions to many pairs, as numbers and as the text of `top_evidence`."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cpu_fallback.explain_loops import keep_largest
from cpu_fallback.portable import stable_order
from gpu_starplast.backend.protocol import Array
from gpu_starplast.model.model import Scorer
from gpu_starplast.numerics.pairs import Pairs, spans
from gpu_starplast.storage.contents import Contents

# Sources named in `top_evidence`.
NAMED = 3
# Pairs explained at a time, and fewer if their contributions would pass this many.
EXPLAINED, CELLS = 2**14, 2**22
# Contributions that differ by less are in the order of their sources.
TIE = 1e-9


def largest_contributions(scorer: Scorer, pairs: Pairs, count: int) -> tuple[Array, Array]:
    """A row a pair: the places in `scorer.sources` of its largest contributions, and those."""
    shape = len(pairs), min(count, len(scorer.sources))
    places, largest = np.full(shape, len(scorer.sources), dtype=np.int32), np.zeros(shape)
    # In the order of their first genes, pairs find half of what they read in the cache.
    order = stable_order(np, pairs.a)
    sizes = np.array([len(term.sources) for term, _ in scorer.terms], dtype=int)

    def fill(part: slice) -> None:
        some = pairs[order[part]]
        # Where a term has many sources each is small, and most then fall short at a glance.
        for k in np.argsort(sizes, kind="stable"):
            (term, weights), first = scorer.terms[k], int(sizes[:k].sum())
            parts = np.ascontiguousarray(term.contributions(weights, some).T)
            keep_largest(len(parts), parts.size, parts, first, TIE, places[part], largest[part])

    parts = spans(len(pairs), min(EXPLAINED, CELLS // max(len(scorer.sources), 1)))
    # The first works out what the terms keep, which threads would otherwise all do at once.
    for some in (parts[:1], parts[1:]):
        scorer.evidence.backend.map(fill, some)
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return places.take(back, axis=0), largest.take(back, axis=0)


def top_evidence(contents: Contents, scorer: Scorer, pairs: Pairs) -> pd.Series:
    """Such as "crosslinks +1.39; diffusion +1.18". What rounds to 0 is left out."""
    places, largest = largest_contributions(scorer, pairs, NAMED)
    if not places.size:
        return pd.Series([""] * len(pairs), dtype=str)
    hundredths = np.rint(largest * 100).astype(np.int64)
    lowest, sources = int(hundredths.min()), len(scorer.sources)
    # Few phrases are distinct, so each is written once.
    codes, distinct = pd.factorize(((hundredths - lowest) * sources + places).ravel())
    titles = [contents.title(source) for source in scorer.sources]
    phrases = [
        f"{titles[place]} {(size + lowest) / 100:+.2f}" if size + lowest else ""
        for size, place in (divmod(each, sources) for each in distinct.tolist())
    ]
    first = pa.array(phrases, pa.large_string())
    later = pa.array([phrase and f"; {phrase}" for phrase in phrases], pa.large_string())
    codes = codes.reshape(places.shape)

    def join(part: slice) -> pa.Array:
        columns = [(later if k else first).take(each) for k, each in enumerate(codes[part].T)]
        return pc.binary_join_element_wise(*columns, pa.scalar("", pa.large_string()))

    texts = scorer.evidence.backend.map(join, spans(len(pairs), 4 * EXPLAINED))
    return pa.chunked_array(texts).to_pandas().astype(str)
