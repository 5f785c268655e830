import shutil
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import gpu_starplast as gs
from gpu_starplast.cli.app import app
from gpu_starplast.pipeline.sweep import fingerprint

DATA = gs.planted_organism(genes=200, columns=12)
QUICK = {"model": "logistic", "search": "candidates", "backend": "numpy"}


def reused(folder, data=DATA, seeds=(1,), **options):
    return gs.sweep(data, folder, seeds=seeds, **QUICK | options).builds["reused"].tolist()


def test_the_spread_is_that_of_separate_builds(tmp_path):
    other, seeds = gs.planted_organism(genes=200, columns=12, seed=1), [4, 5, 6]
    result = gs.sweep({"one": DATA, "two": other}, tmp_path, seeds=seeds, hold_out="phase", **QUICK)
    assert len(result.builds) == len(list(tmp_path.iterdir())) == 12
    spread = result.spread().set_index(["dataset", "held_out", "figure"]).sort_index()
    for held in ("", "phase"):
        spaces = [gs.build(other, seed=seed, exclude=held or None, **QUICK) for seed in seeds]
        aurocs = [space.report.facts["auroc_configuration"] for space in spaces]
        expected = [3, np.mean(aurocs), np.std(aurocs, ddof=1), min(aurocs), max(aurocs)]
        assert spread.loc["two", held, "auroc_configuration"].tolist() == pytest.approx(expected)
        tops = [set(gaps["gene_a"] + gaps["gene_b"]) for gaps in (s.gaps(100) for s in spaces)]
        shared = np.mean([len(a & b) / len(a) for a, b in permutations(tops, 2)])
        assert spread.loc[("two", held, "gaps_shared"), "mean"] == pytest.approx(shared)


@pytest.mark.filterwarnings("error")
def test_spaces_without_skill_share_no_gaps_and_raise_no_warning(tmp_path):
    builds = gs.sweep(gs.null_organism(), tmp_path, seeds=[1, 2], **QUICK).builds
    assert builds["gaps_shared"].isna().all()


def test_a_stopped_sweep_resumes(tmp_path):
    def stop(stage):
        if stage.startswith("2 of 3: built"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reused(tmp_path, seeds=[1, 2, 3], progress=stop)
    written = {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()}
    assert reused(tmp_path, seeds=[1, 2, 3]) == [True, True, False]
    assert written == {file: file.stat().st_mtime_ns for file in written}


def test_only_the_same_build_is_reused(tmp_path, monkeypatch):
    first, second = map(Path, gs.sweep(DATA, tmp_path, seeds=[1, 2], **QUICK).builds["file"])
    assert reused(tmp_path, knn=3) == reused(tmp_path, exclude="phase") == [False]
    assert reused(tmp_path, replace(DATA, checksums={"genes.csv": "0"})) == [False]
    shutil.copy(first, second)
    assert reused(tmp_path, seeds=[1, 2]) == [True, False]
    first.write_bytes(first.read_bytes()[:-100])
    assert reused(tmp_path, seeds=[1, 2]) == [False, True]
    monkeypatch.setattr("gpu_starplast.pipeline.sweep.code_hash", lambda: "0.0.1")
    assert reused(tmp_path) == [False]


def test_any_change_to_a_dataset_changes_its_fingerprint():
    xlms, values, genes = DATA.layers["xlms"], DATA.measurements.copy(), DATA.genes
    values.iloc[7, 3] = 0.125
    layer_changes = [
        {"weights": xlms.weights[::-1]},
        {"kind": "annotation"},
        {"built_from": ("x",)},
    ]
    changed = [
        *(replace(DATA, layers=DATA.layers | {"xlms": replace(xlms, **c)}) for c in layer_changes),
        replace(DATA, measurements=values),
        replace(DATA, labels=DATA.labels.fillna("phase 1")),
        replace(DATA, genes=type(genes)(genes.table.assign(group=0), genes.aliases)),
        replace(DATA, experiments={}),
    ]
    assert len(set(map(fingerprint, [DATA, *changed]))) == len(changed) + 1
    assert fingerprint(DATA) == fingerprint(gs.planted_organism(genes=200, columns=12))


def test_one_failure_does_not_cost_the_other_builds(tmp_path):
    datasets = {"bare": replace(DATA, layers={}), "whole": DATA}
    with pytest.raises(gs.InputError, match=r"1 of 2 builds failed.*bare, seed 1"):
        reused(tmp_path, datasets)
    assert reused(tmp_path) == [True]


@pytest.mark.parametrize(
    "wrong",
    [{"hold_out": "phaze"}, {"seeds": []}, {"seeds": range(10**12)}, {"data": [DATA, DATA]}],
)
def test_bad_options_are_refused_before_any_build(tmp_path, wrong):
    with pytest.raises(gs.InputError):
        reused(tmp_path, **wrong)
    assert not list(tmp_path.iterdir())


def test_the_command_builds_again_when_a_file_changes(tmp_path):
    layer, ids = DATA.layers["coexpression"], DATA.genes.table["id"].to_numpy()
    edges = pd.DataFrame({"gene_a": ids[layer.a], "gene_b": ids[layer.b]})
    file, table = tmp_path / "ppi.csv", tmp_path / "builds.csv"
    words = ["sweep", "--edges", file, "--folder", tmp_path / "spaces", "--each", "-o", table]

    def run(seeds):
        result = CliRunner().invoke(
            app, [*map(str, words), "--seeds", seeds], catch_exceptions=False
        )
        assert result.exit_code == 0
        return pd.read_csv(table).set_index("seed")["reused"].to_dict()

    edges.to_csv(file, index=False)
    assert run("2") == {2: False}
    assert run("1-2, 7,1") == {1: False, 2: True, 7: False}
    edges[1:].to_csv(file, index=False)
    assert run("2") == {2: False}
    for seeds in ("3-1", "one", "1,"):
        with pytest.raises(gs.InputError, match="Cannot read the seeds"):
            run(seeds)
