"""What a reader makes of a file: edges, gene rows or sets, with genes still named as written."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, distinct, flags, matches, tidy_names, without
from gpu_starplast.dataset.dataset import Kind, WeightScale
from gpu_starplast.dataset.genes import AMBIGUOUS, UNKNOWN, Genes
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.pairs import Pairs

_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Sept|Oct|Nov|Dec)"
# What spreadsheets make of MARCH1, SEPT2 and 2310009E13. The worm's sep-1 is none of these.
_DATE = (
    rf"^((?i:\d\d?[- ./]+{_MONTH}([- ./]+\d+)?)|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d([ T].*)?"
    r"|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\.\d+[eE]\+\d+)$"
)
# A protein group or a list of preys. The yeast's ARG5,6 is one name.
SEVERAL = r"[^;,]; ?[^;]|, ?[A-Za-z]|, \d|///"
SYMBOL_AND_SYNONYMS = r"^\S+( [A-Za-z][\w./-]*[A-Z\d][\w./-]*)+$"  # as UniProt lists them
_SERIAL_DATE = r"^[34]\d{4}(\.0)?$"  # days since 1900, for 1982 to 2036


@dataclass(eq=False, kw_only=True)
class ParsedInput:
    """What was read from one file, sheet or channel. Subclasses add the data to its gene names."""

    origin: str
    names: pa.Array
    symbols: pa.Array | None = None
    aliases: tuple[pa.Array, ...] = ()  # other names for the same genes, tried where `names` fail
    synonyms: pa.ListArray | None = None  # for each name, a list of old or loose ones
    part: str = ""  # which channel or sheet, where the file has several
    choices: dict[str, Any] = field(default_factory=dict)  # manifest keys that read just this
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Record something that was merged, left out or assumed."""
        self.notes.append(f"{self.origin}: {text}")

    def common_fields(self) -> dict[str, Any]:
        """The names, origin and notes, to make another kind of input from this one."""
        common = {each.name: getattr(self, each.name) for each in fields(ParsedInput)}
        return common | {"notes": list(self.notes)}

    def match(self, genes: Genes) -> NDArray[np.int32]:
        """The gene of each name, by any of its spellings; negative where there is no single one."""
        numbers = genes.match(self.names)
        if (numbers >= 0).all():
            return numbers
        # Of the kinds of name, the one that matches most genes is trusted first.
        kinds = sorted([numbers, *map(genes.match, self.aliases)], key=lambda k: (k < 0).sum())
        numbers = kinds[0]
        for found in kinds[1:]:
            numbers = np.where((numbers < 0) & (found != UNKNOWN), found, numbers)
        if self.synonyms is not None:
            _match_synonyms(self.synonyms, genes, numbers)
        _match_first_words(self.names, genes, numbers)
        return numbers

    def resolve(self, genes: Genes) -> NDArray[np.int32]:
        """Like `match`, noting the names that are left out and refusing if all are."""
        numbers = self.match(genes)
        if (numbers >= 0).all():
            return numbers
        names = tidy_names(self.names)
        named, dates = flags(names.is_valid()), looks_like_date(names)
        # A name that is only in self-loops is counted with those.
        lost = np.where(self.names_with_data().is_valid(), numbers, 0)
        if (numbers < 0).all():
            raise NothingMatches(
                f"{self.origin}: none of its names ({examples(names)}) is a gene here, where ids "
                f"look like {genes.table['id'].iloc[0]}. Check the organism and the column, or "
                "give a names file with --table."
            )
        lists = (lost == UNKNOWN) & matches(names, SEVERAL)
        for left_out, what in (
            ((lost == UNKNOWN) & named & ~dates & ~lists, "names that match no gene"),
            (lists, "cells that list several names"),
            (lost == AMBIGUOUS, "names that match several genes"),
            ((lost == UNKNOWN) & dates, "names that a spreadsheet turned into dates or numbers"),
        ):
            if left_out.any():
                which = pc.unique(names.filter(left_out))
                total = pc.count_distinct(names).as_py()
                self.note(f"{what}, left out: {len(which):,} of {total:,} ({examples(which)}).")
        if ((numbers < 0) & ~named).any():
            blank = self.count_rows(~named & (numbers < 0))
            self.note(f"rows with no gene name, left out: {blank:,}.")
        return numbers

    def names_with_data(self) -> pa.Array:
        """The names, missing where the file says nothing of a gene beyond naming it."""
        return self.names

    def count_rows(self, among: NDArray[np.bool_]) -> int:
        """How many rows of the file use these names."""
        return int(among.sum())


@dataclass(eq=False, kw_only=True)
class EdgeList(ParsedInput):
    """Edges as indices into `names`, in any order and perhaps repeated."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    weights: NDArray[np.floating] | None = None  # finite; larger is stronger
    weight_column: str = ""
    weight_scale: WeightScale = "plain"
    possible_header: tuple[str, ...] = ()  # the first pair, where it may be headings
    kind: Kind = "measured"
    overlapping: bool = False  # a pair is expected to recur with other weights

    def __post_init__(self) -> None:
        # A channel starts with the names of its whole file, and must not bring in their genes.
        used = np.zeros(len(self.names), bool)
        used[self.a] = used[self.b] = True
        if not used.all():
            places = np.cumsum(used, dtype=np.int32) - 1
            self.names, self.a, self.b = self.names.filter(used), places[self.a], places[self.b]
            self.symbols = None if self.symbols is None else self.symbols.filter(used)
            self.aliases = tuple(each.filter(used) for each in self.aliases)
            self.synonyms = None if self.synonyms is None else self.synonyms.filter(used)

    def names_with_data(self) -> pa.Array:
        blank = flags(tidy_names(self.names).is_null())
        idle = self.a == self.b
        if blank.any():
            idle |= blank[self.a] | blank[self.b]
        if not idle.any():
            return self.names
        uses = sum(
            np.bincount(end, minlength=len(blank)) - np.bincount(end[idle], minlength=len(blank))
            for end in (self.a, self.b)
        )
        return without(self.names, np.asarray(uses) == 0)

    def count_rows(self, among: NDArray[np.bool_]) -> int:
        return int((among[self.a] | among[self.b]).sum())


@dataclass(frozen=True)
class StoredColumns:
    """Numeric columns left in Arrow's memory. A slice of them is an array of columns by rows."""

    cells: pa.ChunkedArray  # column after column
    shape: tuple[int, int]

    def __getitem__(self, part: slice) -> NDArray[np.floating]:
        (start, stop, _), rows = part.indices(self.shape[0]), self.shape[1]
        return self.cells[start * rows : stop * rows].to_numpy().reshape(stop - start, rows)


@dataclass(eq=False, kw_only=True)
class GeneRows(ParsedInput):
    """Measurements and labels, with one row for each of `names`."""

    columns: list[str] = field(default_factory=list)
    values: NDArray[np.floating] | StoredColumns  # columns by rows; `values[:]` is an array
    labels: dict[str, pa.Array] = field(default_factory=dict)
    descriptions: pa.Array | None = None
    group: str = ""  # the label by which genes are held out together
    is_names_file: bool = False  # whether its other names should find the genes in every file

    @property
    def only_names(self) -> bool:
        """Whether this is a names file with no data, which brings in no genes of its own."""
        return self.is_names_file and not (self.columns or self.labels)


@dataclass(eq=False, kw_only=True)
class SetList(ParsedInput):
    """Sets of genes. Membership `i` puts `names[members[i]]` in `set_names[sets[i]]`."""

    set_names: list[str]  # two sets may have one name
    sets: NDArray[np.int32]
    members: NDArray[np.int32]


class NothingMatches(InputError):
    """No name in a file or sheet is a gene of the dataset."""


# Gives the gene table's genes or, without one, those of the files read so far. It may have to wait
# for a large file, so a reader calls it only when it must.
KnownGenes = Callable[[], Genes | None]
Ends = tuple[pa.Array, NDArray[np.int32], NDArray[np.int32]]


def _match_synonyms(synonyms: pa.ListArray, genes: Genes, numbers: NDArray[np.int32]) -> None:
    """Fill in the unknown names whose synonyms mean one gene, which no other name has."""
    rows, found = synonyms.value_parent_indices().to_numpy(), genes.match(synonyms.flatten())
    usable = (found >= 0) & (numbers[rows] == UNKNOWN) & ~np.isin(found, numbers)
    links = Pairs.from_keys(np.unique(Pairs(rows, found)[usable].keys()))
    links = links[(np.bincount(links.a)[links.a] == 1) & (np.bincount(links.b)[links.b] == 1)]
    numbers[links.a] = links.b


def _match_first_words(names: pa.Array, genes: Genes, numbers: NDArray[np.int32]) -> None:
    """Fill in unknown names like "SYMBOL SYNONYM", unless a later word is another gene's own."""
    rows = np.flatnonzero(numbers == UNKNOWN)
    rows = rows[matches(as_text(names.take(rows)).cast(pa.large_string()), SYMBOL_AND_SYNONYMS)]
    if len(rows):
        words = pc.utf8_split_whitespace(names.take(rows).cast(pa.large_string()))
        owner, found = words.value_parent_indices().to_numpy(), genes.match(words.flatten())
        first = genes.match(pc.list_element(words, 0))
        own = pa.concat_arrays([as_text(genes.table[each]) for each in ("id", "symbol")])
        disputed = owner[flags(pc.is_in(words.flatten(), own)) & (found != first[owner])]
        first[disputed] = UNKNOWN
        numbers[rows] = first


def shared_names(first: Any, second: Any) -> Ends:
    """The distinct names in two columns, and each column as indices into them."""
    (names_a, a), (names_b, b) = distinct(first), distinct(second)
    names, places = distinct(pa.concat_arrays([names_a, names_b]))
    return names, places.take(a), places[len(names_a) :].take(b)


def looks_like_date(names: pa.Array) -> NDArray[np.bool_]:
    """Where a name is what a spreadsheet made of a gene symbol."""
    ids_are_numbers = 2 * matches(names, r"^\d+(\.0)?$").sum() > len(names)
    return matches(names, _DATE if ids_are_numbers else f"{_DATE}|{_SERIAL_DATE}")


def examples(names: pa.Array) -> str:
    """The first few names in sorted order, for a message."""
    names = pc.unique(names.drop_null()).sort()
    return ", ".join(name[:30] for name in names[:3].to_pylist()) + (", ..." * (len(names) > 3))
