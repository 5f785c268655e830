"""The candidate pairs, against the rule spelt out."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.organisms import build, evidence_of, numbered, pair_set, planted, with_layers


@pytest.mark.parametrize(("knn", "per_layer"), [(15, 25), (2, 1), (0, 3), (3, 0)])
def test_candidates_are_each_genes_strongest_partners_and_nearest_genes(knn, per_layer):
    tied = [replace(each, weights=each.weights.round(1)) for each in planted().layers.values()]
    data, expected = with_layers(planted(), *tied), set()
    rows = evidence_of(data).table.ranks.astype(float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    for gene in range(len(data.genes)):
        chosen = [other for other in np.argsort(-rows @ rows[gene]) if other != gene][:knn]
        for layer in tied:
            own = (layer.a == gene) | (layer.b == gene)
            ranked = sorted(zip(-layer.weights[own], (layer.a + layer.b - gene)[own], strict=True))
            chosen += [other for _, other in ranked[:per_layer]]
        expected |= {(min(gene, other), max(gene, other)) for other in chosen}

    space = build(data, "logistic", "candidates", knn=knn, per_layer=per_layer)
    stored, recorded = space.to_frame(), set().union(*map(pair_set, tied))
    assert pair_set(numbered(data, stored)) == expected
    assert space.report.facts["candidate_pairs"] == len(stored) == len(expected)
    assert space.report.facts["candidates_measured"] == len(expected & recorded)
    assert space.report.facts["candidates_inferred"] == len(expected - recorded)
