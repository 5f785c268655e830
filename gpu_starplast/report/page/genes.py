"""The genes' names, and the rules by which a typed name is read."""

from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.dataset.genes import _DECORATIONS, Genes
from gpu_starplast.dataset.spellings import _YEAST_PROTEIN, SEPARATOR
from gpu_starplast.report.page import limits
from gpu_starplast.report.page.packing import compact


def gene_names(genes: Genes) -> dict[str, Any]:
    table, aliases, spellings = genes.table, genes.aliases, genes.spellings
    kept = aliases if len(aliases) <= limits.ALIASES else aliases.iloc[:0]
    described, described_genes, _ = spellings.tiers[-1]
    affixes = [*spellings._own_prefixes, _YEAST_PROTEIN]
    return {
        "ids": table["id"].tolist(),
        "symbols": table["symbol"].tolist(),
        "descriptions": clipped(table["description"]),
        "aliases": kept["alias"].tolist(),
        "aliasGenes": compact(kept["gene"].to_numpy(np.int32)),
        "aliasesLeftOut": len(aliases) - len(kept),
        "described": described.to_pylist(),
        "describedGenes": compact(described_genes),
        "separator": SEPARATOR,
        "decorations": [_replacement(*each) for each in _DECORATIONS],
        "affixes": [_replacement(pattern, r"\1") for pattern in affixes],
    }


def clipped(texts: pd.Series) -> list[str]:
    is_long = texts.str.len() > limits.DESCRIPTION
    return texts.mask(is_long, texts.str[: limits.DESCRIPTION - 1] + "…").tolist()


def _replacement(pattern: str, kept: str) -> tuple[str, str, str]:
    """The pattern, its flags and what is kept, as JavaScript writes them."""
    bare = pattern.removeprefix("(?i)")
    return bare, "i" * (bare != pattern), kept.replace("\\", "$")
