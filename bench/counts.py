"""Launches and transfers of the default build, counted over the tests' stand-ins."""

from collections import Counter
from contextlib import ExitStack

import gpu_starplast as gs
from bench.processes import Figures
from tests.support.backends import make_backend
from tests.support.device_counts import KINDS, counting

# Functions listed for each kind.
MOST_FREQUENT = 8


def build(dataset: str, backend: str, known: list[str]) -> Figures:
    """Counts by stage, and for each kind the functions that ask most often."""
    data, stages = gs.load_dataset(dataset, known=known, backend="numpy"), {}
    with ExitStack() as counters:

        def begin(stage: str) -> None:
            stages[stage] = counters.enter_context(counting())

        gs.build(data, backend=make_backend(f"{backend}-stand-in"), progress=begin)
    whole = sum(stages.values(), Counter())
    return {
        "stages": {stage: _totals(counts) for stage, counts in stages.items()},
        "total": _totals(whole),
        "most": {kind: dict(_of_kind(whole, kind).most_common(MOST_FREQUENT)) for kind in KINDS},
    }


def _totals(counts: Counter) -> dict[str, int]:
    return {kind: _of_kind(counts, kind).total() for kind in KINDS}


def _of_kind(counts: Counter, wanted: str) -> Counter:
    return Counter({place: count for (kind, place), count in counts.items() if kind == wanted})
