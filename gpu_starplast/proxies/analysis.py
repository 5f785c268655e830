"""The structural-proxy analysis, from collections to its tables."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from cpu_fallback.threads import thread_map
from gpu_starplast.backend.fallback import run_with_fallback
from gpu_starplast.backend.protocol import Backend
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.streams import Stream
from gpu_starplast.proxies.collection import GraphCollection, is_graph
from gpu_starplast.proxies.defaults import RESAMPLES, SEED
from gpu_starplast.proxies.measurement import CollectionResult, check_classes, measure
from gpu_starplast.proxies.outcomes import Outcomes, read_outcomes
from gpu_starplast.proxies.sources import load_collection
from gpu_starplast.proxies.tracking import OutcomeResult, track

# Past this, more resamples change nothing that is reported.
MAX_RESAMPLES = 1_000_000

CAUTION = (
    "These are structural proxies, not mechanisms: only the Betti number is a topological "
    "invariant, and nothing here is causal."
)


@dataclass(frozen=True, eq=False, repr=False)
class ProxyAnalysis:
    """What `compare_proxies` found."""

    collections: tuple[CollectionResult, ...]
    outcomes: tuple[OutcomeResult, ...]
    resamples: int
    seed: int
    backend: str
    fallbacks: tuple[str, ...] = ()  # a note for each backend that failed before that one

    @property
    def table(self) -> pd.DataFrame:
        """A row for each collection and proxy."""
        return _stack("dataset", {each.name: each.proxies for each in self.collections})

    @property
    def components(self) -> pd.DataFrame:
        """A row for each collection and component of the five published proxies."""
        return _stack("dataset", {each.name: each.components for each in self.collections})

    @property
    def correlations(self) -> pd.DataFrame:
        """A row for each outcome and proxy."""
        return _stack("outcome", {each.outcome: each.proxies for each in self.outcomes})

    @property
    def verdicts(self) -> dict[str, str]:
        return {each.outcome: each.verdict for each in self.outcomes}

    @property
    def notes(self) -> list[str]:
        notes = [f"{each.name}: {note}" for each in self.collections for note in each.notes]
        for each in self.outcomes:
            if lacking := [one.name for one in self.collections if one.name not in each.values]:
                notes.append(f"{each.outcome} has no value for {', '.join(lacking)}.")
        return [*notes, *self.fallbacks]

    def grid(self, column: str = "separability") -> pd.DataFrame:
        """One column of `table`, with collections down and proxies across.

        Parameters
        ----------
        column
            Such as "separability" or "size_fixed".
        """
        rows = {each.name: each.proxies.set_index("proxy")[column] for each in self.collections}
        return pd.DataFrame(rows).T.rename_axis(index="dataset", columns=None)

    def __repr__(self) -> str:
        grid = self.grid().to_string(float_format="{:.4f}".format, index_names=False)
        return "\n".join([grid, *self.verdicts.values(), *self.notes])


def compare_proxies(
    collections: Any,
    *,
    outcomes: Outcomes | None = None,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    backend: str | Backend = "auto",
) -> ProxyAnalysis:
    """How well each structural proxy separates the classes, and whether it tracks any outcome.

    Parameters
    ----------
    collections : collection, list or mapping
        Anything that `load_collection` takes, a list of those, or a mapping from names to them.
    outcomes : path, DataFrame or mapping, optional
        A table with a row for each collection and a column for each outcome.
    resamples : int
        Draws for the intervals and p-values. 0 leaves those out.
    seed : int
        Decides every random draw.
    backend : str
        "auto", "rapids", "cupy" or "numpy".
    """
    if not isinstance(resamples, Integral) or not 0 <= resamples <= MAX_RESAMPLES:
        raise InputError(f"resamples must be from 0 to {MAX_RESAMPLES:,}, not {resamples!r}.")
    resamples, loaded = int(resamples), _load(collections)
    known = pd.DataFrame()
    if outcomes is not None:
        known = read_outcomes(outcomes, [each.name for each in loaded])

    def measure_all(engine: Backend) -> tuple[str, list[CollectionResult]]:
        with engine.running():
            return engine.name, engine.map(lambda c: measure(c, engine, resamples, seed), loaded)

    fallbacks: list[str] = []
    used, measured = run_with_fallback(measure_all, backend, fallbacks)
    table = _stack("dataset", {each.name: each.proxies for each in measured})
    stream = Stream(np, str(seed)).named("outcomes")
    tracked = tuple(track(known[name], table, resamples, stream) for name in known)
    return ProxyAnalysis(tuple(measured), tracked, resamples, int(seed), used, tuple(fallbacks))


def _load(given: Any) -> list[GraphCollection]:
    """Read and check every collection, so that a bad one is refused before any long work."""
    if isinstance(given, Mapping):
        loaded = [load_collection(source, name=str(name)) for name, source in given.items()]
    else:
        many = isinstance(given, Iterable) and not isinstance(given, str) and not is_graph(given)
        sources = list(given) if many else [given]
        if sources and is_graph(sources[0]):
            sources = [sources]
        loaded = thread_map(load_collection, sources)
    if not loaded:
        raise InputError("Give at least one collection.")
    name, times = Counter(each.name for each in loaded).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} collections are called {name}. Give each once, or rename one.")
    for each in loaded:
        check_classes(each)
    return loaded


def _stack(key: str, frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    if not frames:
        return pd.DataFrame(columns=[key])
    return pd.concat(frames, names=[key]).reset_index(key).reset_index(drop=True)
