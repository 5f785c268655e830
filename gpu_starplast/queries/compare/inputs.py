"""Which inputs differ between two spaces, judged by their content, and which genes that touches."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

import numpy as np

from gpu_starplast.backend.protocol import Array
from gpu_starplast.dataset.gene_sets import GeneSets
from gpu_starplast.evidence.terms.embedding import SpectralEmbedding
from gpu_starplast.numerics.pairs import Pairs
from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.queries.compare.alignment import Alignment, Compared, Numbering
from gpu_starplast.storage.contents import Contents

ADDED, REMOVED, CHANGED = "added", "removed", "changed"
# Editing a few values moves every other percentile a little. A smaller move touches no gene.
MOVED = 0.01
NOTHING = np.zeros(0, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class InputChange:
    name: str
    type: str
    change: str
    detail: str
    # By joint number, the genes whose evidence it alters; and the keys of a layer's altered edges.
    genes: Array = field(default_factory=NOTHING.copy)
    edges: Array = field(default_factory=NOTHING.copy)


def input_changes(old: Compared, new: Compared, alignment: Alignment) -> list[InputChange]:
    return [
        *_method(old, new, alignment),
        *_genes(alignment),
        *_layers(old.contents, new.contents, alignment),
        *_experiments(old.contents, new.contents, alignment),
        *_labels(old.contents, new.contents, alignment),
        *_standards(old, new, alignment),
        *_record(old.contents, new.contents),
    ]


def _method(old: Compared, new: Compared, alignment: Alignment) -> Iterator[InputChange]:
    def method(side: Compared) -> tuple:
        # Whether the embedding ranks is settled by a test, which another seed may turn.
        model, record = side.scorer.model, side.contents.record
        release = record["version"] if side.ignores_seed else ""
        return record["settings"]["model"], set(model.terms) - {SpectralEmbedding.name}, release

    if method(old) != method(new):
        records = [side.contents.record for side in (old, new)]
        names = [f"the {each['settings']['model']} model of {each['version']}" for each in records]
        yield InputChange("model", "method", CHANGED, ", then ".join(names), alignment.shared)


def _genes(alignment: Alignment) -> Iterator[InputChange]:
    added, removed = (int((side.own < 0).sum()) for side in (alignment.old, alignment.new))
    if detail := _counts("gene", added=added, removed=removed, renamed=alignment.renamed):
        yield InputChange("genes", "genes", CHANGED, detail)


def _layers(old: Contents, new: Contents, alignment: Alignment) -> Iterator[InputChange]:
    def edges(contents: Contents, numbering: Numbering, layer: str) -> tuple[Array, Array]:
        network = contents.evidence.network
        if layer not in network.layers:
            return NOTHING, np.zeros(0)
        members = network.members(layer)
        strengths = network.strengths[network.layers.index(layer)][members]
        return numbering.joint_keys(network.edges[members]), strengths

    had, has = old.evidence.network.layers, new.evidence.network.layers
    for layer in sorted({*had, *has}):
        before, were = edges(old, alignment.old, layer)
        after, are = edges(new, alignment.new, layer)
        kept, at_old, at_new = np.intersect1d(before, after, True, return_indices=True)
        moves = _rank_moves(were[at_old], are[at_new])
        lost, gained = np.delete(before, at_old), np.delete(after, at_new)
        altered = np.concatenate([lost, gained, kept[moves > MOVED]])
        detail = _counts("edge", added=len(gained), removed=len(lost), reweighted=_moved(moves))
        if redeclared := _redeclared(old, new, layer):
            detail, altered = "; ".join(filter(None, [detail, redeclared])), np.r_[before, after]
        if detail:
            ends = Pairs.from_keys(altered)
            genes = np.flatnonzero(ends.degrees(np, len(alignment.table)))
            yield InputChange(layer, "layer", _change(layer, had, has), detail, genes, altered)


def _experiments(old: Contents, new: Contents, alignment: Alignment) -> Iterator[InputChange]:
    def columns(contents: Contents, numbering: Numbering) -> dict[tuple[str, str], Array]:
        """By experiment and column: the shared genes' ranks, and NaN where there is none."""
        table, rows = contents.evidence.table, numbering.own[alignment.shared]
        ranks = np.where(table.measured[rows], table.ranks[rows], np.nan).T
        return dict(zip(zip(table.experiments, table.columns, strict=True), ranks, strict=True))

    before, after = columns(old, alignment.old), columns(new, alignment.new)
    had, has = old.evidence.table.experiments, new.evidence.table.experiments
    counts = {name: dict.fromkeys((ADDED, REMOVED, CHANGED), 0) for name in sorted({*had, *has})}
    touched = {name: np.zeros(len(alignment.shared), dtype=bool) for name in counts}
    missing = np.full(len(alignment.shared), np.nan)
    for key in before | after:
        were, are = before.get(key, missing), after.get(key, missing)
        if np.array_equal(were, are, equal_nan=True):
            continue
        both, moves = np.isfinite(were + are), (np.isnan(were) != np.isnan(are)).astype(float)
        moves[both] = _rank_moves(were[both], are[both])
        counts[key[0]][_change(key, before, after)] += bool(moves.any())
        touched[key[0]] |= moves > MOVED
    for name, marks in touched.items():
        parts = _counts("column", **counts[name]), _redeclared(old, new, name)
        genes = alignment.shared if parts[1] else alignment.shared[marks]
        if detail := "; ".join(filter(None, parts)):
            detail += f", for {_plural(len(genes), 'gene')}" if parts[0] and len(genes) else ""
            yield InputChange(name, "experiment", _change(name, had, has), detail, genes)


def _labels(old: Contents, new: Contents, alignment: Alignment) -> Iterator[InputChange]:
    for name in sorted({*old.labels, *new.labels}):
        were, are = (
            side.labels.reindex(columns=[name])[name].to_numpy(object, na_value="")[rows]
            for side, rows in (
                (old, alignment.old.own[alignment.shared]),
                (new, alignment.new.own[alignment.shared]),
            )
        )
        genes, reads = (
            alignment.shared[were != are],
            [name in s.evidence.labels for s in (old, new)],
        )
        if reads[0] != reads[1]:
            genes = alignment.shared[(were != "") | (are != "")]
        if len(genes):
            change, detail = _change(name, old.labels, new.labels), _plural(len(genes), "gene")
            yield InputChange(name, "label", change, detail, genes if any(reads) else NOTHING)


def _standards(old: Compared, new: Compared, alignment: Alignment) -> Iterator[InputChange]:
    def members(sets: GeneSets | None, numbering: Numbering) -> dict[str, frozenset[int]]:
        if sets is None:
            return {}
        genes = (numbering.joint[sets.genes_of(k)].tolist() for k in range(len(sets)))
        return dict(zip(sets.names, map(frozenset, genes), strict=True))

    had, has = old.contents.standards, new.contents.standards
    for name in sorted({*had, *has}):
        before, after = members(had.get(name), alignment.old), members(has.get(name), alignment.new)
        kinds = [_change(k, before, after) for k in before | after if before.get(k) != after.get(k)]
        if detail := _counts("set", **{k: kinds.count(k) for k in (ADDED, REMOVED, CHANGED)}):
            genes = alignment.shared if name == new.key else NOTHING
            yield InputChange(name, "standard", _change(name, had, has), detail, genes)


def _record(old: Contents, new: Contents) -> Iterator[InputChange]:
    before, after = (
        side.record["settings"] | {key: side.record[key] for key in ("version", "backend")}
        for side in (old, new)
    )
    for name in before | after:
        values = [side.get(name, "none") for side in (before, after)]
        texts = [
            (", ".join(v) or "none") if isinstance(v, list | tuple) else str(v) for v in values
        ]
        if texts[0] != texts[1] and name != "model":  # That is told as a change of method.
            yield InputChange(name, "setting", CHANGED, ", then ".join(texts))
    before, after = old.record["checksums"], new.record["checksums"]
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            yield InputChange(name, "file", _change(name, before, after), "")


def _redeclared(old: Contents, new: Contents, name: str) -> str:
    if name not in old.sources or name not in new.sources:
        return ""
    sources = old.sources[name], new.sources[name]
    keys = [k for k in ("kind", "built_from") if len({getattr(each, k) for each in sources}) > 1]
    return f"another {' and '.join(keys)}" if keys else ""


def _rank_moves(before: Array, after: Array) -> Array:
    """How far each value's percentile moved, among these values alone."""
    if np.array_equal(before, after):
        return np.zeros(len(before))
    ranks = average_ranks(np, np.stack([before, after]))
    return np.abs(ranks[1] - ranks[0]) / len(before)


def _moved(moves: Array) -> int:
    """The values that moved far, or if none did, those that moved at all."""
    return int(np.count_nonzero(moves > MOVED) or np.count_nonzero(moves))


def _change(name: object, had: Container, has: Container) -> str:
    return ADDED if name not in had else REMOVED if name not in has else CHANGED


def _counts(noun: str, **counts: int) -> str:
    return ", ".join(f"{_plural(count, noun)} {verb}" for verb, count in counts.items() if count)


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
