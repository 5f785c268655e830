from collections import Counter
from hashlib import blake2b

import numpy as np
import pytest
from scipy import stats

from gpu_starplast.numerics.streams import Stream


def split_mix(name, count):
    key = int.from_bytes(blake2b(name.encode(), digest_size=8).digest())
    for counter in range(count):
        state = (key + counter * 0x9E3779B97F4A7C15) % 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        yield (state ^ state >> 27) * 0x94D049BB133111EB % 2**64


@pytest.mark.parametrize("count", [0, 1, 200])
def test_draws_are_those_of_python_integers(backend, count):
    stream, words = Stream(backend.xp, "42"), list(split_mix("42", count))
    assert stream.bits(count, 63).tolist() == [word >> 1 for word in words]
    assert stream.uniform(count).tolist() == [(word >> 11) / 2**53 for word in words]
    top = 2**31 - 1
    assert stream.integers(count, top).tolist() == [(word >> 32) * top >> 32 for word in words]
    below = backend.xp.arange(1, count + 1, dtype=np.int32)
    expected = [(word >> 32) * (k + 1) >> 32 for k, word in enumerate(words)]
    assert stream.integers(count, below).tolist() == expected


@pytest.mark.parametrize("count", [0, 1, 2, 257])
def test_permutations_and_samples_are_the_same_everywhere(backend, count):
    stream, on_host = Stream(backend.xp, "1"), Stream(np, "1")
    order, sample = stream.permutation(count).tolist(), stream.sample(count, 20).tolist()
    assert sorted(order) == list(range(count))
    assert order == on_host.permutation(count).tolist()
    assert sample == sorted(set(sample)) == on_host.sample(count, 20).tolist()
    assert len(sample) == min(count, 20)


def test_each_order_of_a_row_is_as_likely(backend):
    rows = backend.xp.asarray(np.tile(np.int32([0, 3, 7, 8]), (6000, 1)))
    shuffled = Stream(backend.xp, "0").shuffle(rows, 9)
    counts = Counter(map(tuple, shuffled.tolist()))
    assert shuffled.dtype == np.int32
    assert [sorted(order) for order in counts] == [[0, 3, 7, 8]] * 24
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_named_streams_are_uniform_and_unrelated():
    root = Stream(np, "42")
    streams = [root, root.named(1), root.named("1"), root.named(1, 2), root.named(12)]
    draws = np.array([stream.uniform(20_000) for stream in streams])
    assert min(stats.kstest(row, "uniform").pvalue for row in draws) > 1e-3
    related = np.corrcoef(np.vstack([draws[:, 1:], draws[:, :-1]])) - np.eye(10)
    assert np.abs(related).max() < 0.03
