"""Many builds, over datasets, held-out labels and seeds. A stopped sweep resumes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from itertools import chain, islice
from operator import index
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.choice import get_backend
from gpu_starplast.backend.cluster import code_hash, connected
from gpu_starplast.backend.fallback import is_fallback_note, logger
from gpu_starplast.dataset.dataset import Dataset
from gpu_starplast.errors import InputError, StarplastError
from gpu_starplast.evaluation.nulls import NULLS
from gpu_starplast.io.loading import load_dataset
from gpu_starplast.pipeline.build import build
from gpu_starplast.pipeline.preparation import banned_evidence
from gpu_starplast.pipeline.stages import Progress
from gpu_starplast.settings import Settings
from gpu_starplast.space import Space, load_space

# Far more than a spread needs, and each one is a file.
MAX_SEEDS = 1000
# About as many gaps as a lab would follow up.
TOP_GAPS = 100
FACTS = (*(f"auroc_{null}" for null in NULLS), "fame_gap")
GROUP = ["dataset", "held_out"]

Source = Dataset | str | Path


@dataclass(frozen=True, eq=False)
class Sweep:
    """`builds` has a row a build, with its figures and its file."""

    builds: pd.DataFrame

    def spread(self) -> pd.DataFrame:
        """A row for each dataset, held-out label and figure: how it varies over the seeds."""
        figures = self.builds.set_index(GROUP)[[*FACTS, "gaps_shared"]].rename_axis(
            columns="figure"
        )
        grouped = figures.stack().groupby(level=[*GROUP, "figure"], sort=False)
        return grouped.agg(seeds="size", mean="mean", sd="std", min="min", max="max").reset_index()

    def __repr__(self) -> str:
        return (
            f"Sweep of {len(self.builds)} builds\n{self.spread().round(3).to_string(index=False)}"
        )


@dataclass(frozen=True, eq=False)
class _Job:
    dataset: str
    held_out: str
    data: Dataset
    settings: Settings
    backend: str
    threads: int | None
    key: str  # of everything that decides the result

    @property
    def title(self) -> str:
        without = f" without {self.held_out}" if self.held_out else ""
        return f"{self.dataset}{without}, seed {self.settings.seed}"

    @property
    def file(self) -> str:
        words = (
            f"{self.data.name[:40]} {self.held_out[:40]} seed{self.settings.seed} {self.key[:12]}"
        )
        return "-".join(re.findall(r"\w+", words, re.ASCII)).lower() + ".space"


def sweep(
    datasets: Source | Iterable[Source] | Mapping[str, Source],
    folder: str | Path,
    *,
    seeds: Iterable[int] = range(1, 6),
    hold_out: str | Iterable[str] = (),
    exclude: str | Iterable[str] | None = None,
    backend: str = "auto",
    threads: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Build each dataset with each seed: whole, and without each label of `hold_out` in turn.

    Parameters
    ----------
    datasets
        Datasets, or what `load_dataset` takes. A dict gives them names.
    folder
        Each space is saved here as it is finished. One that is already there, from the same data,
        settings and code, is not built again.
    seeds
        At most 1,000.
    hold_out
        Labels to exclude, one at a time.
    client
        A Dask client or a scheduler's address. Each build then runs on a worker.
    exclude, backend, threads, progress, **options
        As for `build`.
    """
    tell, folder = progress or (lambda _: None), Path(folder)
    seeds = list(dict.fromkeys(map(index, islice(seeds, MAX_SEEDS + 1))))
    if not 1 <= len(seeds) <= MAX_SEEDS:
        raise InputError(f"A sweep takes from 1 to {MAX_SEEDS:,} seeds.")
    settings = Settings(exclude=_labels(exclude), **options)
    tell("reading the datasets")
    named = _named(datasets, "auto" if client else backend)
    jobs = list(_jobs(named, _labels(hold_out), seeds, settings, backend, threads))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {folder} as a folder: {error.strerror}.") from error

    rows = {job: _row(job, kept, True) for job in jobs if (kept := _finished(job, folder))}
    tell(f"{len(rows)} of {len(jobs)} builds are already in {folder}")
    failures: list[tuple[_Job, StarplastError]] = []
    for job, space in _built([job for job in jobs if job not in rows], client):
        if isinstance(space, StarplastError):
            failures.append((job, space))
            continue
        if client:
            # A worker's own warnings stay on its machine.
            for note in filter(is_fallback_note, space.report.notes[len(job.data.notes) :]):
                logger.warning(note)
        space.save(folder / job.file)
        rows[job] = _row(job, space, False)
        tell(f"{len(rows)} of {len(jobs)}: built {job.title}")
    if failures:
        job, cause = failures[0]
        raise type(cause)(
            f"{len(failures)} of {len(jobs)} builds failed, and the rest are kept in {folder}. "
            f"The first was {job.title}: {cause}"
        )
    builds = pd.DataFrame([rows[job] | {"file": str(folder / job.file)} for job in jobs])
    builds["gaps_shared"] = builds.groupby(GROUP)["gaps_shared"].transform(_shared).astype(float)
    return Sweep(builds)


def fingerprint(data: Dataset) -> str:
    """Of all that a dataset holds. Checksums alone would miss one made or changed in memory."""
    notes = [note for note in data.notes if not is_fallback_note(note)]
    digest = sha256(repr((data.name, data.experiments, notes, data.checksums)).encode())
    for name, layer in data.layers.items():
        digest.update(repr((name, len(layer), layer.title, layer.kind, layer.built_from)).encode())
        for array in (layer.a, layer.b, layer.weights):
            digest.update(np.ascontiguousarray(array).data)
    for sets in data.standards.values():
        digest.update(repr((sets.name, sets.names, sets.title, sets.source)).encode())
        digest.update(sets.offsets.tobytes() + sets.members.tobytes())
    for frame in (data.genes.table, data.genes.aliases, data.measurements, data.labels):
        digest.update(repr((len(frame), frame.columns.tolist())).encode())
        digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return digest.hexdigest()


def _labels(labels: str | Iterable[str] | None) -> tuple[str, ...]:
    return (labels,) if isinstance(labels, str) else tuple(dict.fromkeys(labels or ()))


def _named(
    datasets: Source | Iterable[Source] | Mapping[str, Source], backend: str
) -> dict[str, Dataset]:
    if not isinstance(datasets, Mapping):
        listed = [datasets] if isinstance(datasets, Source) else list(datasets)
        datasets = {each.name if isinstance(each, Dataset) else str(each): each for each in listed}
        if len(datasets) < len(listed):
            raise InputError(
                "Two datasets have one name. Give each once, or a dict of them by name."
            )
    if not datasets:
        raise InputError("A sweep needs a dataset, such as toxoplasma.")
    return {
        name: each if isinstance(each, Dataset) else load_dataset(each, backend=backend)
        for name, each in datasets.items()
    }


def _jobs(
    datasets: dict[str, Dataset],
    labels: tuple[str, ...],
    seeds: list[int],
    settings: Settings,
    backend: str,
    threads: int | None,
) -> Iterator[_Job]:
    for name, data in datasets.items():
        content = fingerprint(data)
        for held in ((), *zip(labels)):
            without = replace(settings, exclude=(*settings.exclude, *held))
            # An unknown label stops the sweep now, not hours into it.
            banned_evidence(data, without)
            for seed in seeds:
                own = replace(without, seed=seed)
                key = sha256(repr((code_hash(), content, own)).encode()).hexdigest()
                yield _Job(name, "".join(held), data, own, backend, threads, key)


def _finished(job: _Job, folder: Path) -> Space | None:
    """A file that is missing, damaged or of another build is no result."""
    try:
        space = load_space(folder / job.file)
    except InputError:
        return None
    return space if space.contents.record.get("sweep_key") == job.key else None


def _built(jobs: list[_Job], client: Any) -> Iterator[tuple[_Job, Space | StarplastError]]:
    # Datasets and finished spaces are on the host, whichever backend builds them.
    with connected(client if jobs else None, get_backend("numpy")) as cluster:
        results = cluster.as_finished(_build, jobs) if cluster else enumerate(map(_build, jobs))
        for number, result in results:
            yield jobs[number], result


def _build(job: _Job) -> Space | StarplastError:
    """A failure is returned, so that the other builds go on."""
    try:
        space = build(job.data, backend=job.backend, threads=job.threads, **asdict(job.settings))
    except StarplastError as error:
        return error
    space.contents.record["sweep_key"] = job.key
    return space


def _row(job: _Job, space: Space, reused: bool) -> dict[str, Any]:
    facts, gaps = space.report.facts, space.gaps(TOP_GAPS * space.has_skill())
    return {
        "dataset": job.dataset,
        "held_out": job.held_out,
        "seed": job.settings.seed,
        **{name: facts[name] for name in FACTS},
        # The gaps themselves, until those of every seed are known.
        "gaps_shared": set(map(frozenset, zip(gaps["gene_a"], gaps["gene_b"], strict=True))),
        **{name: facts[name] for name in ("backend", "seconds")},
        "reused": reused,
    }


def _shared(gaps: pd.Series) -> list[float]:
    """The share of each seed's top gaps that another seed's list has too, on average."""
    lists, others = Counter(chain.from_iterable(gaps)), len(gaps) - 1
    return [
        sum(lists[gap] - 1 for gap in top) / (len(top) * others) if top and others else np.nan
        for top in gaps
    ]
