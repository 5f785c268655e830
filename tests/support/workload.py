"""A small job that goes through each step that RAPIDS takes over."""

import numpy as np

from gpu_starplast.numerics.logistic import fit_logistic
from gpu_starplast.numerics.nearest import nearest_rows
from tests.support.examples import GRAPHS, TABLES, edges_of, every_pair, upload_graph, upload_pairs


def run_rapids_steps(backend):
    xp, graph, rows = backend.xp, GRAPHS["hubs"], TABLES["plain"]
    edges, pairs = upload_pairs(backend, edges_of(graph)), upload_pairs(backend, every_pair(graph))
    with backend.running():
        backend.strongest_edges(edges.a, edges.b, xp.arange(len(edges)) % 5, 2)
        backend.distinct(pairs.ordered(xp).keys())
        upload_graph(backend, graph).adamic_adar(pairs)
        nearest_rows(backend, xp.asarray(rows), 3)
        fit_logistic(backend, xp.asarray(rows.T, dtype=np.float64), xp.asarray(rows[:, 0] > 0.2))
