"""All that the page shows, as plain values and arrays."""

import json
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.evidence.terms.registry import CAPTIONS
from gpu_starplast.queries.gaps import Request, choose_gaps
from gpu_starplast.report import captions
from gpu_starplast.report.page.pairs import PARTNERS, choose_neighbourhoods, explain
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

# In each list: more than any lab will test, and still instant to sort and filter.
GAPS = 1000
# A few for each gene of the largest genome. Whole databases of synonyms would fill the page.
MAX_ALIASES = 300_000
# Characters of a description; some tables keep paragraphs there.
MAX_DESCRIPTION = 300
TABLES = ("nulls", "layers", "reliability", "weights", "hit_rates")


def page_content(space: Space) -> dict[str, Any]:
    near, report, contents = choose_neighbourhoods(space), space.report, space.contents
    neighbours = explain(space, near.pairs, near.logits)
    gaps = [_gaps(space, layer) for layer in (None, *space.layers)]
    sources = {source for each in (neighbours, *gaps) for source in each["sources"]}
    return {
        "summary": _records(report.summary()),
        "isSound": space.report.facts["sound"],
        "notes": report.notes,
        "tables": {name: _records(report.tables[name]) for name in TABLES},
        "sources": [
            [source, _about(contents, source)]
            for source in sorted({*sources, *contents.evidence.layers})
        ],
        "layers": contents.evidence.layers,
        "genes": _genes(space),
        "neighbours": neighbours,
        "partners": near.partners,
        "usualPartners": PARTNERS,
        "isExact": near.is_exact,
        "gaps": gaps,
        "gapLimit": GAPS,
        "words": {
            "nulls": captions.NULLS,
            "models": captions.MODELS,
            "ranking": captions.RANKING_MODEL,
            "auroc": captions.AUROC,
            "stated": captions.STATED,
            "observed": captions.OBSERVED,
        },
        "colours": captions.COLOURS,
    }


def _about(contents: Contents, source: str) -> dict[str, str]:
    computed = "" if source in contents.sources else CAPTIONS.get(source, "")
    return {"title": contents.title(source), "citation": contents.citation(source) or computed}


def _genes(space: Space) -> dict[str, Any]:
    table, aliases = space.genes.table, space.genes.aliases
    kept = aliases if len(aliases) <= MAX_ALIASES else aliases.iloc[:0]
    descriptions = table["description"]
    clipped = descriptions.str[: MAX_DESCRIPTION - 1] + "…"
    return {
        "ids": table["id"].tolist(),
        "symbols": table["symbol"].tolist(),
        "descriptions": descriptions.mask(
            descriptions.str.len() > MAX_DESCRIPTION, clipped
        ).tolist(),
        "degrees": space.contents.evidence.graph.degrees.astype(np.int32),
        "aliases": kept["alias"].tolist(),
        "aliasGenes": kept["gene"].to_numpy(np.int32),
        "aliasesLeftOut": len(aliases) - len(kept),
    }


def _gaps(space: Space, layer: str | None) -> dict[str, Any]:
    top = GAPS if space.has_skill(layer) else 0
    default = Request(top, per_gene=None, per_module=None, named=None, within=False, quiet=False)
    pairs, logits = choose_gaps(space.contents, space.scorer(layer), layer or ALL_LAYERS, default)
    return explain(space, pairs, logits, layer) | {"layer": layer or ""}


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Through pandas' own JSON, which writes a missing figure as null."""
    return json.loads(frame.to_json(orient="records"))
