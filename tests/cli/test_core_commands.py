"""Building, asking and self-testing from the command line, as a user does."""

import io
import os
import re
import subprocess
import sys

import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.cli.app import main
from gpu_starplast.cli.terminal import print_table
from tests.support.organisms import as_frames, planted

A, B = "G000001", "G000002"
PRODUCT = "=HYPERLINK(A1) [bold]α\x1b[2J"  # noqa: RUF001
HEAVY = {"cupy", "cudf", "cugraph", "cuml", "cuda", "rmm", "numba", "llvmlite"}
QUERIES = {
    f"neighbours my.space {A} {B.lower()} -k 3": lambda s: s.neighbours([A, B], 3),
    f"neighbours my.space {B} --layer XLMS": lambda s: s.neighbours(B, layer="xlms"),
    "gaps my.space --top 7": lambda s: s.gaps(7),
    "gaps my.space --layer xlms --per-gene 1": lambda s: s.gaps(layer="xlms", per_gene=1),
    f"gaps my.space --top 4 --gene {A}": lambda s: s.gaps(4, genes=A),
    "report my.space --table hit_rates": lambda s: s.report.hit_rates(),
    "pairs my.space --top 9 --kind measured": lambda s: s.to_frame(9, kind="measured"),
    "score my.space asked.csv": lambda s: s.score([(B, A), (A, B)]),
    "score my.space asked.csv --layer xlms": lambda s: s.score([(B, A), (A, B)], layer="xlms"),
    f"evidence my.space {A} {B} --layer xlms": lambda s: s.evidence(A, B, layer="xlms"),
    f"describe my.space {A} --table links": lambda s: s.describe(A).links,
    "find my.space g00001": lambda s: s.find("g00001"),
    "report my.space --table nulls": lambda s: s.report.frame(),
    "report my.space --table layers": lambda s: s.report.per_layer(),
    "report my.space --table weights": lambda s: s.report.weights(),
    "report my.space --table reliability": lambda s: s.report.reliability(),
}
FILES = "--edges xlms.tsv --edges coexpression.tsv --table genes.csv --backend numpy"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, edges = tmp_path_factory.mktemp("lab"), as_frames(planted())[0]
    for name, frame in edges.items():
        frame.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    genes = planted().genes.table[["id", "description"]].join(planted().measurements)
    genes.loc[1, "description"] = PRODUCT
    genes.to_csv(folder / "genes.csv", index=False)
    (folder / "asked.csv").write_text(f"gene_a,gene_b\n{B},{A}\n{A},{B}\n")
    layers = [folder / "xlms.tsv", folder / "coexpression.tsv"]
    data = gs.load_dataset(edges=layers, tables=[folder / "genes.csv"], backend="numpy")
    gs.build(data, backend="numpy").save(folder / "my.space")
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    """Runs a command line in this process: its exit status or message, output and messages."""
    monkeypatch.chdir(folder)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["gpu-starplast", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def in_new_process(folder, code, **options):
    command = [sys.executable, "-c", f"import sys; from gpu_starplast.cli.app import *\n{code}"]
    return subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True, **options)


def tsv(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


def test_build_prints_the_verdict_the_nulls_and_gaps_and_saves(run):
    status, out, err = run(f"build {FILES} -o new.space")
    space = gs.load_space("new.space")
    assert status == 0
    assert space.report.facts["verdict"] in out
    assert "random\tdegree_matched\tconfiguration" in out
    assert space.gaps(1)["gene_a"][0] in out
    assert "numpy backend" in err
    assert set(space.contents.record["checksums"]) == {"xlms.tsv", "coexpression.tsv", "genes.csv"}
    pd.testing.assert_frame_equal(space.gaps(), gs.load_space("my.space").gaps())


def test_each_option_of_build_reaches_the_summary(run):
    options = {"model": "logistic", "search": "candidates", "exclude": "xlms", "seed": "7"}
    options |= {"knn": "3", "per_layer": "4", "fraction": "0.3"}
    line = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    assert run(f"build {FILES} {line} -o new.space")[0] == 0
    summary = dict(tsv(run("report new.space")[1]).to_numpy())
    assert {name: summary[name] for name in options} == options
    assert (summary["layers"], summary["backend"]) == ("1", "numpy")


@pytest.mark.parametrize("line", QUERIES)
def test_a_piped_query_is_the_python_table_as_tsv(run, line):
    status, out, _ = run(line)
    expected, found = QUERIES[line](gs.load_space("my.space")), tsv(out)
    assert status == 0
    assert list(found.columns) == list(expected.columns)
    kept = [expected.columns[0], *expected.select_dtypes("number")]
    pd.testing.assert_frame_equal(found[kept], expected[kept], rtol=1e-12, check_dtype=False)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "json", "xlsx"])
def test_output_follows_the_suffix_and_a_formula_stays_text(run, suffix):
    if suffix == "xlsx":
        pytest.importorskip("openpyxl")
    assert run(f"neighbours my.space {A} -o out.{suffix}")[:2] == (0, "")
    reader = {"tsv": "table", "xlsx": "excel"}.get(suffix, suffix)
    options = {"engine": "openpyxl"} if suffix == "xlsx" else {}
    found = getattr(pd, f"read_{reader}")(f"out.{suffix}", **options)
    assert len(found) == 10
    assert found["product_a"][0].startswith("'" * (suffix in ("csv", "tsv")) + "=HYPERLINK(A1)")
    assert run(f"report my.space -o summary.{suffix}")[0] == 0


def test_a_terminal_gets_a_laid_out_table_with_users_text_as_text(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = run(f"neighbours my.space {A}")[1]
    assert "=HYPERLINK(A1) [bold]" in out
    assert "\t" not in out
    assert "\x1b[2J" not in out
    for line in [*QUERIES, "report my.space", "gaps my.space --top 0"]:
        assert run(line)[0] == 0


@pytest.mark.parametrize("width", [40, 80, 160])
def test_every_table_fits_the_terminal(run, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for line in [*QUERIES, f"expand my.space {A} {B}"]:
        out = re.sub(r"\x1b\[\d+m", "", run(line)[1])
        assert max(map(len, out.splitlines())) <= width, line
    _, out, err = run("report my.space --table nulls")
    assert "configuration" in out
    assert ("gap_auroc_high" in err) == (width < 160)


def test_a_long_word_in_a_product_does_not_push_the_probability_out(folder, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    pairs = gs.load_space(folder / "my.space").to_frame(3)
    assert not print_table(pairs.assign(product_a="x" * 60, product_b="y" * 60))
    assert "probability" in capsys.readouterr().out


def test_a_terminal_gets_the_small_contributions_in_one_row_that_keeps_the_sum(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("gpu_starplast.cli.queries.SHOWN_SOURCES", 1)
    rest = gs.load_space("my.space").evidence(A, B)["contribution"][1:-1]
    out = run(f"evidence my.space {A} {B}")[1]
    assert re.search(rf"{len(rest)} other sources +{rest.sum():.3f}", out)


def test_a_short_gap_list_blames_the_caps_only_if_there_are_any(run):
    assert "lifts the caps" in run("gaps my.space --top 5000")[2]
    assert "lifts the caps" not in run(f"gaps my.space --gene {A} --gene {B} --within")[2]


def test_selftest_exits_0_whatever_the_verdict(run):
    status, out, _ = run(f"selftest {FILES} --layer xlms --rewirings 20")
    assert (status, tsv(out)["verdict"].tolist()) == (0, ["PASS"])
    status, out, _ = run(f"selftest {FILES} --fraction 0.01")
    assert (status, set(tsv(out)["verdict"])) == (0, {"INCONCLUSIVE"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("build", "--edges"),
        ("build toxoplasm", "toxoplasma"),
        ("build --edges missing.tsv", "missing.tsv"),
        ("build --edges asked.csv", "too little to learn from"),
        (f"build {FILES} --model best", "detailed or logistic"),
        (f"build {FILES} --exclude xlsm", "Did you mean xlms"),
        (f"build {FILES} -o nowhere/my.space", "does not exist"),
        (f"build {FILES} -o xlms.tsv", "xlms.tsv"),
        ("gaps missing.space", "no space at missing.space"),
        ("gaps genes.csv", "not a saved space"),
        ("score my.space asked.csv -o asked.csv", "is an input"),
        ("gaps my.space --genes genes.csv -o ./genes.csv", "is an input"),
        ("sweep --edges xlms.tsv -o xlms.tsv", "xlms.tsv"),
        ("gaps my.space --within", "needs a filter"),
        ("gaps my.space --top -1", "0 or more"),
        ("gaps my.space --layer crosslinks", "Choose from coexpression, xlms"),
        ("gaps my.space -o gaps.doc", ".csv"),
        ("neighbours my.space G00001", "G00001"),
        (f"evidence my.space {A} {A}", "two genes"),
        ("score my.space missing.csv", "missing.csv"),
        ("report my.space --table null", "Choose summary, nulls"),
    ],
)
def test_bad_input_gives_one_message_with_the_cause(run, line, cause):
    message, out, _ = run(line)
    assert message.startswith("Error: ")
    assert cause in message
    assert not out


def test_a_closed_pipe_ends_quietly(folder):
    reading, writing = os.pipe()
    os.close(reading)
    code = "sys.argv[1:] = 'pairs my.space --top 1'.split(); main()"
    done = in_new_process(folder, code, stdout=writing, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writing)
    assert not done.stderr


def test_piped_output_is_utf_8_in_any_locale(folder):
    code = f"sys.argv[1:] = 'neighbours my.space {A}'.split(); main()"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = in_new_process(folder, code, stdout=subprocess.PIPE, env=environment, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    assert "[bold]α" in done.stdout  # noqa: RUF001


@pytest.mark.parametrize(
    ("lines", "unwanted"),
    [(["--help", "build --help"], HEAVY | {"numpy", "pandas"}), (list(QUERIES), HEAVY)],
    ids=["help", "queries"],
)
def test_help_and_queries_load_no_cuda_library_and_no_numba(folder, lines, unwanted):
    code = f"for line in {lines}: app(line.split(), standalone_mode=False)\nprint(*sys.modules)"
    done = in_new_process(folder, code, stdout=subprocess.PIPE)
    loaded = set(done.stdout.splitlines()[-1].split())
    assert done.returncode == 0, done.stderr
    assert "typer" in loaded
    assert not loaded & unwanted
