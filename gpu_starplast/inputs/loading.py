"""From a manifest to a dataset."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.errors import InputError
from gpu_starplast.inputs.cells import as_text, is_numeric, says_no_class, tidy
from gpu_starplast.inputs.dataset import Dataset, Experiment, Layer
from gpu_starplast.inputs.genes import Genes
from gpu_starplast.inputs.manifest import locate, read_manifest, suggest
from gpu_starplast.inputs.tables import read_table


def load_dataset(
    dataset: str | Path | None = None,
    *,
    edges: Iterable[str | Path] = (),
    tables: Iterable[str | Path] = (),
    backend: str = "auto",
) -> Dataset:
    """Load "toxoplasma", "plasmodium", "toxoplasma/as-published", a manifest or its folder."""
    if dataset is None or edges or tables:
        raise InputError("Only a manifest or a shipped organism can be loaded so far.")
    manifest = read_manifest(locate(dataset))
    folder, roles = manifest.folder, manifest.genes
    raw = {name: read_table(folder / entry["path"]) for name, entry in manifest.layers.items()}
    if roles:
        table = read_table(folder / roles["path"]).sort_by(roles["id"])
    else:
        ids = pa.concat_arrays([as_text(each[end]) for each in raw.values() for end in (0, 1)])
        table, roles = pa.table({"id": ids.unique().sort()}), {"id": "id"}
    count = len(table)
    frame = pd.DataFrame({"id": table[roles["id"]].to_pandas()})
    for role in ("symbol", "description"):
        frame[role] = table[roles[role]].fill_null("").to_pandas() if role in roles else ""
    groups = np.full(count, -1)
    if "group" in roles:
        texts = tidy(as_text(table[roles["group"]]))
        groups = pc.if_else(says_no_class(texts), None, texts).dictionary_encode().indices
        groups = groups.fill_null(-1).to_numpy()
    frame["group"] = pd.factorize(np.where(groups < 0, -1 - np.arange(count), groups))[0].astype(
        np.int32
    )
    genes = Genes(frame, pd.DataFrame({"alias": [], "gene": np.empty(0, np.int32)}))
    if "aliases" in roles:
        aliases = read_table(folder / roles["aliases"])
        found = pd.DataFrame({"alias": aliases[0].to_pandas(), "gene": genes.find_all(aliases[1])})
        genes = Genes(frame, found)
    layers = {}
    for name, each in sorted(raw.items()):
        a, b = (genes.find_all(each[end]).astype(np.int64) for end in (0, 1))
        keys, first = np.unique(np.minimum(a, b) * count + np.maximum(a, b), return_index=True)
        weights = each[2].to_numpy().astype(float) if each.num_columns > 2 else np.ones(len(a))
        entry = manifest.layers[name]
        layers[name] = Layer(
            name,
            (keys // count).astype(np.int32),
            (keys % count).astype(np.int32),
            weights[first],
            entry.get("title", ""),
            entry.get("kind", "measured"),
            tuple(entry.get("built_from", ())),
        )
    table = table.drop_columns([roles[r] for r in ("id", "symbol", "description") if r in roles])
    numeric = [each.name for each in table.schema if is_numeric(each.type)]
    block = np.array([table[name].to_numpy() for name in numeric]).reshape(-1, count)
    experiments = {
        name: Experiment(
            name, **{k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}
        )
        for name, entry in manifest.experiments.items()
    }
    listed = {column for each in experiments.values() for column in each.columns}
    if rest := tuple(name for name in numeric if name not in listed):
        experiments["genes"] = Experiment("genes", rest)
    known = [*layers, *experiments]
    for entry in (*manifest.layers.values(), *manifest.experiments.values()):
        for source in set(entry.get("built_from", ())) - set(known):
            raise InputError(f"built_from names {source!r}. {suggest(source, known)}")
    paths = [e["path"] for e in (manifest.genes, *manifest.layers.values()) if e]
    return Dataset(
        manifest.name,
        genes,
        layers,
        experiments,
        pd.DataFrame(block.T, columns=numeric, copy=False),
        table.drop_columns(numeric).to_pandas().reindex(range(count)),
        checksums={p: hashlib.sha256((folder / p).read_bytes()).hexdigest() for p in paths},
    )
