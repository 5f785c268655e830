"""Every measurement runs in a process of its own, so that peak memory and cold starts are true.

A child starts with its parent's peak memory, so the parent imports only the standard library.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

Figures = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
# Repeats stop once they have taken this long, as long runs vary little.
PATIENCE = 6.0
RSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


class Failed(Exception):
    """The child's last words, without this machine's folders."""


def run(words: list[Any], environment: dict[str, str] | None = None) -> Figures:
    """The time and peak memory of one command, from start to exit."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, words)),
            cwd=ROOT,
            env=os.environ | (environment or {}),
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            text = errors.read().decode(errors="replace").strip() or f"status {child.returncode}"
            print(text[-2000:], file=sys.stderr)
            raise Failed(re.sub(r"\S*/", "", text.splitlines()[-1]))
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "host_mb": usage.ru_maxrss / RSS_PER_MEGABYTE,
    }


def call(
    function: str,
    *arguments: Any,
    python: str = sys.executable,
    environment: dict[str, str] | None = None,
) -> Figures:
    """What `module.function` of this folder returns in a fresh process, and its peak memory."""
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        words = [python, "-m", "bench.processes", function, json.dumps(arguments, default=str)]
        peak = run([*words, answer], environment)["host_mb"]
        return json.loads(answer.read_text()) | {"host_mb": peak}


def typical(measure: Callable[[], Figures], repeats: int) -> Figures:
    """The run of median time among at most `repeats`, with the times of them all."""
    runs = [measure()]
    while len(runs) < repeats and sum(each["seconds"] for each in runs) < PATIENCE:
        runs.append(measure())
    times = [each["seconds"] for each in runs]
    middle = sorted(runs, key=lambda each: each["seconds"])[len(runs) // 2]
    return middle | {"seconds": median(times), "runs": times}


def first_and_warm(work: Callable[[], Any], repeats: int) -> Figures:
    """Time a first call and then its repeats. A dict that `work` returns joins the figures."""

    def measure() -> Figures:
        wall, cpu = time.perf_counter(), time.process_time()
        result = work()
        times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        return times | (result if isinstance(result, dict) else {})

    first = measure()["seconds"]
    return typical(measure, repeats) | {"first_call_seconds": first}


if __name__ == "__main__":
    module, name = sys.argv[1].split(".")
    figures = getattr(import_module(f"bench.{module}"), name)(*json.loads(sys.argv[2]))
    Path(sys.argv[3]).write_text(json.dumps(figures, default=float))
