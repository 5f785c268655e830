import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.proxies import collection, tu
from gpu_starplast.proxies.outcomes import read_outcomes
from tests.proxies.references import tu_files, write_zip

LAST_NODE_ALONE = nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1))
GRAPHS, LABELS = [nx.cycle_graph(4), nx.path_graph(3), LAST_NODE_ALONE], [1, -1, 1]
FILES = tu_files(GRAPHS, LABELS)
A, INDICATOR, CLASSES = FILES


def content(found):
    return found.starts.tolist(), found.edges.keys().tolist(), found.labels.tolist()


CLEAN = content(gs.load_collection(GRAPHS, LABELS))


def load(tmp_path, changes, **options):
    files = {name: text for name, text in (FILES | changes).items() if text is not None}
    return gs.load_collection(write_zip(tmp_path / "x.zip", files), **options)


@pytest.mark.parametrize("folder", ["", "TOY//", "other/raw/"])
def test_zips_and_folders(tmp_path, folder):
    files = FILES | {"._TOY_graph_labels.txt": "left by macOS"}
    found = gs.load_collection(write_zip(tmp_path / "x.zip", files, folder))
    assert (found.name, content(found)) == ("TOY", CLEAN)
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (tmp_path / folder / name).write_text(text)
    assert content(gs.load_collection(tmp_path)) == CLEAN


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(", ", ","),
        lambda text: text.replace(", ", "\t"),
        lambda text: text.replace(", ", ";").replace("\n", ";\n"),
        lambda text: text.replace(", ", "   ").replace("\n", " \n "),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", ".0\n\n"),
        lambda text: "Exported in 2024\n\nheader\n" + text.strip(),
    ],
)
def test_files_as_people_save_them(tmp_path, change):
    assert content(load(tmp_path, {name: change(text) for name, text in FILES.items()})) == CLEAN


def test_one_direction_repeats_and_loops(tmp_path):
    found = load(tmp_path, {A: "2,1\n2,3\n3,4\n4,1\n4,1\n5,6\n7,6\n8,9\n3,3\n"})
    assert content(found) == CLEAN
    assert found.notes == ("Self-loops left out: 1.",)


@pytest.mark.parametrize("labels", ["1\n-1\n1\n", "1\n-1\n7\n7\n1\n"])
def test_gaps_in_graph_ids(tmp_path, labels):
    found = load(tmp_path, {INDICATOR: FILES[INDICATOR].replace("3", "5"), CLASSES: labels})
    assert (content(found), found.ids.tolist()) == (CLEAN, [1, 2, 5])


def test_nodes_need_not_be_grouped_by_graph(tmp_path):
    found = load(tmp_path, {INDICATOR: "2\n1\n2\n1\n2\n", A: "1,5\n2,4\n", CLASSES: "a\nb\n"})
    assert (found.edges.a.tolist(), found.edges.b.tolist()) == ([0, 2], [1, 4])


def test_a_label_column_is_chosen(tmp_path):
    assert content(load(tmp_path, {CLASSES: "0, 1\n0, -1\n1, 1\n"}, label=2)) == CLEAN


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (A, None, "lacks"),
        (CLASSES, None, "lacks"),
        (A, "1, 2\n2, x\n", "line 2: expected two node numbers, found '2, x'"),
        (A, "1, x\n2, 3\n", "line 1"),
        (A, "1, 2\n\n2\n", "line 3"),
        (A, "1, 2.5\n", "line 1"),
        (A, "0, 1\n", "numbered 1 to 10"),
        (A, "1, 11\n", "edge 1, 11 is outside"),
        (A, "1, 5\n", "joins graph 1 to graph 2"),
        (INDICATOR, "", "is empty"),
        (A, "", "is empty"),
        (CLASSES, "1\n-1\n", "has 2 labels"),
        (CLASSES, "1\nnan\n1\n", "line 2"),
        (CLASSES, "0,1\n1,0\n1,1\n", "2 label columns"),
    ],
)
def test_a_malformed_collection_names_file_and_cause(tmp_path, name, text, cause):
    with pytest.raises(gs.InputError, match=cause) as caught:
        load(tmp_path, {name: text})
    assert name in str(caught.value)
    assert "x.zip" in str(caught.value)


def test_what_is_no_collection(tmp_path):
    (tmp_path / "cut.zip").write_bytes(write_zip(tmp_path / "x.zip", FILES).read_bytes()[:200])
    write_zip(tmp_path / "two.zip", FILES | tu_files(GRAPHS, LABELS, "OTHER"))
    for source, cause in [
        (tmp_path / "cut.zip", "not a sound zip"),
        (tmp_path / "two.zip", "several collections"),
        (tmp_path, "holds no TU collection"),
        ("absent.zip", "no file or folder"),
        ([GRAPHS[0], "text"], "item 1 is a str"),
        ([nx.Graph()], "graph 0 has no nodes"),
        ([], "no graphs"),
        ("Toxoplasma", "gene dataset"),
    ]:
        with pytest.raises(gs.InputError, match=cause):
            gs.load_collection(source)
    for labels, cause in [([1, 2], "3 graphs but 2 labels"), ([1, None, 2], "1 has no label")]:
        with pytest.raises(gs.InputError, match=cause):
            gs.load_collection(GRAPHS, labels)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(tu, "MAX_BYTES"), (collection, "MAX_NODES"), (collection, "MAX_EDGES")],
)
def test_limits(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(gs.InputError, match="limit"):
        load(tmp_path, {})


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """The paths asked of a server on loopback, which serves `tmp_path`."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("GPU_STARPLAST_TU_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield asked
        server.shutdown()


def test_a_name_is_downloaded_once(tmp_path, requests):
    write_zip(tmp_path / "TOY.zip", FILES)
    assert [content(gs.load_collection("TOY")) for _ in range(2)] == [CLEAN] * 2
    assert requests == ["/TOY.zip"]


def test_a_failed_download_leaves_nothing(tmp_path, requests):
    (tmp_path / "PAGE.zip").write_text("<html>Sign in</html>")
    for name, cause in [("PAGE", "failed"), ("ABSENT", "case-sensitive"), ("../UP", "no file")]:
        with pytest.raises(gs.InputError, match=cause):
            gs.load_collection(name)
    assert requests == ["/PAGE.zip", "/ABSENT.zip"]
    assert not list((tmp_path / "cache" / "tudataset").iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "dataset,gain\nA,0.5\nB,\nC,-2\nD,9\n",
        "Results\n\nsource;Name;gain\nours;a ;0,5\n;;\nours;b;NA\ntheirs;c;-2\n",
    ],
)
def test_outcomes_from_a_file(tmp_path, text):
    (tmp_path / "o.csv").write_text(text)
    found = read_outcomes(tmp_path / "o.csv", ["A", "B", "C"])
    pd.testing.assert_frame_equal(found, pd.DataFrame({"gain": [0.5, np.nan, -2]}, list("ABC")))


def test_outcomes_from_python():
    assert read_outcomes({"gain": {"b": 1, "A": 2}}, ["A", "B"]).to_dict() == {
        "gain": {"A": 2, "B": 1}
    }


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"dataset": ["X"], "gain": [1]}, "no column that names"),
        ({"dataset": ["A", "a"], "gain": [1, 2]}, "two rows for A"),
        ({"dataset": ["A", "B"], "gain": ["1", "high"]}, "gain of B is 'high'"),
        ({"dataset": ["A", "B"]}, "names no outcome"),
    ],
)
def test_bad_outcomes(table, cause):
    with pytest.raises(gs.InputError, match=cause):
        read_outcomes(pd.DataFrame(table), ["A", "B"])
