"""Counts of what the stand-ins would ask of a card: launches, and transfers in both directions.

An array operation counts as one launch, though a sort or a solver takes several. A download also
makes the host wait, as does any operation whose result has a size that depends on the data.
"""

import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

KINDS = ("launches", "uploads", "downloads", "library_calls")
# Helpers with many callers, who say more about why something was asked for.
HELPERS = ("backend/cupy_backend.py", "numerics/fusing.py")

_open = []


@contextmanager
def counting():
    """Gives a `Counter` of (kind, the function of ours that asked). Only the innermost counts."""
    _open.append(Counter())
    try:
        yield _open[-1]
    finally:
        _open.pop()


def count(kind):
    if not _open:
        return
    frame = sys._getframe(1)
    while frame and not _is_ours(frame):
        frame = frame.f_back
    place = frame and f"{Path(frame.f_code.co_filename).stem}.{frame.f_code.co_qualname}"
    _open[-1][kind, place and place.split(".<locals>")[0]] += 1


def _is_ours(frame):
    is_product = frame.f_globals.get("__name__", "").startswith(("gpu_starplast", "cpu_fallback"))
    return is_product and not frame.f_code.co_filename.endswith(HELPERS)
