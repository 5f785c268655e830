"""What `evidence` says behind each contribution, against the dataset itself."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs
from gpu_starplast.settings import MODELS
from tests.support.organisms import (
    as_frames,
    build,
    make_layer,
    organism_space,
    pair_set,
    planted,
    planted_space,
    with_layers,
)

IDS = planted().genes.table["id"].tolist()
SYMBOLS = planted().genes.table["symbol"].tolist()
NUMBERS = {symbol or gene: k for k, (gene, symbol) in enumerate(zip(IDS, SYMBOLS, strict=True))}
EDGES = {name: pair_set(layer) for name, layer in planted().layers.items()}
RELEASED = Path(__file__).parents[1] / "storage" / "released"


def details(space, a, b, **options):
    return space.evidence(a, b, **options).set_index("source")["detail"]


def records(layer, a, b):
    return (min(a, b), max(a, b)) in EDGES[layer]


def best_pairs(space, count=5, **options):
    return space.gaps(count, **options)[["gene_a", "gene_b"]].to_numpy().tolist()


@pytest.mark.parametrize("model", MODELS)
def test_shared_partners_are_named_with_the_layers_that_link_them(model):
    space, named = planted_space(model), 0
    for pair in best_pairs(space):
        a, b = map(IDS.index, pair)
        for partner, text in re.findall(
            r"(\w+) \((.*?)\)", details(space, *pair)["shared_partners"]
        ):
            sides = [side.split(" with ")[0].split(" + ") for side in text.split("; ")]
            for gene, layers in ((a, sides[0]), (b, sides[-1])):
                assert layers == [k for k in sorted(EDGES) if records(k, gene, NUMBERS[partner])]
            named += 1
    assert named >= 5


def test_short_paths_name_the_genes_where_the_walks_meet():
    space = planted_space()
    walks = space.scorer().model.terms["random_walk"].state
    dense = np.zeros((400, 400))
    dense[np.arange(400).repeat(np.diff(walks.offsets)), walks.ends] = walks.weights
    for pair in best_pairs(space):
        a, b = map(IDS.index, pair)
        shares = dense[a] * dense[b] / (dense[a] @ dense[b])
        shares[[a, b]] = 0
        gene, share = re.search(
            r"through (\w+) (\d+)%", details(space, *pair)["short_paths"]
        ).groups()
        assert (NUMBERS[gene], int(share)) == (shares.argmax(), round(100 * shares.max()))


def test_own_paths_are_chains_of_the_layers_edges():
    space, chains = planted_space(), []
    for pair in best_pairs(space, 20, layer="cofitness"):
        text = details(space, *pair, layer="cofitness")["own_paths"]
        chains += [(pair, chain) for chain in re.findall(r"(\w+) > (\w+) > (\w+) > (\w+)", text)]
    assert len(chains) > 20
    for pair, chain in chains:
        genes = [NUMBERS[name] for name in chain]
        assert [IDS[genes[0]], IDS[genes[-1]]] == pair
        assert all(map(records, ["cofitness"] * 3, genes, genes[1:]))


@pytest.mark.parametrize(
    ("column", "weights"),
    [
        ("score", lambda x: (x * 900).round() + 1),
        ("evalue", lambda x: 10 ** (-200 * x).round()),
        ("log10 p value", lambda x: (-5 - 20 * x).round(2)),
    ],
)
def test_an_edge_shows_its_weight_as_the_file_gave_it(column, weights, tmp_path):
    edges, _ = as_frames(planted())
    given = weights(np.random.default_rng(0).random(len(edges["xlms"])))
    edges["xlms"] = edges["xlms"].drop(columns="weight").assign(**{column: given})
    build(gs.Dataset.from_frames(edges, backend="numpy"), knn=1).save(tmp_path / "a.space")
    space = gs.load_space(tmp_path / "a.space")
    for a, b, weight in edges["xlms"].to_numpy()[::150]:
        assert f"with {column} {weight:.6g} (" in details(space, b, a)["xlms"]


@pytest.mark.parametrize("layer", [None, "xlms"])
def test_an_experiment_shows_both_genes_values(layer):
    space, values = planted_space(), planted().measurements.set_axis(IDS)
    for pair in best_pairs(space, 3):
        found = details(space, *pair, layer=layer)
        for name, experiment in planted().experiments.items():
            cells = re.findall(r"(\w+): (\S+) and (\S+) \(", found[name])
            assert len(cells) == 3
            for column, *shown in cells:
                assert column in experiment.columns
                numbers = pd.to_numeric(shown, errors="coerce")
                np.testing.assert_allclose(numbers, values.loc[pair, column], rtol=1e-3)


def test_a_layer_that_adds_nothing_says_why():
    noise = make_layer("noise", np.random.default_rng(0).integers(400, size=(1500, 2)))
    space = build(with_layers(planted(), noise), knn=1)
    text = details(space, IDS[noise.a[0]], IDS[noise.b[0]])["noise"]
    assert text.startswith("recorded (the layer has no weights)") and "random" in text
    assert "asked about" in details(space, IDS[0], IDS[1], layer="xlms")["xlms"]
    assert "from the table" in details(organism_space("toxoplasma"), "MCM2", "MCM3")["cofitness"]


def test_two_proteins_without_domains_share_no_domains():
    space = organism_space("toxoplasma")
    table, pairs = space.contents.evidence.table, space.to_frame(30_000)
    has_domain = table.raw[table.columns.index("has_domain")] > 0
    a, b = (has_domain[space.genes.find_all(pairs[end])] for end in ("gene_a", "gene_b"))
    neither = pairs[~a & ~b]
    assert len(neither) > 1000
    assert not neither["top_evidence"].str.contains("InterPro").any()
    found = details(space, *neither.iloc[0][["gene_a", "gene_b"]])
    assert "both have none" in found["interpro"] and "has_domain" in found["shared_absence"]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("format-[12]*.space")), ids=lambda p: p.stem)
def test_an_old_space_shows_percentiles(path):
    space = gs.load_space(path)
    row = space.to_frame(1, kind="measured").iloc[0]
    found = details(space, row["gene_a"], row["gene_b"])
    assert "recorded, at percentile" in found[row["measured_in"].split(", ")[0]]
    assert found.str.len().min() > 0
    assert ("detailed" in path.stem) == found.str.contains(": percentiles").any()
