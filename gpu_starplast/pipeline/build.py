"""The pipeline: from a dataset to an evaluated space."""

from collections.abc import Iterable
from functools import partial
from operator import index
from typing import Any

from gpu_starplast.backend.cluster import connected
from gpu_starplast.backend.fallback import run_with_fallback
from gpu_starplast.backend.protocol import Backend, together
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.evidence.dense_layers import thin_dense_layers
from gpu_starplast.evidence.evidence import gather_evidence
from gpu_starplast.evidence.gap_rule import GapRule
from gpu_starplast.evidence.low_coverage import quiet_genes
from gpu_starplast.pipeline.hit_rates import measure_hit_rates
from gpu_starplast.pipeline.preparation import (
    banned_evidence,
    make_folds,
    shared_inputs,
    target_layers,
    usable_folds,
)
from gpu_starplast.pipeline.ranking import fit_and_find_candidates, rank_pairs
from gpu_starplast.pipeline.stages import (
    Progress,
    Stages,
    require_dataset,
    run_record,
    using_threads,
)
from gpu_starplast.pipeline.summary import summarise
from gpu_starplast.settings import Settings, as_labels
from gpu_starplast.space import Space
from gpu_starplast.storage.contents import ALL_LAYERS, Contents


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
    threads: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Space:
    """Build and evaluate the neighbour space of a dataset.

    Parameters
    ----------
    data
        From `load_dataset` or `Dataset.from_frames`.
    model
        "detailed", or "logistic" for starplast's model.
    search
        "all" searches every pair for gaps; "candidates" only each gene's nearest by measurements.
    exclude
        Labels, experiments or layers to hold out, with everything that restates them.
    seed
        Decides every random draw.
    knn, per_layer
        Each gene keeps its `knn` best gaps, and its `per_layer` strongest partners in each layer.
    fraction
        The share of genes held out for the evaluation.
    backend
        "rapids", "cupy", "numpy", or "auto" for the first of them that completes the build.
    threads
        CPU threads to use. By default, as many as BLAS has, or else every core.
    client
        A Dask client or a scheduler's address, to run the folds and the search on.
    progress
        Is called with the name of each stage as it begins.

    Examples
    --------
    >>> import gpu_starplast as gs
    >>> gs.build(gs.planted_organism()).gaps(3).shape[0]
    3
    """
    require_dataset(data)
    labels = as_labels(exclude)
    settings = Settings(model, search, labels, index(seed), index(knn), index(per_layer), fraction)
    fallbacks: list[str] = []
    with using_threads(threads):
        space = run_with_fallback(
            lambda engine: _build(data, settings, engine, client, progress), backend, fallbacks
        )
    space.report.notes.extend(fallbacks)
    return space


def _build(
    data: Dataset, settings: Settings, backend: Backend, client: Any, progress: Progress | None
) -> Space:
    model, search = settings.model, settings.search
    with backend.running(), connected(client, backend) as cluster:
        workers, stage = cluster or backend, Stages(backend, progress)
        with stage("gathering evidence"):
            data = thin_dense_layers(data)
            banned = banned_evidence(data, settings)
            evidence = gather_evidence(backend, data, banned)
        with stage("making folds"):
            every_fold = make_folds(data, evidence, target_layers(data, evidence), settings)
            folds, shortfalls = usable_folds(every_fold)
            shared = shared_inputs(evidence, every_fold, model)
        with stage("fitting and testing"):
            fits, candidates = fit_and_find_candidates(
                evidence, folds, shared, data.standards, settings, workers
            )
        with stage("calibrating"):
            integration = fits.integrate()
        with stage("ranking pairs"):
            rule = GapRule.of(data)
            quiet = quiet_genes(backend, evidence.table) if search == "all" else None
            rankings, hit_rates = together(
                backend,
                partial(rank_pairs, evidence, integration, candidates, rule, settings, workers),
                partial(measure_hit_rates, integration, rule, quiet, settings.knn),
            )
        with stage("reporting"):
            ranking = rankings[ALL_LAYERS]
            report = summarise(
                data, banned, shortfalls, integration, ranking, shared.sample, hit_rates
            )
            record = run_record(data, settings, stage)
            contents = Contents.of(data, evidence, rankings, record, quiet)
    return Space(contents, report.with_record(record))
