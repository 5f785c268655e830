"""Reading the TU format: NAME_A.txt, NAME_graph_indicator.txt and NAME_graph_labels.txt."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
from numpy.typing import NDArray

from gpu_starplast.errors import InputError
from gpu_starplast.proxies.collection import GraphCollection

EDGES, INDICATOR, LABELS = ENDINGS = ("_A.txt", "_graph_indicator.txt", "_graph_labels.txt")
# Ten times the largest file of TUDataset's social collections. Checked before unpacking.
MAX_BYTES = 2**32

_FIRST_NUMBER = re.compile(rb"""(?m)^(?:\xef\xbb\xbf)?[ \t"]*[-+]?\d[-+.\deE \t,;"]*$""")
_CELL = re.compile(r'[^\s,;"]+')


@dataclass(frozen=True)
class _File:
    place: str  # for messages
    data: bytes

    @staticmethod
    def of(place: str, data: bytes) -> "_File":
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return _File(place, data)


def read_tu(path: Path, *, column: int | None = None) -> GraphCollection:
    """The collection in a zip or folder. `column`, from 1, picks among several label columns."""
    name, (edge_file, indicator_file, label_file) = _open(path)
    (indicator,) = _integers(indicator_file, 1, "the graph of one node")
    a, b = (end - 1 for end in _integers(edge_file, 2, "two node numbers"))
    _check_edges(edge_file, a, b, indicator)
    if (indicator[1:] < indicator[:-1]).any():
        place = np.argsort(np.argsort(indicator, kind="stable"))
        a, b = place[a], place[b]
    ids, sizes = np.unique(indicator, return_counts=True)

    labels, notes = _labels(label_file, column), []
    if len(labels) > len(ids) and ids[0] >= 1 and len(labels) == ids[-1]:
        notes.append(f"Graphs with a label but no nodes, left out: {len(labels) - len(ids):,}.")
        labels = labels[ids - 1]
    if len(labels) != len(ids):
        raise InputError(
            f"{label_file.place} has {len(labels):,} labels, but {indicator_file.place} has "
            f"{len(ids):,} graphs. Each graph needs one line."
        )
    return GraphCollection.from_edges(name, sizes, a, b, labels=labels, ids=ids, notes=notes)


def _open(path: Path) -> tuple[str, list[_File]]:
    try:
        if path.is_dir():
            # As deep as NAME/NAME/raw, where other loaders unpack.
            found = [each for deep in range(3) for each in path.glob("*/" * deep + "*")]
            sizes = {each.as_posix(): each.stat().st_size for each in found if each.is_file()}
            name, members = _choose(path, sizes)
            return name, [_File.of(each, Path(each).read_bytes()) for each in members]
        with zipfile.ZipFile(path) as archive:
            name, members = _choose(path, {i.filename: i.file_size for i in archive.infolist()})
            return name, [
                _File.of(f"{PurePosixPath(each).name} in {path}", archive.read(each))
                for each in members
            ]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path} is not a sound zip file ({error}). Give a TU zip, or the folder of its files."
        ) from None
    except (OSError, RuntimeError) as error:  # the latter for encrypted or exotic zips
        raise InputError(f"Cannot read {path}: {error}") from None


def _choose(path: Path, sizes: dict[str, int]) -> tuple[str, list[str]]:
    """The collection's name and its three files, whatever folder holds them."""
    files = {each.lower(): each for each in sizes if not PurePosixPath(each).name.startswith(".")}
    stems = sorted(
        {
            each[: -len(ending)]
            for lower, each in files.items()
            for ending in (INDICATOR, LABELS)
            if lower.endswith(ending)
        }
    )
    if not stems:
        raise InputError(
            f"{path} holds no TU collection, which is the files "
            f"{', '.join('NAME' + ending for ending in ENDINGS)}."
        )
    if len({stem.lower() for stem in stems}) > 1:
        raise InputError(
            f"{path} holds several collections ({', '.join(stems[:5])}). "
            "Give each its own zip or folder."
        )
    name, members = PurePosixPath(stems[0]).name, []
    for ending in ENDINGS:
        member = files.get((stems[0] + ending).lower())
        if member is None:
            raise InputError(f"{path} lacks {name}{ending}, which a labelled TU collection needs.")
        if sizes[member] > MAX_BYTES:
            raise InputError(f"{name}{ending} in {path} is over {MAX_BYTES >> 30} GB, the limit.")
        members.append(member)
    return name, members


def _integers(file: _File, columns: int, meaning: str) -> list[NDArray[np.int64]]:
    """Columns of whole numbers, below any title or header."""
    first = _FIRST_NUMBER.search(file.data)
    if first is None and not file.data.strip():
        raise InputError(f"{file.place} is empty. Each line should hold {meaning}.")
    if first is None or _looks_like_data(file.data[: first.start()]):
        raise _bad_line_error(file, 0, columns, meaning)
    body = file.data[first.start() :]
    try:
        return _parse(body, columns, pa.int64())
    except pa.ArrowInvalid:
        # Other separators, empty rows, or whole numbers written as 1.0e+00.
        tidy = re.sub(rb"(?m)^ | $", b"", re.sub(rb'[ \t,;"]+', b" ", body)).replace(b" ", b",")
    try:
        return _parse(tidy, columns, pa.float64())
    except pa.ArrowInvalid:
        raise _bad_line_error(file, first.start(), columns, meaning) from None


def _looks_like_data(heading: bytes) -> bool:
    """Whether what stands above the first row of numbers is itself a damaged row."""
    cell = rb'"?[-+]?\d+"?'
    return bool(re.search(rb"(?m)^\s*%s\s*[,;\t]|^[^\s,;]*[,;\t]\s*%s\s*$" % (cell, cell), heading))


def _parse(body: bytes, columns: int, kind: Any) -> list[NDArray[np.int64]]:
    names = [str(each) for each in range(columns)]
    table = csv.read_csv(
        pa.BufferReader(body),
        csv.ReadOptions(column_names=names),
        convert_options=csv.ConvertOptions(column_types=dict.fromkeys(names, kind), null_values=[]),
    )
    return [each.cast(pa.int64()).to_numpy() for each in table.columns]


def _bad_line_error(file: _File, start: int, columns: int, meaning: str) -> InputError:
    """The error that names the first line which is not `columns` whole numbers."""
    lines = file.data[start:].decode("utf-8-sig", errors="replace").split("\n")
    for number, line in enumerate(lines, file.data.count(b"\n", 0, start) + 1):
        cells = [_canonical(cell).removeprefix("-") for cell in _CELL.findall(line)]
        if cells and (len(cells) != columns or not all(cell.isdecimal() for cell in cells)):
            return InputError(
                f"{file.place}, line {number}: expected {meaning}, found {line.strip()[:60]!r}."
            )
    return InputError(f"{file.place}: every line must hold {meaning}, as plain UTF-8 text.")


def _check_edges(file: _File, a: Any, b: Any, indicator: NDArray[np.int64]) -> None:
    nodes = len(indicator)
    wrong = (np.minimum(a, b) < 0) | (np.maximum(a, b) >= nodes)
    if wrong.any():
        at = wrong.argmax()
        cause = f"is outside the graph indicator's nodes, which are numbered 1 to {nodes:,}"
    else:
        wrong = indicator[a] != indicator[b]
        if not wrong.any():
            return
        at = wrong.argmax()
        cause = f"joins graph {indicator[a[at]]} to graph {indicator[b[at]]}"
    raise InputError(f"{file.place}: the edge {a[at] + 1}, {b[at] + 1} {cause}.")


def _labels(file: _File, column: int | None) -> NDArray[np.str_]:
    """Classes are numbers, below any title or header, or else one word a line."""
    first = _FIRST_NUMBER.search(file.data)
    start = first.start() if first else 0
    lines = file.data[start:].decode("utf-8-sig", errors="replace").splitlines()
    read: dict[str, str | None] = dict.fromkeys(lines)
    for line in read:
        if not (cells := _CELL.findall(line)):
            continue
        if column is None and len(cells) > 1:
            problem = f"has {len(cells)} label columns. Choose one with --label 1, or label=1"
        elif column is not None and not 1 <= column <= len(cells):
            problem = f"has no label column {column}"
        else:
            read[line] = label = _canonical(cells[(column or 1) - 1])
            if not first or re.fullmatch(r"-?[\d.]+", label):
                continue
            problem = f"has the label {label[:60]!r} among numbers. Every graph needs a class"
        number = file.data.count(b"\n", 0, start) + lines.index(line) + 1
        raise InputError(f"{file.place}, line {number}, {problem}.")
    return np.array([read[line] for line in lines if read[line] is not None], dtype=str)


def _canonical(cell: str) -> str:
    """One spelling for 1, +1, 1.0 and 1e0."""
    try:
        return f"{float(cell) + 0.0:.15g}"
    except ValueError:
        return cell
