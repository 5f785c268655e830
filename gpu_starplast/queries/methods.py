"""A methods paragraph, and the sources to cite, from what a space records of its own build."""

from collections.abc import Iterable

import numpy as np

from gpu_starplast.evidence.terms.adamic_adar import AdamicAdar
from gpu_starplast.evidence.terms.base import Term
from gpu_starplast.evidence.terms.common_partners import CommonPartners
from gpu_starplast.evidence.terms.cosine import Cosine
from gpu_starplast.evidence.terms.diffusion import Diffusion
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.evidence.terms.experiments import Experiments
from gpu_starplast.evidence.terms.layers import Layers
from gpu_starplast.evidence.terms.links import Links
from gpu_starplast.evidence.terms.own_paths import OwnPaths
from gpu_starplast.evidence.terms.profile_similarity import ProfileSimilarity
from gpu_starplast.evidence.terms.random_walk import RandomWalk
from gpu_starplast.evidence.terms.shared_labels import SharedLabels
from gpu_starplast.model.default_weights import has_default_terms
from gpu_starplast.model.model import Scorer
from gpu_starplast.storage.contents import ALL_LAYERS, Contents
from gpu_starplast.storage.report import Report

# Each term of a ranking, as a paper would name it.
FEATURES: dict[type[Term], str] = {
    Links: "the pair's own edges, weighted by their rank in the network and down-weighted for "
    "genes with many edges",
    Layers: "the presence and rank of the pair's edge in each network",
    CommonPartners: "the degree-normalised number of partners shared in the measured networks",
    AdamicAdar: "the Adamic-Adar index on the union of the networks",
    ProfileSimilarity: "the similarity of the two measurement profiles after canonical correlation "
    "analysis",
    Experiments: "the agreement and distance of the two measurement profiles after canonical "
    "correlation analysis between linked genes",
    Cosine: "the cosine of the two measurement profiles",
    RandomWalk: "short random walks and a longer diffusion on one graph of the evidence",
    Diffusion: "two-step paths and a diffusion on each gene's strongest edges",
    SpectralEmbedding: "a spectral embedding of the union of the networks",
    SharedLabels: "a shared gene family label",
}
STARPLAST = (
    "starplast, by Einar Olafsson: the neighbour-space method that gpu-starplast builds on, and "
    "the assembly of the Toxoplasma and Plasmodium datasets that come with it"
)


def methods_text(contents: Contents, report: Report, scorer: Scorer) -> str:
    """See `Space.methods`."""
    record = contents.record
    sentences = [
        f"Gene pairs of {contents.name} ({len(contents.genes):,} genes) were scored with "
        f"gpu-starplast {record['version']} ({record['settings']['model']} model, seed "
        f"{record['settings']['seed']}, {record['backend']} backend).",
        *_evidence(contents, report),
        *_left_out(contents, report),
        *_ranking(contents, report, scorer),
        *_evaluation(contents, report),
        *_other_models(contents, report),
    ]
    return "\n".join([" ".join(sentences), "", *_sources(contents), ""])


def _evidence(contents: Contents, report: Report) -> Iterable[str]:
    network, table, parts = contents.evidence.network, contents.evidence.table, []
    for kind, noun in (("measured", "measured network"), ("annotation", "annotation network")):
        layers = [
            f"{contents.title(layer)}, {_count(size, 'edge')}"
            for layer, size in zip(network.layers, network.sizes, strict=True)
            if contents.sources[layer].kind == kind
        ]
        parts += [f"{_count(len(layers), noun)} ({'; '.join(layers)})"] * bool(layers)
    if table.columns:
        parts.append(
            f"{_count(len(table.columns), 'numeric column')} from "
            f"{_count(len(set(table.experiments)), 'experiment')}"
        )
    yield f"The evidence was {_joined(parts)}."
    yield (
        f"Edge weights{' and columns' * bool(table.columns)} were converted to percentile ranks"
        f"{', and missing values set to the middle rank' * (not table.measured.all())}."
    )
    if thinned := _noted(contents, report, "{} scores most pairs of"):
        yield f"Of {thinned}, which scored most pairs, only each gene's strongest were kept."


def _left_out(contents: Contents, report: Report) -> Iterable[str]:
    kinds = {source.kind for source in contents.sources.values()}
    unread = {"literature": "the literature", "derived": "other evidence"}
    if origins := [origin for kind, origin in unread.items() if kind in kinds]:
        yield f"Inputs declared as drawn from {' or from '.join(origins)} were not used."
    if excluded := contents.record["settings"]["exclude"]:
        yield (
            f"We withheld {_joined(excluded)}, together with the networks and columns that were "
            "declared to share a source or were found to restate "
            f"{'it' if len(excluded) == 1 else 'them'}."
        )


def _ranking(contents: Contents, report: Report, scorer: Scorer) -> Iterable[str]:
    used = [FEATURES[type(term)] for term, weights in scorer.terms if weights.any()]
    features = _joined(used, "; ") or "no feature, as none had any weight"
    if is_fixed := has_default_terms(scorer.model):
        yield f"A pair's score was a weighted sum of {features}."
        yield (
            "The weights are the same for every dataset, and were fitted beforehand on curated "
            "complexes and pathways."
        )
    else:
        yield (
            "For each tested network, an L2-regularised logistic regression was trained to tell "
            "its edges from "
            + (
                "degree-matched non-pairs, and these models were averaged."
                if contents.record["settings"]["model"] == "logistic"
                else "degree-matched and rewired non-pairs, and the models that beat rewired "
                "networks (or all, if none did) were averaged."
            )
        )
        yield f"The features with weight were {features}."
    weights, note = report.weights().set_index("source")["weight"], "{} was computed from the table"
    if computed := _noted(contents, report, note):
        yield f"Networks computed from the columns ({computed}) counted only through those columns."
    if weightless := [
        contents.title(layer)
        for layer in contents.evidence.layers
        if not weights.get(layer, 1) and not _is_noted(report, note.format(layer))
    ]:
        yield f"The edges of {_joined(weightless)} received no weight."
    yield (
        f"Scores were calibrated by Platt scaling on {'training' if is_fixed else 'held-out'} "
        "edges against as many degree-matched non-pairs, so a probability ranks pairs and is not "
        "an absolute chance of interaction."
    )
    settings = contents.record["settings"]
    if settings["search"] == "all":
        yield "Unrecorded links (gaps) were sought among all pairs of genes."
    else:
        yield (
            f"Unrecorded links (gaps) were sought among each gene's {settings['knn']} nearest "
            "genes by measurements."
        )


def _evaluation(contents: Contents, report: Report) -> Iterable[str]:
    facts, folds = report.facts, set(report.per_layer()["layer"])
    tested = [contents.title(layer) for layer in contents.evidence.layers if layer in folds]
    is_grouped = np.bincount(contents.genes.table["group"]).max() > 1
    yield (
        f"For the evaluation, {100 * contents.record['settings']['fraction']:g}% of the genes were "
        f"held out{' in whole gene groups' * bool(is_grouped)}. The edges among them in "
        f"{_joined(tested)} were predicted, one network at a time, without that network or any "
        "data declared or found to share its source."
    )
    if lone := _noted(contents, report, "{} is predicted from its own other edges"):
        yield (
            f"For want of other evidence, the test of {lone} could read that network's remaining "
            "edges, which shows consistency and not correctness."
        )
    nulls = report.frame().query("model == 'integrated'").set_index("null")
    hardest = nulls.loc["configuration"]
    rows = report.per_layer().query("model == 'integrated' and null == 'configuration'")
    every = rows["held_out_edges"][rows["layer"].isin(contents.evidence.layers)].sum()
    edges = _count(int(hardest["held_out_edges"]), "held-out edge")
    if hardest["held_out_edges"] < every:
        edges += " (omitting networks that appeared random or computed from the columns)"
    yield (
        f"On {edges}, the AUROC was "
        f"{hardest['auroc']:.3f} (95% CI {hardest['auroc_low']:.3f} to {hardest['auroc_high']:.3f})"
        f" against degree-preserving rewirings, {facts['auroc_degree_matched']:.3f} against "
        f"degree-matched non-pairs and {facts['auroc_random']:.3f} against random pairs."
    )
    if "NOT tested" in facts["verdict"]:
        yield "As those networks appear to be computed from the columns, this validates nothing."
    elif not facts["sound"]:
        yield "This is not clearly better than gene degree alone would do."


def _other_models(contents: Contents, report: Report) -> Iterable[str]:
    names = [name for name in contents.rankings if name != ALL_LAYERS]
    if layers := [name for name in names if name not in contents.standards]:
        has_paths = OwnPaths.name in contents.rankings[layers[0]].model.terms
        yield (
            "Predictions for a single network came from a logistic regression trained on that "
            f"network's edges{', combined with three-step paths within it' * has_paths}."
        )
    if not (taught := [name for name in names if name in contents.standards]):
        return
    grades, results = report.standards().query("type == 'model'"), []
    for name in taught:
        sets, rows = contents.standards[name], grades[grades["standard"] == name]
        own, default = (rows[rows["source"] == model].iloc[0] for model in ("taught", "default"))
        results.append(
            f"{own['average_precision']:.3f} for {sets.title or name} ({_count(len(sets), 'set')}; "
            f"default ranking {default['average_precision']:.3f}, base rate {own['base_rate']:.2g})"
        )
    yield (
        "For each collection of curated gene sets, the weights and the profile similarity were "
        "refitted on pairs that share a set, and the chance of sharing one was calibrated by "
        "isotonic regression in cross-validation over groups of genes formed by the sets."
    )
    yield f"The cross-validated average precision was {_joined(results)}."


def _sources(contents: Contents) -> Iterable[str]:
    """Of what was read. Inputs with one source stand on one line."""
    read = [*contents.evidence.layers, *dict.fromkeys(contents.evidence.table.experiments)]
    entries = [(_origin(contents, name), contents.title(name)) for name in read]
    entries += [
        (sets.source, sets.title or name)
        for name, sets in contents.standards.items()
        if name in contents.rankings
    ]
    by_source: dict[str, list[str]] = {}
    for source, title in entries:
        by_source.setdefault(source, []).append(title)
    uncited = by_source.pop("", [])
    yield from (
        "Sources to cite",
        f"- gpu-starplast {contents.record['version']}",
        f"- {STARPLAST}",
    )
    yield from (f"- {'; '.join(titles)}: {source}" for source, titles in by_source.items())
    if uncited:
        yield from ("", "No source is recorded for these (the manifest's key is `source`)")
        yield from (f"- {title}" for title in uncited)


def _origin(contents: Contents, name: str) -> str:
    """A source's own citation, or for a layer those of what it was built from."""
    source = contents.sources[name]
    if source.citation or not source.is_layer:
        return source.citation
    cited = dict.fromkeys(filter(None, map(contents.citation, source.built_from)))
    return f"built from {'; '.join(cited)}" if cited else ""


def _noted(contents: Contents, report: Report, words: str) -> str:
    """The titles of the layers of which a note says this."""
    layers = [each for each in contents.evidence.layers if _is_noted(report, words.format(each))]
    return _joined(map(contents.title, layers))


def _is_noted(report: Report, words: str) -> bool:
    return any(note.startswith(words) or f", {words}" in note for note in report.notes)


def _joined(items: Iterable[str], separator: str = ", ") -> str:
    *first, last = [*items] or [""]
    return f"{separator.join(first)}{separator.strip(', ')} and {last}" if first else last


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
