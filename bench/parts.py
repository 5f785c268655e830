"""What each part of the benchmark measures."""

import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from bench.processes import Failed, Figures, call, run, typical
from bench.queries import QUERIES, Asked

ORGANISMS = ("toxoplasma", "plasmodium")
# The folders of other real organisms, in that of `--curated`.
REAL = {f"real-{name}": name for name in ("human", "yeast", "ecoli")}
# Edges drawn twice count once: 39 gives Toxoplasma's 37 a gene, and 690 ten million in all.
PLANTED = {
    "small": {"genes": 500, "columns": 36, "edges_per_gene": 12},
    "tenth": {"genes": 8_000, "columns": 360, "edges_per_gene": 39},  # of the large one
    "medium": {"genes": 16_000, "columns": 360, "edges_per_gene": 39},
    "big": {"genes": 30_000, "columns": 250, "edges_per_gene": 45},
    "human": {"genes": 20_000, "columns": 1000, "edges_per_gene": 690},
    "large": {"genes": 80_000, "columns": 360, "edges_per_gene": 39},
}
# The largest that the peer builds in a few minutes and gigabytes.
PEER_SIZES = (*ORGANISMS, "small", "medium", "big")
VARIANTS = {"logistic": {"model": "logistic", "search": "candidates"}, "default": {}}
NULL_ORGANISMS = 200
COMMAND = (sys.executable, "-m", "gpu_starplast")


class Bench:
    """Each public method is a part. `add` is handed each row as soon as it is measured."""

    def __init__(self, options: Namespace, scratch: Path, add: Callable[[Figures], None]) -> None:
        self._options, self._scratch, self._add = options, scratch, add
        self._caches: dict[str, dict[str, str]] = {}
        self._repeats, self._backends = options.repeats, options.backends
        self._real = list(REAL) if options.curated else []
        self._pandas: Figures | None = None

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
        for size in self._options.sizes or [*ORGANISMS, *self._real, "medium", "big", "large"]:
            # On the CPU the large one takes minutes, so it must be asked for.
            asked = self._options.sizes or size != "large"
            if not (backends := [name for name in self._backends if asked or name != "numpy"]):
                continue
            dataset = self._dataset(size)
            peer = self._peer("build", size, self._call("peer", "peer.build", dataset))
            for backend in backends:
                for name, variant in VARIANTS.items():
                    build = self._call(
                        backend, "calls.build", dataset, backend, self._known(size), variant
                    )
                    self._row(f"build, {name}", size, backend, build, peer)

    def selftest(self) -> None:
        """The self-test of one layer, loading included."""
        size, layer = "toxoplasma", "coexpression"
        theirs = self._call("peer", "peer.selftest", size, layer, 10)
        peer = self._peer("10 rewirings", size, theirs)
        for backend in self._backends:
            for model in ("logistic", "detailed"):
                options = {"layer": layer, "rewirings": 200, "model": model}
                ours = self._call(backend, "calls.selftest", size, backend, options)
                self._row(f"200 rewirings, {model}", size, backend, ours, peer)

    def commands(self) -> None:
        """Every command and its Python call, on the first backend. Queries run on the CPU."""
        backend = self._backends[0]
        pandas = self._run("", sys.executable, "-c", "import pandas")
        self._pandas = self._row("import pandas", "", "", pandas)
        self._command("--help", "", "", "--help")
        for size in self._options.sizes or ("small", *ORGANISMS, *self._real):
            dataset = self._dataset(size)
            layer = call("datasets.usual_layer", dataset)["layer"]
            if space := self._building(size, dataset, layer, backend):
                self._queries(size, dataset, layer, space)
        self._other_commands(backend)

    def counts(self) -> None:
        """Launches and transfers by stage, over the stand-ins. Needs the `test` extra."""
        for size in self._options.sizes or ORGANISMS:
            for name in ("cupy", "rapids"):
                counted = partial(
                    call, "counts.build", self._dataset(size), name, self._known(size)
                )
                self._row("over stand-ins", size, name, counted)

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

    def _building(self, size: str, dataset: str, layer: str, backend: str) -> Path | None:
        """The commands that read a dataset. Gives the space, if it was built."""
        space, known = self._scratch / "asked.space", self._known(size)
        given, standards = [dataset, "--backend", backend], [f"--known={file}" for file in known]
        self._command("check", size, backend, "check", *given, *standards)
        self._python("check", size, backend, "calls.check", dataset, backend, known)
        self._command("selftest", size, backend, "selftest", *given, "--layer", layer)
        self._python(
            "selftest", size, backend, "calls.selftest", dataset, backend, {"layer": layer}
        )
        # The peer is not run on the human data, so its Toxoplasma build is the yardstick.
        theirs = self._call("peer", "peer.build", "toxoplasma")
        peer = self._peer("build", "toxoplasma", theirs) if size == "real-human" else None
        words = ["build", *given, *standards, "-o", space]
        done = self._command("build", size, backend, *words, peer=peer)
        self._python("build", size, backend, "calls.build", dataset, backend, known, {})
        return space if done else None

    def _queries(self, size: str, dataset: str, layer: str, space: Path) -> None:
        pairs, other = str(self._scratch / "pairs.parquet"), str(self._scratch / "other.space")
        chosen = call("datasets.write_questions", space, pairs, self._options.seed)
        asked = Asked(
            chosen["genes"], chosen["label"], chosen["word"], pairs, other, str(self._scratch)
        )
        with suppress(Failed):  # The rows of `compare` then fail.
            run([*COMMAND, "build", dataset, "--exclude", layer, "-o", other])
        for name, query in QUERIES.items():
            if name == "annotate" and not asked.label:
                self._row(name, size, "", lambda: {"skipped": "the dataset has no label"})
                continue
            self._command(
                name, size, "numpy", *query.command.split(), space, *query.arguments(asked)
            )
            self._python(name, size, "numpy", "calls.query", name, space, asked)
        Path(other).unlink(missing_ok=True)

    def _other_commands(self, backend: str) -> None:
        """Those that are timed on one input only."""
        size, chosen = "toxoplasma", f"--backend={backend}"
        files = sorted(Path(self._dataset("small")).rglob("*.parquet"))
        self._command(
            "init", "small", "", "init", *files, "--force", "-o", self._scratch / "a.toml"
        )

        def sweep() -> Figures:
            with tempfile.TemporaryDirectory() as folder:  # A sweep would reuse what it finds.
                words = [*COMMAND, "sweep", size, "--seeds=1,2", "--folder", folder, chosen]
                return run(words, self._caches.get(backend))

        self._row("sweep, command", size, backend, partial(typical, sweep, self._repeats))
        self._python("sweep", size, backend, "calls.sweep", size, backend, [1, 2])
        choice = {"layer": "xlms", "label": "cellcycle_phase"}
        options = [f"--{option}={value}" for option, value in choice.items()]
        self._command("proxies", size, backend, "proxies", size, *options, chosen)
        self._python("proxies", size, backend, "calls.neighbourhood_proxies", size, backend, choice)
        self._command("doctor", "", "", "doctor")

    def _command(
        self, name: str, size: str, engine: str, *words: Any, peer: Figures | None = None
    ) -> Figures | None:
        def measure() -> Figures:
            figures = self._run(engine, *COMMAND, *words)()
            extra = self._pandas and {"over_pandas": figures["seconds"] - self._pandas["seconds"]}
            return figures | (extra or {})

        return self._row(f"{name}, command", size, engine, measure, peer)

    def _python(self, name: str, size: str, engine: str, function: str, *arguments: Any) -> None:
        self._row(f"{name}, Python", size, engine, self._call(engine, function, *arguments))

    def _known(self, size: str) -> list[str]:
        """A real organism is built with its curated complexes, which for human are CORUM's."""
        if size not in REAL:
            return []
        return [str(self._options.curated / "standards" / f"{REAL[size]}-complexes.gmt")]

    def _dataset(self, size: str) -> str:
        if size in ORGANISMS:
            return size
        if size in REAL:
            return str(self._options.curated / REAL[size])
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
