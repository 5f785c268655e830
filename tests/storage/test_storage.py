"""The saved space: it comes back the same, or is refused with the cause."""

import errno
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.storage.archive import Archive
from tests.support.organisms import (
    MODES,
    assert_same_answers,
    build,
    keeping,
    planted,
    planted_space,
)


@pytest.fixture(scope="module")
def small():
    return build(keeping(planted(), "coexpression", table=False), knn=2, per_layer=2)


@pytest.fixture
def saved(small, tmp_path):
    small.save(tmp_path / "my.space")
    return tmp_path / "my.space"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["space.json"] = json.dumps(change(json.loads(members["space.json"])))
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize(("model", "search"), MODES)
def test_a_saved_space_gives_the_same_answers(model, search, mapped, tmp_path):
    space = planted_space(model, search)
    space.save(tmp_path / "my.space")
    loaded = gs.load_space(tmp_path / "my.space", mapped=mapped)
    assert_same_answers(space, loaded, tolerance=0)
    assert loaded.report.facts == space.report.facts
    assert loaded.contents.record["settings"]["model"] == model


def test_an_open_space_outlives_a_file_that_is_written_over(small, saved):
    loaded = gs.load_space(saved)
    saved.write_bytes(bytes(saved.stat().st_size))
    assert_same_answers(small, loaded, tolerance=0)


@pytest.mark.parametrize("left", [0, 0.5, 1])
def test_a_mapped_space_that_is_written_over_says_so_and_keeps_what_it_has_read(small, saved, left):
    loaded, gene = gs.load_space(saved, mapped=True), "G000001"
    loaded.neighbours(gene)
    saved.write_bytes(bytes(int(left * saved.stat().st_size)))
    pd.testing.assert_frame_equal(loaded.neighbours(gene), small.neighbours(gene))
    with pytest.raises(gs.InputError, match="written over while it was read"):
        loaded.to_frame()


def test_a_mapped_space_outlives_a_save_onto_its_file_and_can_be_pickled(small, saved):
    loaded = gs.load_space(saved, mapped=True)
    planted_space().save(saved)
    assert_same_answers(small, pickle.loads(pickle.dumps(loaded)), tolerance=0)


@pytest.mark.parametrize("has_preadv", [True, False])
def test_a_query_reads_only_what_it_needs_and_each_part_once(has_preadv, tmp_path, monkeypatch):
    planted_space().save(path := tmp_path / "my.space")
    read, real = [], Archive._bytes
    monkeypatch.setattr(Archive, "_bytes", lambda self, x: read.append(x) or real(self, x))
    if not has_preadv:
        monkeypatch.delattr("os.preadv", raising=False)
    gs.load_space(path, mapped=True).neighbours("G000001")
    with zipfile.ZipFile(path) as archive:
        assert sum(archive.getinfo(name).file_size for name in read) < path.stat().st_size / 2
    assert len(read) == len(set(read))


def test_the_file_stays_an_ordinary_zip(small, saved):
    network = small.contents.evidence.network
    with zipfile.ZipFile(saved) as archive:
        assert archive.testzip() is None
        name = json.loads(archive.read("space.json"))["network"]["a"]["\0member"]
        assert np.load(archive.open(name)).tolist() == network.edges.a.tolist()


def test_a_loaded_space_saves_to_the_same_bytes(small, saved):
    loaded = gs.load_space(saved)
    assert_same_answers(small, loaded, tolerance=0)
    loaded.save(saved.with_name("again.space"))
    assert saved.with_name("again.space").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), gs.InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_the_earlier_file_whole(saved, monkeypatch, failure, raised):
    def fail(file, *_, **__):
        file.write(b"half an array")
        raise failure

    before, space = saved.read_bytes(), planted_space()
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(raised):
        space.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_saving_again_keeps_a_files_mode_and_a_link_to_it(saved):
    link = saved.with_name("link.space")
    link.symlink_to(saved)
    saved.chmod(0o600)
    planted_space().save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600
    assert gs.load_space(saved).layers == planted_space().layers


@pytest.mark.parametrize(("name", "message"), [(".", "not a plain file"), ("no/x", "not exist")])
def test_a_path_that_cannot_be_written_is_refused(small, tmp_path, name, message):
    with pytest.raises(gs.InputError, match=message):
        small.save(tmp_path / name)


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_a_truncated_file_is_refused(saved, share, mapped):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(gs.InputError, match=r"my\.space is damaged"):
        gs.load_space(saved, mapped=mapped)


@pytest.mark.parametrize("mapped", [False, True])
def test_a_flipped_bit_is_refused_or_changes_nothing(saved, mapped):
    """Anywhere in the file, and in each byte of one member's entry in the zip's directory."""
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    entry = whole.rindex(b"PK\x01\x02")
    flips = [(place, 1 << rng.integers(8)) for place in rng.integers(len(whole), size=40)]
    for place, bit in flips + [(entry + offset, 8) for offset in range(46)]:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
        try:
            gs.load_space(saved, mapped=mapped).save(saved)
        except gs.InputError:
            refused += 1
        else:
            assert saved.read_bytes() == whole
    assert refused > 40


@pytest.mark.parametrize("document", [[], {}, {"format": "another program's"}, None])
def test_a_foreign_archive_is_refused(saved, document):
    with pytest.raises(gs.InputError, match="not a saved space"):
        gs.load_space(rewritten(saved, lambda _: document))


def test_other_files_are_refused(tmp_path):
    np.savez_compressed(tmp_path / "graph.npz", a=np.arange(9))
    (tmp_path / "pairs.tsv").write_text("gene_a\tgene_b\n")
    for name in ("graph.npz", "pairs.tsv"):
        with pytest.raises(gs.InputError, match="not a saved space"):
            gs.load_space(tmp_path / name)
    with pytest.raises(gs.InputError, match="no space at"):
        gs.load_space(tmp_path / "missing.space")


def test_a_newer_format_asks_for_an_upgrade(saved):
    newer = rewritten(saved, lambda head: {"format": head["format"], "format_version": 99})
    with pytest.raises(gs.InputError, match=r"newer gpu-starplast.*Upgrade"):
        gs.load_space(newer)
