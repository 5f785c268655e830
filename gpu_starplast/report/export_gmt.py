"""Modules as GMT, the format of gene sets that GSEA, g:Profiler and `--known` read."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import pandas as pd

from gpu_starplast.errors import InputError

_BREAKS = "[\t\r\n]"


def gmt(members: pd.DataFrame) -> Iterator[bytes]:
    """A line a module: its name, its known set or "na", and the ids of its genes."""
    if len(broken := members["gene"][members["gene"].str.contains(_BREAKS)]):
        raise InputError(f"GMT cannot hold the gene id {broken.iloc[0]!r}. Write a table instead.")
    rows = zip(*(members[name].tolist() for name in ("module", "known_set", "gene")), strict=True)
    for (module, known), genes in groupby(rows, itemgetter(0, 1)):
        texts = (
            re.sub(_BREAKS, " ", text) for text in (module, f"like {known}" if known else "na")
        )
        yield "\t".join([*texts, *map(itemgetter(2), genes)]).encode() + b"\n"
