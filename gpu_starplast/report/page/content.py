"""All that the page shows, as plain values, arrays and frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gpu_starplast.backend.protocol import together
from gpu_starplast.evaluation.memberships import LARGEST_SET
from gpu_starplast.evidence.terms.by_experiment import ABSENCE
from gpu_starplast.evidence.terms.registry import CAPTIONS
from gpu_starplast.report import captions
from gpu_starplast.report.page import descriptions, limits, links
from gpu_starplast.report.page.evaluation import evaluation
from gpu_starplast.report.page.genes import gene_names
from gpu_starplast.report.page.measurements import column_states, held_experiments, measurements
from gpu_starplast.report.page.neighbourhoods import partner_counts
from gpu_starplast.report.page.questions import LOGIT_UNIT, Question, held_pairs
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS, Contents

# As the page's other views call it.
DEFAULT_MODEL = "default model", captions.MODELS[captions.RANKING_MODEL][1]


def page_content(space: Space) -> dict[str, Any]:
    contents, backend = space.contents, space.contents.evidence.backend
    experiments, partners = held_experiments(space), partner_counts(space)
    states = column_states(space, experiments)

    def answers(name: str) -> dict[str, Any]:
        return Question(space, name, experiments, states).content(partners.get(name))

    parts: dict[str, Callable[[], Any]] = {
        "questions": partial(backend.map, answers, [ALL_LAYERS, *space.standards, *space.layers]),
        "modules": partial(descriptions.modules, space),
        "suggestions": partial(descriptions.suggestions, contents),
        "extremes": partial(descriptions.extremes, contents),
        "labels": partial(descriptions.labels, contents),
        "sets": partial(descriptions.known_sets, contents),
        "measurements": partial(measurements, space, experiments),
        "steps": partial(links.steps, space),
        "genes": partial(gene_names, space.genes),
        "evaluation": partial(evaluation, space),
    }
    with backend.running():
        found = dict(zip(parts, together(backend, *parts.values()), strict=True))
    return found | {
        "name": contents.name,
        "layers": links.layers(contents, held_pairs(found["questions"])),
        "hasEvidence": contents.evidence.known,
        "isQuiet": contents.quiet,
        "sources": _sources(contents, found["questions"]),
        "absence": ABSENCE,
        "logitUnit": LOGIT_UNIT,
        "gapLimit": limits.GAPS,
        "largestSet": LARGEST_SET,
        "words": {
            "nulls": captions.NULLS,
            "models": captions.MODELS | {captions.RANKING_MODEL: DEFAULT_MODEL},
            "ranking": captions.RANKING_MODEL,
            "auroc": captions.AUROC,
            "stated": captions.STATED,
            "observed": captions.OBSERVED,
        },
        "colours": captions.COLOURS,
        "layerColours": captions.LAYER_COLOURS,
    }


def _sources(contents: Contents, questions: list[dict[str, Any]]) -> list[tuple[str, Any]]:
    """Every layer, experiment, standard and computed source, with what a reader is told of it."""
    used = [source for question in questions for source in question["sources"]]
    found = {
        name: {
            "title": contents.title(name),
            "citation": contents.citation(name),
            "caption": "" if name in contents.sources else CAPTIONS.get(name, ""),
        }
        for name in [*contents.sources, *used]
    }
    for name, standard in contents.standards.items():
        found[name] = {"title": standard.title or name, "citation": standard.source, "caption": ""}
    return list(found.items())
