"""What `describe`, `modules` and `enrich` know, for all genes at once."""

from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.queries import enrichment
from gpu_starplast.queries.describe.description import EXPERIMENTS
from gpu_starplast.queries.describe.measurements import TAIL, outliers
from gpu_starplast.queries.describe.suggestions import NAMED, Functions
from gpu_starplast.report.page import limits
from gpu_starplast.report.page.genes import clipped
from gpu_starplast.report.page.levels import rounded
from gpu_starplast.report.page.packing import Steps, compact
from gpu_starplast.settings import MAX_FDR
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import Contents

MODULE_COLUMNS = [
    *("module", "size", "module_probability", "known_set", "known_members", "known_size"),
    *("standard", "recorded_pairs", "top_evidence"),
]


def labels(contents: Contents) -> list[dict[str, Any]]:
    """`codes` is 0 for a gene without the label, or else 1 more than the place of its class."""
    found = {}
    for name, column in contents.labels.items():
        codes, classes = pd.factorize(column)
        texts = clipped(pd.Series(classes, dtype=str))
        found[name] = {"name": name, "codes": compact(codes + 1), "classes": texts}
    costs = {name: sum(map(len, label["classes"])) for name, label in found.items()}
    kept = limits.smallest_fitting(costs, limits.LABEL_TEXT)
    return [label for name, label in found.items() if name in kept]


def known_sets(contents: Contents) -> dict[str, Any] | None:
    """All that `enrich` tests, or nothing: a part would give other false discovery rates."""
    if not contents.standards and contents.labels.columns.empty:
        return None
    known, coverage = enrichment._collections(contents, None, [])
    if len(known.genes) > limits.MEMBERSHIPS:
        return None
    collections = [
        {
            "name": each.name,
            "isStandard": place < len(contents.standards),
            "names": clipped(pd.Series(each.names, dtype=str)),
            "offsets": Steps(each.offsets),
            "members": compact(each.members),
            "covered": coverage[place],
        }
        for place, each in enumerate(known.collections)
    ]
    return {"collections": collections, "maxFdr": MAX_FDR, "similar": enrichment.SIMILAR}


def suggestions(contents: Contents) -> dict[str, Any]:
    functions, everyone = Functions(contents), np.arange(len(contents.genes))
    rows = functions.suggestions(everyone)
    rows = rows.assign(
        gene=contents.genes.match(rows["gene"]), more=np.maximum(rows["votes"] - NAMED, 0)
    )
    return {
        "rows": rows[["gene", "source", "set", "chance", "known", "neighbours", "more"]],
        "tests": functions.tests(everyone)[["source", "note"]].to_numpy().tolist(),
    }


def extremes(contents: Contents) -> dict[str, Any] | None:
    """The first few experiments in which each gene stands out, and how many there are."""
    if contents.evidence.table.ranks.size > limits.SEARCHED_VALUES:
        return None
    rows = outliers(contents, np.arange(len(contents.genes))).drop(columns="title")
    genes = contents.genes.match(rows["gene"])
    rows = rows.assign(
        gene=genes, value=rounded(rows["value"].to_numpy()), percentile=rows["percentile"].round(1)
    )
    is_first = np.arange(len(genes)) - np.searchsorted(genes, genes) < EXPERIMENTS
    counts = np.bincount(genes, minlength=len(contents.genes))
    return {"rows": rows[is_first], "counts": compact(counts), "tail": TAIL}


def modules(space: Space) -> dict[str, pd.DataFrame]:
    """The members of each module stand together, in the order of the modules."""
    members = space.modules().members
    rows = members[["gene", "firmness", "status"]].round(2)
    return {
        "modules": members.drop_duplicates("module")[MODULE_COLUMNS],
        "members": rows.assign(gene=space.genes.match(rows["gene"])),
    }
