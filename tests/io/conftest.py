import numpy as np
import pandas as pd
import pytest

import gpu_starplast as gs


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or rows of cells under a name, and gives the path."""

    def save(name, content, separator=","):
        if isinstance(content, list):
            content = "".join(separator.join(map(str, row)) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def edges_of():
    """A layer as `{(id, id): weight}`; the only layer if none is named."""

    def edges(data, name=None):
        (layer,) = [data.layers[name]] if name else data.layers.values()
        ids = data.genes.table["id"].tolist()
        pairs = [(ids[a], ids[b]) for a, b in zip(layer.a, layer.b, strict=True)]
        assert pairs == sorted(set(pairs))
        assert (layer.a < layer.b).all() and np.isfinite(layer.weights).all()
        return dict(zip(pairs, layer.weights.tolist(), strict=True))

    return edges


@pytest.fixture(scope="session")
def assert_same():
    """Fails unless two datasets have the same genes, edges and cells."""

    def compare(one, other):
        pd.testing.assert_frame_equal(one.genes.table, other.genes.table)
        pd.testing.assert_frame_equal(one.genes.aliases, other.genes.aliases)
        np.testing.assert_array_equal(one.measurements, other.measurements)
        assert (
            one.labels.fillna("").to_numpy().tolist() == other.labels.fillna("").to_numpy().tolist()
        )
        for first, second in zip(one.layers.values(), other.layers.values(), strict=True):
            for part in ("a", "b", "weights", "kind"):
                np.testing.assert_array_equal(getattr(first, part), getattr(second, part))

    return compare


@pytest.fixture
def organism(write):
    """Loads a small organism with further files: G001 to G040, some with symbols and aliases."""
    symbols = {1: "ABC1", 2: "TWIN", 3: "TWIN", 4: "MARCH1"}
    rows = [[f"G{n:03}", symbols.get(n, ""), f"protein {n}", n / 10] for n in range(1, 41)]
    write("organism/genes.csv", [["gene_id", "symbol", "product", "size"], *rows])
    write("organism/aliases.csv", "alias,gene_id\nOLD5,G005\nOLD6,G006\n")
    manifest = write(
        "organism/dataset.toml",
        '[genes]\npath = "genes.csv"\nid = "gene_id"\nsymbol = "symbol"\n'
        'description = "product"\naliases = "aliases.csv"\n',
    )
    return lambda **files: gs.load_dataset(manifest, **files)
