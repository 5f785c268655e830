"""The self-test of a dataset."""

from collections.abc import Iterable
from operator import index

import pandas as pd

from gpu_starplast.backend.fallback import run_with_fallback
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError
from gpu_starplast.evaluation.folds import Fold
from gpu_starplast.evaluation.selftest import COLUMNS, MIN_REWIRINGS, Score, run_self_test
from gpu_starplast.evidence.dense_layers import thin_dense_layers
from gpu_starplast.evidence.evidence import gather_evidence
from gpu_starplast.model.fitting import FoldTrainer
from gpu_starplast.model.model import Scorer
from gpu_starplast.model.recipes import FEW_EDGES
from gpu_starplast.pipeline.preparation import (
    banned_evidence,
    make_folds,
    shared_inputs,
    target_layers,
)
from gpu_starplast.pipeline.stages import Progress, Stages, require_dataset, using_threads
from gpu_starplast.settings import MAX_REWIRINGS, REWIRINGS, Settings, as_labels
from gpu_starplast.storage.contents import choose_layer


def hidden_edge_test(
    data: Dataset,
    layer: str | None = None,
    *,
    rewirings: int = REWIRINGS,
    model: str = Settings.model,
    exclude: str | Iterable[str] | None = None,
    seed: int = Settings.seed,
    fraction: float = Settings.fraction,
    backend: str | Backend = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Hide a layer (each measured one by default) and ask for its edges back: a row a layer.

    PASS means that the hidden edges beat the 95th percentile of their own rewirings by 0.05 AUROC.
    `frame.attrs["nulls"]` has each layer's list of rewired AUROCs.

    Parameters
    ----------
    data
        From `load_dataset` or `Dataset.from_frames`.
    layer
        The one measured layer to hide.
    rewirings
        The size of the null.
    model, exclude, seed, fraction, backend, threads, progress
        As for `build`.
    """
    require_dataset(data)
    if not MIN_REWIRINGS <= rewirings <= MAX_REWIRINGS:
        wanted = f"from {MIN_REWIRINGS} to {MAX_REWIRINGS:,}"
        raise InputError(f"rewirings must be {wanted}, not {rewirings}.")
    labels = as_labels(exclude)
    settings = Settings(model=model, exclude=labels, seed=index(seed), fraction=fraction)
    with using_threads(threads):
        return run_with_fallback(
            lambda engine: _test(data, layer, rewirings, settings, engine, progress), backend
        )


def _test(
    data: Dataset,
    layer: str | None,
    rewirings: int,
    settings: Settings,
    backend: Backend,
    progress: Progress | None,
) -> pd.DataFrame:
    model, stage = settings.model, Stages(backend, progress)
    with backend.running():
        with stage("gathering evidence"):
            data = thin_dense_layers(data)
            evidence = gather_evidence(backend, data, banned_evidence(data, settings))
            targets = target_layers(data, evidence)
            layers = targets if layer is None else [choose_layer(layer, targets)]
            every_fold = make_folds(data, evidence, targets, settings)
            folds = [fold for fold in every_fold if fold.layer in layers]
            shared = shared_inputs(evidence, every_fold, model)
        at_most = FEW_EDGES if model == "detailed" else None

        def fit(fold: Fold) -> Score:
            fitted = FoldTrainer(fold, shared, fold.training, fold.test.edges, at_most).fit(model)
            return Scorer(fitted, fold.evidence).logits

        with stage("fitting and rewiring"):
            rows = backend.map(lambda fold: run_self_test(fold, fit, rewirings), folds)
    frame = pd.DataFrame(rows, columns=list(COLUMNS))
    frame.attrs["nulls"] = {row["layer"]: row["null"].tolist() for row in rows if "null" in row}
    return frame
