"""Which two columns of a table hold the genes of its pairs."""

import re
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_starplast.dataset.cells import matches
from gpu_starplast.errors import InputError
from gpu_starplast.io.formats.base.parsed import KnownGenes
from gpu_starplast.io.tables import headings
from gpu_starplast.io.tables.table import RawTable

NAMED_COLUMNS = 50  # an edge list names its genes and weight before this many columns
_FEW = 2  # values that two columns of flags or species may share
_WORDY = r"[A-Za-z]{7}|[A-Za-z][ _][A-Za-z]"  # seldom found in a gene's symbol


def gene_columns(table: RawTable, known: KnownGenes = lambda: None) -> tuple[str, str]:
    """The two columns that hold a pair's genes: by their headings, or else by their cells."""
    return _with_known_genes(table, named_ends(table) or _guessed_ends(table), known)


def named_ends(table: RawTable) -> tuple[str, str] | None:
    """The two columns that are headed as a pair's genes, unless they hold measurements."""
    ends = headings.pair_columns(table.names[:NAMED_COLUMNS])
    numeric = [name for name in ends or () if table.holds_numbers(name)]
    if not numeric or not any(table.cells[name].null_count < len(table) for name in numeric):
        return ends
    rows_are_genes = (
        headings.ranked(table.names[:1], headings.ID[:2]) and table.names[0] not in numeric
    )
    return ends if not rows_are_genes and _hold_whole_numbers(table, numeric) else None


def possible_header(names: pa.Array, a: np.ndarray, b: np.ndarray) -> tuple[str, ...]:
    """The first pair, if it may be headings: above lower-case symbols, they only stand apart."""
    first, second = (names[end[0]].as_py().strip() for end in (a, b))
    numbered = first[:-1] == second[:-1] and first[-1:] + second[-1:] in ("12", "01")
    if not numbered and not all(re.fullmatch(r"\D+", name) for name in (first, second)):
        return ()
    uses = np.bincount(np.concatenate([a, b]))
    apart = (uses[a] == 1) & (uses[b] == 1)
    others = names.filter(~np.isin(np.arange(len(names)), (a[0], b[0])))
    capitals = (first + second).isupper() and 2 * matches(others, "[a-z]{2}").sum() < len(others)
    in_series = numbered and matches(others, rf"^{re.escape(first[:-1])}\d+$").any()
    wordy = re.search(_WORDY, f"{first},{second}") and not matches(others, _WORDY).any()
    stands_out = len(others) and apart[0] and (wordy or 2 * apart.sum() <= len(a))
    return (first, second) if stands_out and not (capitals or in_series) else ()


def _guessed_ends(table: RawTable) -> tuple[str, str]:
    names = table.names[:NAMED_COLUMNS]
    texts = [name for name in names if not table.holds_numbers(name)]
    numbered = len(names) > 1 and _hold_whole_numbers(table, names[:2])  # such as Entrez ids
    if len(texts) < 2 and numbered:
        return names[0], names[1]
    if len(texts) > 1:
        cells = {name: table.sample(name) for name in {*names[:2], *texts}}
        # With no header, the first text is one end; more columns of names are far likelier notes.
        pairs = [pair for pair in combinations(texts, 2) if table.has_header or pair[0] == texts[0]]
        pairs += [(names[0], names[1])] * numbered
        # Lower-case words are types of edge, unless the genes are written so too.
        name = r"^\S*[A-Z\d]\S*$" if matches(cells[texts[0]], r"[A-Z\d ]").any() else r"^\S+$"
        named = {n: int(2 * matches(each, name).sum() > len(each)) for n, each in cells.items()}

        def likeness(pair: tuple[str, str]) -> tuple[int, int, bool]:
            """Ends share genes; failing that, they look like names, and best like one kind."""
            shared, alike = _resemblance(*(cells[end] for end in pair))
            return shared, sum(named[end] for end in pair), alike and table.has_header

        a, b = max(pairs, key=likeness)
        if not _lists_genes_once(table, a, b):
            if len(pairs) > 1 and (table.has_header or [a, b] != names[:2]):
                table.note(f"columns {a} and {b} are taken as the genes.")
            return a, b
    raise InputError(
        f"{table.origin} needs two columns of genes, and has {', '.join(names[:6])}. "
        "Call them gene_a and gene_b; or, if it has one row for each gene, give it as a table."
    )


def _resemblance(a: pa.Array, b: pa.Array) -> tuple[int, bool]:
    """How many names two columns share, and whether any differ only in their digits."""
    differ = pc.not_equal(a, b)  # a symbol column repeats the id of a gene that has no symbol
    a, b = a.filter(differ), b.filter(differ)
    shared = _in_common(a, b)
    shapes = (pc.replace_substring_regex(end, r"\d+", "9") for end in (a, b))
    return shared * (shared > _FEW), _in_common(*shapes) > 0


def _in_common(a: pa.Array, b: pa.Array) -> int:
    return pc.count_distinct(a.filter(pc.is_in(a, b))).as_py()


def _lists_genes_once(table: RawTable, a: str, b: str) -> bool:
    """Whether these are a table's own ids and a column that only describes them."""
    if not any(headings.ranked([end], headings.ID) for end in (a, b)):
        return False
    first, second = table.sample(a), table.sample(b)
    shared, alike = _resemblance(first, second)
    return pc.count_distinct(first).as_py() == len(first) > _FEW and not shared and not alike


def _with_known_genes(table: RawTable, ends: tuple[str, str], ask: KnownGenes) -> tuple[str, str]:
    """An end that names no known gene, such as a prey's accession, yields to one that does."""
    others = [
        n for n in table.names[:NAMED_COLUMNS] if n not in ends and not table.holds_numbers(n)
    ]
    if not others or (known := ask()) is None:
        return ends
    genes = {name: known.match(table.sample(name)) for name in (*ends, *others)}
    chosen = list(ends)
    for side, end in enumerate(ends):
        if (genes[end] < 0).all():
            opposite = genes[chosen[1 - side]]
            partners = {n: ((genes[n] >= 0) & (genes[n] != opposite)).mean() for n in others}
            if partners[best := max(partners, key=partners.__getitem__)] > 0.5:
                table.note(f"column {end} names no known gene, so column {best} is read instead.")
                chosen[side] = best
    return chosen[0], chosen[1]


def _hold_whole_numbers(table: RawTable, names: list[str]) -> bool:
    return all(
        table.holds_numbers(name) and not (np.modf(table.numbers(name).values)[0] > 0).any()
        for name in names
    )
