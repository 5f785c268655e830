import networkx as nx
import numpy as np
import pytest

from gpu_starplast.numerics.pairs import Pairs, spans
from tests.support.examples import GRAPHS, edges_of, every_pair, upload_graph, upload_pairs

each_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def partner_lists(built):
    offsets, partners = built.offsets.tolist(), built.partners.tolist()
    return [partners[offsets[gene] : offsets[gene + 1]] for gene in range(built.genes)]


@each_graph
def test_partners_and_edge_numbers(backend, graph):
    built, asked = upload_graph(backend, graph), every_pair(graph)
    assert partner_lists(built) == [sorted(graph[gene]) for gene in range(len(graph))]
    assert built.degrees.tolist() == [graph.degree(gene) for gene in range(len(graph))]
    numbers = {frozenset(edge): k for k, edge in enumerate(edges_of(graph))}
    pairs = upload_pairs(backend, asked)
    assert built.edge_numbers(pairs).tolist() == [numbers.get(frozenset(p), -1) for p in asked]
    assert built.contains(pairs).tolist() == [graph.has_edge(*pair) for pair in asked]


@each_graph
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_restricted_graph_keeps_its_edge_numbers(backend, graph, share):
    edges = edges_of(graph)
    kept = np.random.default_rng(1).random(len(edges)) < share
    rest = nx.restricted_view(graph, [], [e for e, k in zip(edges, kept, strict=True) if not k])
    built = upload_graph(backend, graph).restricted(backend.xp.asarray(kept))
    assert partner_lists(built) == [sorted(rest[gene]) for gene in range(len(graph))]
    numbers = built.edge_numbers(upload_pairs(backend, edges))
    assert numbers.tolist() == np.where(kept, np.arange(len(edges)), -1).tolist()


@each_graph
@pytest.mark.parametrize("count", [0, 1, 9])
def test_the_rows_of_some_genes_leave_the_others_empty(backend, graph, count):
    genes = np.random.default_rng(2).integers(len(graph), size=count).astype(np.int32)
    whole = upload_graph(backend, graph)
    built = whole.rows(backend.xp.asarray(genes))
    expected = [sorted(graph[gene]) if gene in genes else [] for gene in range(len(graph))]
    assert partner_lists(built) == expected
    pairs = upload_pairs(backend, [pair for pair in every_pair(graph) if pair[0] in genes])
    assert built.edge_numbers(pairs).tolist() == whole.edge_numbers(pairs).tolist()


@each_graph
def test_adamic_adar_is_networkx_s(backend, graph):
    asked = every_pair(graph)
    found = upload_graph(backend, graph).adamic_adar(upload_pairs(backend, asked))
    expected = [index for *_, index in nx.adamic_adar_index(graph, asked)]
    np.testing.assert_allclose(backend.to_host(found), expected, rtol=1e-8)


def test_keys_sort_as_pairs_do_and_turn_back(backend):
    asked = [(2**31 - 1, 0), (0, 2**31 - 1), (5, 3), (5, 2), (0, 0), (2**16, 2**16)]
    pairs, xp = upload_pairs(backend, asked), backend.xp
    back = Pairs.from_keys(xp.sort(Pairs.join(xp, [pairs, pairs.ordered(xp)]).keys()))
    expected = sorted(asked + [(min(pair), max(pair)) for pair in asked])
    assert list(zip(back.a.tolist(), back.b.tolist(), strict=True)) == expected
    assert back.a.dtype == back.b.dtype == np.int32


@pytest.mark.parametrize("items", [0, 1, 6, 7])
@pytest.mark.parametrize("step", [0, 1, 3, 100])
def test_spans_cover_each_item_once(items, step):
    parts = [range(items)[span] for span in spans(items, step)]
    assert [item for part in parts for item in part] == list(range(items))
    assert all(0 < len(part) <= max(step, 1) for part in parts)
