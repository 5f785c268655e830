"""How the plots of genes name a gene, a probability and a model."""

from gpu_starplast.queries.questions import ranking_key
from gpu_starplast.report.plots.canvas import short
from gpu_starplast.space import Space


def gene_name(space: Space, gene: str) -> str:
    row = space.genes.table.iloc[space.genes.find(gene)]
    return short(row["symbol"] or row["id"], 24)


def probability_text(probability: float) -> str:
    """Never 0 or 1, which no model can claim."""
    return {"0.000": "<0.001", "1.000": ">0.999"}.get(text := f"{probability:.3f}", text)


def model_name(space: Space, layer: str) -> str:
    key = ranking_key(space.contents, space.report, layer)
    return f"the model of {short(space.contents.title(key), 40)}"


def by_model(space: Space, layer: str | None) -> str:
    return f", by {model_name(space, layer)}" if layer else ""
