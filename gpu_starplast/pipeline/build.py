"""The pipeline: from a dataset to an evaluated space."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from operator import attrgetter, index
from typing import Any

from gpu_starplast import __version__
from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.cluster import connected
from gpu_starplast.backend.protocol import Backend, together
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evidence.evidence import gather_evidence
from gpu_starplast.evidence.low_coverage import quiet_genes
from gpu_starplast.model.crossvalidation import fit_folds, unread_fold
from gpu_starplast.model.integration import integrate
from gpu_starplast.model.recipes import REPORTED
from gpu_starplast.model.shared_inputs import lay_groundwork
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.pipeline.hit_rates import measure_hit_rates
from gpu_starplast.pipeline.preparation import (
    banned_evidence,
    fold_beside,
    make_folds,
    target_layers,
)
from gpu_starplast.pipeline.ranking import candidate_keys, rank_pairs
from gpu_starplast.pipeline.stages import Progress, Stages
from gpu_starplast.pipeline.summary import tabulate
from gpu_starplast.settings import Settings, as_labels
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS, Contents, describe_sources


def build(
    data: Dataset,
    *,
    model: str = Settings.model,
    search: str = Settings.search,
    exclude: str | Iterable[str] | None = None,
    seed: int = Settings.seed,
    knn: int = Settings.knn,
    per_layer: int = Settings.per_layer,
    fraction: float = Settings.fraction,
    backend: str | Backend = "auto",
    client: Any = None,
    progress: Progress | None = None,
) -> Space:
    """Build and evaluate the neighbour space of a dataset.

    `exclude` holds labels out, with their closures. `fraction` of the genes are held out for the
    evaluation. Each gene keeps its `knn` nearest and its `per_layer` strongest partners in each
    layer. `client`, a Dask client or a scheduler's address, runs the folds and the search.

    >>> import gpu_starplast as gs
    >>> gs.build(gs.planted_organism()).gaps(3).shape[0]
    3
    """
    labels = as_labels(exclude)
    settings = Settings(model, search, labels, index(seed), index(knn), index(per_layer), fraction)
    backend = get_backend(backend)
    with backend.running(), connected(client, backend) as cluster:
        workers, stage = cluster or backend, Stages(backend, progress)
        with stage("gathering evidence"):
            banned = banned_evidence(data, settings)
            evidence = gather_evidence(backend, data, banned)
        with stage("making folds"):
            every_fold = make_folds(data, evidence, target_layers(data, evidence), settings)
            folds, shortfalls = _usable(every_fold, backend)
            stream = Stream(backend.xp, str(settings.seed))
            groundwork = lay_groundwork(evidence, REPORTED[model], stream)
        with stage("fitting and testing"):
            # Folds side by side wait on each other for the interpreter; the candidates seldom do.
            results, candidates = together(
                backend,
                partial(fit_folds, folds, groundwork, model, workers),
                partial(candidate_keys, evidence, settings, workers),
            )
            unread = unread_fold(folds, results, model)
            beside = unread and fold_beside(data, unread, settings)
            if beside and not beside.shortfall:
                folds.append(beside)
                results |= fit_folds([beside], groundwork, model, workers)
        with stage("calibrating"):
            outcome = integrate(evidence, groundwork, folds, results, model)
        with stage("ranking pairs"):
            rankings = rank_pairs(evidence, outcome, candidates, settings, workers)
            quiet = quiet_genes(backend, evidence.table) if search == "all" else None
            hit_rates = measure_hit_rates(folds, outcome, quiet, settings.knn)
        with stage("reporting"):
            ranking, sample = rankings[ALL_LAYERS], groundwork.sample
            report = tabulate(data, banned, folds, shortfalls, outcome, ranking, sample, hit_rates)
            record = {
                "version": __version__,
                "backend": backend.name,
                "settings": asdict(settings),
                "checksums": data.checksums,
                "seconds": stage.seconds,
            }
            contents = Contents(
                data.name,
                data.genes,
                data.labels,
                describe_sources(data),
                evidence,
                rankings,
                record,
                quiet,
            ).on_host()
    return Space(contents, report.with_record(record))


def _usable(folds: list[Fold], backend: Backend) -> tuple[list[Fold], list[str]]:
    """The folds with enough edges, and what the others lack."""
    shortfalls = backend.map(attrgetter("shortfall"), folds)
    if all(shortfalls):
        raise InputError(
            f"There is too little to learn from: {'; '.join(shortfalls)}. One measured layer of "
            "about 600 edges is enough; add one with --edges, or add these files to an organism."
        )
    usable = [fold for fold, lack in zip(folds, shortfalls, strict=True) if not lack]
    return usable, list(filter(None, shortfalls))
