"""The genes of a dataset, and finding them by name."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_starplast.dataset.cells import as_text, distinct, flags, plain
from gpu_starplast.dataset.spellings import Spellings
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.lazy import lazy

UNKNOWN, AMBIGUOUS = -1, -2
# Endings that only transcripts have, such as VEuPathDB's -t26_1 and MAKER's -RA. The group stays.
TRANSCRIPT = r"(?i)(?:-t\d+_\d+|[-.]t\d\d?|[-_:]mRNA(?:-?\d+)?|(\d{4})-R[A-H])(?:-p\d+)?$"
VERSION = r"(?i)\.\d\d?(-p\d+)?$"  # or an isoform: PF3D7_0100100.1
# UniProt's sp|ACCESSION|NAME and AlphaFold's AF-ACCESSION-F1-model_v4, with the accession in
# group 1 or 2. Any isoform number goes too.
WRAPPED = r"(?i)^>?(?:sp|tr)\|(\w+)(?:-\d+)?\|[^;,|]*$|^AF-(\w+)(?:-\d+)?-F\d+(?:-model\S*)?$"
ISOFORM = r"(?i)^([OPQ]\d\w{3}\d|[A-NR-Z]\d(?:[A-Z]\w\w\d){1,2})-\d+$"  # UniProt's P04637-2
TAXON = r"^\d+\.([A-Za-z])"  # STRING's 4932.YAL001C
# Tried in turn on a name that matches nothing as written: (pattern, what is kept).
_DECORATIONS = (
    (TRANSCRIPT, r"\1"),
    (VERSION, ""),
    (TAXON, r"\1"),
    (WRAPPED, r"\1\2"),
    (ISOFORM, r"\1"),
    (r"^.* \((\w+)\)$", r"\1"),  # DepMap's "AKT1 (207)", by its number
    (r" \(\w+\)$", ""),  # and by its symbol
)
# In a message: genes to choose from, names to suggest, and characters of a description.
_LISTED, _SUGGESTED, _DESCRIBED = 8, 3, 60
# Names, their genes in ascending order, and whether the names are in capitals.
_Tier = tuple[pa.Array, NDArray[np.int32], bool]
# Unless the program sets up logging, a warning is a plain line on standard error.
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Genes:
    """Genes numbered by sorted id. The two frames are all that a saved space keeps of them."""

    table: pd.DataFrame  # id, symbol, description ("" where none), group (int32 code from 0)
    aliases: pd.DataFrame  # alias, gene (int32 gene number)
    organism: str = ""  # the dataset's name. "Homo sapiens" makes HsMTOR a spelling of MTOR

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        return f"Genes({len(self)} genes, {len(self.aliases)} aliases)"

    def find(self, name: str) -> int:
        """The number of the gene with this id, symbol, alias or published spelling."""
        return int(self.find_all([name])[0])

    def find_all(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Like `find` for millions of names; the first unknown or ambiguous one is an error."""
        texts = as_text(names)
        numbers = self.identify(texts)
        failed = np.flatnonzero(numbers < 0)
        if len(failed):
            others = len(pc.unique(texts.take(failed))) - 1
            more = f" {others:,} more names have no single gene either." if others else ""
            raise InputError(self.explain(texts[failed[0]].as_py() or "") + more)
        return numbers

    def identify(self, names: Iterable[str], *, quietly: bool = False) -> NDArray[np.int32]:
        """Like `match`, and also by published spellings: AP2XII-1, TgMORC, PfK13.

        This is for questions, and says once how it read each such name. Readers use `match`.
        """
        texts, places = distinct(names)
        numbers = self._match(texts)
        rest = np.flatnonzero(numbers == UNKNOWN)
        for keys in self.spellings.readings(plain(texts.take(rest))) if len(rest) else ():
            todo = np.flatnonzero((numbers[rest] == UNKNOWN) & flags(keys.is_valid()))
            numbers[rest[todo]] = _look_up(keys.take(todo), self.spellings.tiers)
        if not quietly:
            read = rest[numbers[rest] >= 0]
            self._announce(dict(zip(texts.take(read).to_pylist(), numbers[read], strict=True)))
        return numbers[places]

    def match(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Each name's gene number, or `UNKNOWN` or `AMBIGUOUS` (both negative); never an error.

        An id beats a symbol, which beats an alias. Letter case only settles ties.
        """
        texts, places = distinct(names)
        return self._match(texts)[places]

    def unresolved(self, names: Iterable[str]) -> pd.DataFrame:
        """`name, reason` ("unknown" or "ambiguous") for each distinct name with no single gene."""
        texts = distinct(names)[0].sort()
        numbers = self.match(texts)
        reasons = np.where(numbers[numbers < 0] == UNKNOWN, "unknown", "ambiguous")
        return pd.DataFrame({"name": texts.filter(numbers < 0).to_pylist(), "reason": reasons})

    def candidates(self, name: str) -> NDArray[np.int32]:
        """The genes that share a name, by the first reading of it that fits any."""
        text = as_text([name])
        for spelling in _spellings(text):
            if len(genes := _sharing(spelling, self._tiers)):
                return genes
        for keys in self.spellings.readings(plain(text)):
            if len(genes := _sharing(keys, self.spellings.tiers)):
                break
        return genes

    def explain(self, name: str) -> str:
        """Why a name gives no single gene: the genes that share it, or names like it."""
        if len(genes := self.candidates(name)):
            if len(genes) <= _SUGGESTED:
                listed = _listing([self.caption(gene, by_id=True) for gene in genes])
            else:
                listed = _listing(self._ids.take(genes).to_pylist())
            return f"{name!r} names {len(genes)} genes: {listed}. Give one by its id."
        advice = self.suggest(name) or f"Ids here look like {self._ids[0].as_py()}."
        return f"No gene is called {name!r}. {advice}"

    def suggest(self, name: str) -> str:
        """A question that offers the genes with a name like this one, or "" if there are none."""
        near = [self.caption(gene, text) for text, gene in self.spellings.suggest(name, _SUGGESTED)]
        return f"Did you mean {' or '.join(dict.fromkeys(near))}?" if near else ""

    def caption(self, gene: int, name: str = "", *, by_id: bool = False) -> str:
        """A gene in a message: this name, or else its symbol or id, and its description."""
        gene_id, symbol, text = self.table[["id", "symbol", "description"]].iloc[gene]
        if not by_id and not name:
            name = symbol if symbol and self.match([symbol])[0] == gene else ""
        text = text if len(text) <= _DESCRIBED else f"{text[:_DESCRIBED].rstrip()}..."
        caption = (name or gene_id) + (f" ({text})" if text else "")
        return "".join(filter(str.isprintable, caption))

    @lazy
    def spellings(self) -> Spellings:
        written = [(names, genes) for names, genes, folded in self._tiers if not folded]
        symbols, descriptions = (as_text(self.table[key]) for key in ("symbol", "description"))
        return Spellings(written, symbols, descriptions, self.organism)

    def _match(self, texts: pa.Array) -> NDArray[np.int32]:
        # Exact ids first. The hash table is built on the names asked for, which are often few.
        asked, numbers = pc.index_in(self._ids, texts), np.full(len(texts), UNKNOWN, np.int32)
        numbers[asked.drop_null().to_numpy()] = np.flatnonzero(flags(asked.is_valid()))
        rest = np.flatnonzero(numbers == UNKNOWN)
        if len(rest):
            for spelling in _spellings(texts.take(rest)):
                todo = np.flatnonzero((numbers[rest] == UNKNOWN) & flags(spelling.is_valid()))
                numbers[rest[todo]] = _look_up(spelling.take(todo), self._tiers)
                if (numbers != UNKNOWN).all():
                    break
        return numbers

    def _announce(self, genes: dict[str, int]) -> None:
        if new := [name for name in genes if name not in self._announced]:
            self._announced.update(new)
            shown = new[: _LISTED + 1]
            read = [f"{name!r} as {self.caption(genes[name], by_id=True)}" for name in shown]
            _log.warning("Read %s.", _listing(read))

    @lazy
    def _announced(self) -> set[str]:
        return set()

    @lazy
    def _ids(self) -> pa.Array:
        return as_text(self.table["id"])

    @lazy
    def _tiers(self) -> list[_Tier]:
        """In order of precedence."""
        everyone = np.arange(len(self), dtype=np.int32)
        aliases = self.aliases.sort_values("gene", kind="stable")
        tiers = []
        for names, genes in (
            (self._ids, everyone),
            (as_text(self.table["symbol"]), everyone),
            (as_text(aliases["alias"]), aliases["gene"].to_numpy(np.int32)),
        ):
            named = flags(pc.not_equal(names, ""))
            names, genes = names.filter(named), genes[named]
            tiers += [(names, genes, False), (pc.utf8_upper(names), genes, True)]
        return tiers


def _look_up(texts: pa.Array, tiers: list[_Tier]) -> NDArray[np.int32]:
    numbers = np.full(len(texts), UNKNOWN, np.int32)
    for keys, genes, folded in tiers:
        todo = np.flatnonzero(numbers == UNKNOWN)
        if not len(todo):
            break
        wanted = pc.utf8_upper(texts.take(todo)) if folded else texts.take(todo)
        if len(keys) > 2 * len(wanted):  # Hashing many keys costs more than sifting them.
            asked = flags(pc.is_in(keys, wanted))
            keys, genes = keys.filter(asked), genes[asked]
        first = pc.index_in(wanted, keys)
        found = flags(first.is_valid())
        if found.any():
            # Keys are in gene order, so the first and last match differ only for a shared name.
            lowest = genes[first.drop_null().to_numpy()]
            highest = genes[::-1][pc.index_in(wanted.filter(found), keys[::-1]).to_numpy()]
            numbers[todo[found]] = np.where(lowest == highest, lowest, AMBIGUOUS)
    return numbers


def _sharing(text: pa.Array, tiers: list[_Tier]) -> NDArray[np.int32]:
    """The genes of one name, in the first tier that has it."""
    for keys, genes, folded in tiers:
        wanted = pc.utf8_upper(text) if folded else text
        if len(found := np.unique(genes[flags(pc.equal(keys, wanted[0]))])):
            break
    return found


def _listing(items: list[str]) -> str:
    return ", ".join(items[:_LISTED]) + (", ..." if len(items) > _LISTED else "")


def _spellings(names: pa.Array) -> Iterator[pa.Array]:
    """The names as written, then without each decoration (missing where a name has none)."""
    names = plain(names)
    yield names
    for pattern, kept in _DECORATIONS:
        bare = pc.replace_substring_regex(names, pattern, kept)
        yield pc.if_else(pc.equal(bare, names), None, bare)
