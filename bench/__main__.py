"""Time gpu-starplast and judge its answers, beside the peer where that is installed.

    python -m bench                                  the default parts, on every backend here
    python -m bench builds --sizes large --backends cupy
    python -m bench all --peer PYTHON --data FOLDER --curated FOLDER

Times are medians of warm runs. `first` is the first call in a process, imports included, and
compilation too if the caches are empty and `install` has not run. `+pandas` is what a command takes
beyond importing pandas.
"""

import argparse
import json
import secrets
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bench.parts import ORGANISMS, PLANTED, REAL, Bench
from bench.processes import Failed, Figures, call

PARTS = ("install", "builds", "selftest", "rates", "commands", "counts", "proxies", "quality")
DEFAULT_PARTS = PARTS[:4]
# The figures that have a column, with its heading and decimals.
COLUMNS = {
    "seconds": ("seconds", 3),
    "first_call_seconds": ("first", 2),
    "over_pandas": ("+pandas", 2),
    "host_mb": ("host MB", 0),
    "device_mb": ("GPU MB", 0),
    "times_peer": ("x peer", 1),
}
ONLY_IN_JSON = ("name", "dataset", "engine", "cpu_seconds", "runs", "layers")


def main() -> None:
    options = _parse()
    try:
        machine = call("machine.describe")
        peer = options.peer and call("peer.describe", python=options.peer)
    except Failed as error:
        sys.exit(f"Cannot start: {error}")
    for facts in (machine, peer or {}):
        facts.pop("host_mb", None)
    machine["commit"] = options.commit or machine["commit"]
    options.backends = options.backends or machine["backends"]
    if absent := set(options.backends) - set(machine["backends"]):
        sys.exit(f"Cannot run {', '.join(absent)} here; gpu-starplast doctor says why.")
    results: Figures = {"machine": machine, "peer": peer, "seed": options.seed, "parts": {}}
    print(f"{_listed(machine)}\nseed {options.seed}")

    rows: list[Figures] = []

    def add(row: Figures) -> None:
        rows.append(row)
        print(_line(row), flush=True)
        # After every row, so that a run cut short keeps what it measured.
        options.output.write_text(json.dumps(results, indent=1) + "\n")

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch), add)
        for part in PARTS:
            if part in options.parts:
                rows = results["parts"][part] = []
                print(f"\n{part.upper():47}" + "".join(f"{h:>9}" for h, _ in COLUMNS.values()))
                getattr(bench, part)()
    print(f"\nWrote {options.output}.")
    sys.exit(any("failed" in row for part in results["parts"].values() for row in part))


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {p:10}{getattr(Bench, p).__doc__}" for p in PARTS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", default=DEFAULT_PARTS, help=f"all, or by default {DEFAULT_PARTS}")
    add(
        "--sizes",
        nargs="+",
        choices=[*ORGANISMS, *REAL, *PLANTED],
        help="for builds, commands and counts",
    )
    add("--backends", nargs="+", help="by default, all that work here")
    add("--peer", metavar="PYTHON", help="an interpreter that has starplast 0.45.0")
    add("--data", metavar="FOLDER", type=Path, help="holds the folders tudataset and yeast")
    add(
        "--curated",
        metavar="FOLDER",
        type=Path,
        help="holds the datasets human, yeast and ecoli, and standards/ORGANISM-complexes.gmt",
    )
    add("--repeats", type=int, default=5, help="warm runs at most; long ones get fewer")
    add("--seed", type=int, default=secrets.randbelow(10**6), help="by default a fresh one")
    add("--commit", help="to record, in a copy that git does not know")
    add("-o", "--output", type=Path, default=Path("benchmark.json"))
    options = parser.parse_args()
    if unknown := set(options.parts) - {"all", *PARTS}:
        parser.error(f"no part is called {', '.join(unknown)}")
    options.parts = PARTS if "all" in options.parts else options.parts
    if not options.output.parent.is_dir():
        parser.error(f"the folder {options.output.parent} does not exist")
    if not options.curated and (real := set(options.sizes or ()) & set(REAL)):
        parser.error(f"{', '.join(sorted(real))} needs --curated FOLDER")
    if options.curated and not (options.curated / "standards").is_dir():
        parser.error(f"{options.curated} has no folder standards")
    # Children start in the project's folder, so paths must not be relative to this one.
    options.data = options.data and options.data.resolve()
    options.curated = options.curated and options.curated.resolve()
    if options.peer:
        found = shutil.which(options.peer) or parser.error(f"cannot run {options.peer}")
        options.peer = str(Path(found).absolute())
    elif find_spec("starplast"):
        options.peer = sys.executable
    return options


def _line(row: Figures) -> str:
    line = f"{row['dataset']:12}{row['engine']:10}{row['name']:25}"
    rest = {key: value for key, value in row.items() if key not in (*COLUMNS, *ONLY_IN_JSON)}
    if "total" in row:  # counts
        parts = (
            row["stages"]
            | {"total": row["total"]}
            | {f"most {k}": v for k, v in row["most"].items()}
        )
        return "\n".join([line, *(f"{'':14}{k:22}{_listed(v)}" for k, v in parts.items() if v)])
    if "seconds" not in row:
        return line + _listed(rest)
    for key, (_, decimals) in COLUMNS.items():
        line += f"{row[key]:9.{decimals}f}" if key in row else " " * 9
    return line.rstrip() + (f"\n{'':14}{_listed(rest['stages'])}" if "stages" in rest else "")


def _listed(value: Any) -> str:
    if isinstance(value, dict):
        shown = {
            k: f"({_listed(v)})" if isinstance(v, dict) else _listed(v) for k, v in value.items()
        }
        return ", ".join(f"{key} {text}" for key, text in shown.items())
    return f"{value:.{3 if value < 10 else 0}f}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    main()
