"""What each part of the benchmark measures."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from bench.processes import Failed, Figures, call, run, typical

ORGANISMS = ("toxoplasma", "plasmodium")
# Edges drawn twice count once: 39 gives Toxoplasma's 37 a gene, and 690 ten million in all.
PLANTED = {
    "small": {"genes": 500, "columns": 36, "edges_per_gene": 12},
    "medium": {"genes": 16_000, "columns": 360, "edges_per_gene": 39},
    "big": {"genes": 30_000, "columns": 250, "edges_per_gene": 45},
    "human": {"genes": 20_000, "columns": 1000, "edges_per_gene": 690},
    "large": {"genes": 80_000, "columns": 360, "edges_per_gene": 39},
}
# The largest that the peer builds in a few minutes and gigabytes.
PEER_SIZES = (*ORGANISMS, "small", "medium", "big")
VARIANTS = {"logistic": {"model": "logistic", "search": "candidates"}, "default": {}}
LAYER = "coexpression"
NULL_ORGANISMS = 200
COMMAND = (sys.executable, "-m", "gpu_starplast")


class Bench:
    """Each public method is a part. `add` is handed each row as soon as it is measured."""

    def __init__(self, options: Namespace, scratch: Path, add: Callable[[Figures], None]) -> None:
        self._options, self._scratch, self._add = options, scratch, add
        self._caches: dict[str, dict[str, str]] = {}
        self._repeats, self._backends = options.repeats, options.backends

    def install(self) -> None:
        """The whole command: with empty caches of compiled code, again, and the peer's script."""
        words = [*COMMAND, "build", "toxoplasma", "-o", self._scratch / "first.space", "--backend"]
        peer = self._peer("whole script", "toxoplasma", self._peer_script)
        for backend in self._backends:
            # Later parts keep these caches, so that a fresh machine compiles only once.
            names = ("NUMBA_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")
            self._caches[backend] = {name: str(self._scratch / backend / name) for name in names}
            command = partial(run, [*words, backend], self._caches[backend])
            self._row("first run after install", "toxoplasma", backend, command, peer)
            again = partial(typical, command, self._repeats)
            self._row("whole command", "toxoplasma", backend, again, peer)
            if "builds" in self._options.parts:  # whose first calls must not have to compile
                plain = [f"--{option}={value}" for option, value in VARIANTS["logistic"].items()]
                with suppress(Failed):
                    run([*words, backend, *plain], self._caches[backend])

    def builds(self) -> None:
        """Loading and building in Python, stage by stage."""
        for size in self._options.sizes or [*ORGANISMS, "medium", "big", "large"]:
            # On the CPU the large one takes minutes, so it must be asked for.
            asked = self._options.sizes or size != "large"
            if not (backends := [name for name in self._backends if asked or name != "numpy"]):
                continue
            dataset = self._dataset(size)
            peer = self._peer("build", size, self._call("peer", "peer.build", dataset))
            for backend in backends:
                for name, variant in VARIANTS.items():
                    build = self._call(backend, "calls.build", dataset, backend, variant)
                    self._row(f"build, {name}", size, backend, build, peer)

    def selftest(self) -> None:
        """The self-test of one layer, loading included."""
        size = "toxoplasma"
        theirs = self._call("peer", "peer.selftest", size, LAYER, 10)
        peer = self._peer("10 rewirings", size, theirs)
        for backend in self._backends:
            for model in ("logistic", "detailed"):
                options = {"layer": LAYER, "rewirings": 200, "model": model}
                ours = self._call(backend, "calls.selftest", size, backend, options)
                self._row(f"200 rewirings, {model}", size, backend, ours, peer)

    def commands(self) -> None:
        """Every command and its Python call, on the first backend. Queries run on the CPU."""
        backend = self._backends[0]
        self._row("import pandas", "", "", self._run("", sys.executable, "-c", "import pandas"))
        self._row("--help", "", "", self._run("", *COMMAND, "--help"))
        for size in self._options.sizes or ("small", *ORGANISMS):
            dataset, space = self._dataset(size), self._scratch / "asked.space"
            for name, words, arguments in (
                ("check", [], []),
                ("selftest", ["--layer", LAYER], [{"layer": LAYER}]),
                ("build", ["-o", space], [{}]),
            ):
                command = self._run(backend, *COMMAND, name, dataset, "--backend", backend, *words)
                done = self._row(f"{name}, command", size, backend, command)
                python = self._call(backend, f"calls.{name}", dataset, backend, *arguments)
                self._row(f"{name}, Python", size, backend, python)
            if done:
                self._queries(size, space)

    def rates(self) -> None:
        """Matrix and memory rates, to hold the stages against."""
        for backend in self._backends:
            self._row("rates", "", backend, self._call(backend, "machine.rates", backend))

    def proxies(self) -> None:
        """The structural proxies, beside plain networkx."""
        folder = self._options.data and self._options.data / "tudataset"
        for backend in self._backends:
            caches = self._caches.get(backend)
            measure = partial(call, "calls.proxies", folder, backend, environment=caches)
            self._row("proxies", "", backend, measure)

    def quality(self) -> None:
        """Hidden edges, a held-out label, outside complexes and null organisms."""
        backend, peer, seed = self._backends[0], self._options.peer, self._options.seed
        tasks: list[tuple[Any, ...]] = [(name, "hidden_edges", name, seed) for name in ORGANISMS]
        tasks.append(("toxoplasma", "held_out_label", "toxoplasma", "compartment", seed))
        yeast = Path(self._options.data or self._scratch, "yeast")
        if (standard := yeast / "standards/yeast-IntAct-complex-modules.json").is_file():
            tasks.append(("yeast", "complexes", yeast, standard))
        else:
            reason = "needs --data FOLDER, with BIONIC's networks and standards in yeast"
            self._row("complexes", "yeast", "", lambda: {"skipped": reason})
        for size, task, *arguments in tasks:
            for model in ("detailed", "logistic", *["peer"] * bool(peer)):
                measure = partial(call, f"quality.{task}", *arguments, model, backend, peer)
                self._row(task.replace("_", " "), size, model, measure)
        for model in ("detailed", "logistic"):
            measure = partial(call, "quality.null_organisms", NULL_ORGANISMS, seed, model, backend)
            self._row("null organisms", "", model, measure)

    def _queries(self, size: str, space: Path) -> None:
        pairs, out = self._scratch / "pairs.parquet", self._scratch / "out"
        asked = call("datasets.write_questions", space, pairs, self._options.seed)
        genes = asked["genes"]
        for name, (command, *words) in {
            "neighbours": ["neighbours", genes[0]],
            "evidence": ["evidence", *genes[:2]],
            "gaps": ["gaps"],
            "pairs": ["pairs"],
            "score": ["score", pairs, "-o", f"{out}.parquet"],
            "report": ["report"],
            "page": ["report", "-o", f"{out}.html"],
            "expand": ["expand", *genes],
            "annotate": ["annotate", "--label", asked["label"]],
            "export": ["export", "-o", f"{out}.graphml"],
        }.items():
            whole = self._run("numpy", *COMMAND, command, space, *words)
            self._row(f"{name}, command", size, "numpy", whole)
            python = self._call("numpy", "calls.query", name, space, asked | {"pairs": pairs})
            self._row(f"{name}, Python", size, "numpy", python)

    def _dataset(self, size: str) -> str:
        if size in ORGANISMS:
            return size
        if not (folder := self._scratch / size).exists():
            shape = call("datasets.write_planted", folder, PLANTED[size], self._options.seed)
            del shape["host_mb"]
            self._row("shape", size, "", lambda: shape)
        return str(folder)

    def _run(self, backend: str, *words: Any) -> Callable[[], Figures]:
        return partial(typical, partial(run, list(words), self._caches.get(backend)), self._repeats)

    def _call(self, engine: str, function: str, *arguments: Any) -> Callable[[], Figures]:
        python = self._options.peer if engine == "peer" else sys.executable
        caches = self._caches.get(engine)
        return partial(call, function, *arguments, self._repeats, python=python, environment=caches)

    def _peer_script(self) -> Figures:
        start = time.perf_counter()
        figures = call("peer.script", "toxoplasma", python=self._options.peer)
        return figures | {"seconds": time.perf_counter() - start}

    def _peer(self, name: str, size: str, measure: Callable[[], Figures]) -> Figures | None:
        wanted = self._options.peer and size in PEER_SIZES
        return self._row(name, size, "peer", measure) if wanted else None

    def _row(
        self,
        name: str,
        size: str,
        engine: str,
        measure: Callable[[], Figures],
        peer: Figures | None = None,
    ) -> Figures | None:
        """A failure is a row too, so that one does not cost the rest."""
        row = {"name": name, "dataset": size, "engine": engine}
        try:
            row |= measure()
        except Failed as error:
            self._add(row | {"failed": str(error)})
            return None
        self._add(row | ({"times_peer": peer["seconds"] / row["seconds"]} if peer else {}))
        return row
