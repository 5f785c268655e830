"""Which backends work here, and how far each is from NumPy on each operation."""

import traceback
import warnings
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from gpu_starplast.backend.choice import NAMES, get_backend
from gpu_starplast.backend.failures import without_home
from gpu_starplast.errors import BackendError
from gpu_starplast.report.doctor_checks import OPERATIONS, Operation, Sample
from gpu_starplast.report.machine import loaded_cuda_libraries

Row = dict[str, Any]

COLUMNS = ["backend", "operation", "status", "difference", "milliseconds", "note", "detail"]
# What identical outputs allow.
TOLERANCE = 1e-9
# Large enough to time, small enough for a few seconds on a laptop.
GENES = 2000
UNFINISHED = {"status": "unfinished", "note": "The process crashed or was stopped in this check."}


def check_backends(
    *, genes: int = GENES, before_each: Callable[[list[Row]], None] = lambda _: None
) -> list[Row]:
    """A row for each operation of each backend that starts, and one for each that does not.

    `status` is `ok`, `wrong`, `failed` or `unavailable`. The time is that of a second run.
    `before_each` gets the rows as they would stand if the next check crashed the process.
    """
    rows: list[Row] = []
    expected: dict[str, list[Any]] = {}
    # NumPy comes first, and sets what is expected.
    for name in reversed(NAMES):
        row = {"backend": name, "operation": ""}
        before_each([*rows, row | UNFINISHED])
        try:
            sample = Sample(get_backend(name), genes)
        except BackendError as error:
            # Only a backend that is installed, and broke on starting, has a cause.
            outcome = _failure(error) if error.__cause__ else {"status": "unavailable"}
            rows.append(row | outcome | {"note": str(error)})
            continue
        for operation, run in OPERATIONS.items():
            row = {"backend": name, "operation": operation}
            before_each([*rows, row | UNFINISHED])
            rows.append(row | _check(sample, run, partial(expected.setdefault, operation)))
    return rows


def checks_table(rows: list[Row]) -> pd.DataFrame:
    texts = [{key: without_home(row.get(key, "")) for key in ("note", "detail")} for row in rows]
    return pd.DataFrame(rows, columns=COLUMNS).assign(**pd.DataFrame(texts))


def bug_report(rows: list[Row], facts: dict[str, str]) -> pd.DataFrame:
    """The checks, then a row of status `fact` for each fact about the machine."""
    facts = facts | {"loaded CUDA libraries": "\n".join(loaded_cuda_libraries()) or "none"}
    fact = {"backend": "", "status": "fact"}
    return checks_table([*rows, *(fact | {"operation": k, "note": v} for k, v in facts.items())])


def _check(sample: Sample, run: Operation, expect: Callable[[list[Any]], list[Any]]) -> Row:
    with warnings.catch_warnings(record=True) as caught:
        try:
            found, milliseconds = _timed(sample, run)
            row = _compare(found, expect(found)) | {"milliseconds": milliseconds}
        except Exception as error:  # Showing what fails, whatever it is, is the point.
            row = _failure(error)
    warned = dict.fromkeys(f"\n{each.category.__name__}: {each.message}" for each in caught)
    return row | {"detail": "".join([str(row["detail"]), *warned]).strip()}


def _failure(error: Exception) -> Row:
    detail = "".join(traceback.format_exception(error))
    return {"status": "failed", "note": f"{type(error).__name__}: {error}", "detail": detail}


def _timed(sample: Sample, run: Operation) -> tuple[list[Any], float]:
    with sample.backend.running():
        run(sample)
        sample.backend.synchronize()
        start = perf_counter()
        found = [sample.backend.to_host(array) for array in run(sample)]
    return found, round((perf_counter() - start) * 1000, 1)


def _compare(found: list[Any], expected: list[Any]) -> Row:
    differences, faults = [], []
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True), 1):
        if ours.shape != theirs.shape:
            differences.append(np.inf)
            faults.append(f"Result {number} has the shape {ours.shape}, not {theirs.shape}.")
            continue
        apart = np.abs(ours - theirs)
        differences.append(apart.max())
        # Written so that NaN counts as wrong.
        if len(wrong := np.argwhere(~(apart <= TOLERANCE))):
            first = tuple(wrong[0])
            faults.append(
                f"Result {number} differs in {len(wrong):,} of {ours.size:,} places. At "
                f"{wrong[0].tolist()} it has {ours[first]!r}, not {theirs[first]!r}."
            )
    return {
        "status": "wrong" if faults else "ok",
        "difference": float(np.max(differences)),
        "detail": "\n".join(faults),
    }
