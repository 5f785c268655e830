"""A file's bytes and text, packed or not, within the limits."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

from gpu_starplast.dataset import limits
from gpu_starplast.errors import InputError
from gpu_starplast.numerics.lazy import lazy

_CODECS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f": "zstd"}
_BLOCK = 1 << 24  # read at a time; also the longest line, and the sample that sets the encoding
_STRAY_ZEROS = 3  # among the first characters; more mean a binary file
_HEAD = 1 << 12
PARQUET_START, WORKBOOK_STARTS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what scripts and spreadsheets write


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can be missing or damaged into one error that names it."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except UnicodeError:
        raise InputError(f"{path} mixes text encodings. Save it again as UTF-8.") from None
    except (OSError, EOFError, pa.ArrowException, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {str(error)[:200]}") from None


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: ".sif" for "Net.SIF.gz"."""
    return _unpacked(path).suffix.lower()


def stem(path: Path) -> str:
    """A file's name without its format and packing."""
    return _unpacked(path).stem


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".zst", ".zip") else path


def members(archive: zipfile.ZipFile, origin: str) -> list[zipfile.ZipInfo]:
    """The files in an archive that is small enough to unpack."""
    limits.BYTES.check(sum(member.file_size for member in archive.infolist()), origin)
    return [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]


@dataclass(frozen=True)
class File:
    """A file that may be gzipped or alone in a zip archive. Its content tells which."""

    path: Path

    def stream(self) -> pa.NativeFile:
        """The unpacked bytes, as a stream that Arrow's threads can read without the GIL."""
        return self.seekable() if self._member else self._open()

    def _open(self) -> Any:
        if not self._member:
            return pa.input_stream(str(self.path), compression=_CODECS.get(self._magic[:3]))
        with zipfile.ZipFile(self.path) as archive:
            try:
                return archive.open(self._member)
            except RuntimeError as error:  # a password, or a method that Python lacks
                raise InputError(f"{self.path.name} cannot be unpacked: {error}.") from None

    def raw(self) -> io.BufferedReader:
        """The bytes as they are stored."""
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is a folder or a pipe, not a file.")
        limits.BYTES.check(self.path.stat().st_size, self.path.name)
        return self.path.open("rb")

    def seekable(self) -> pa.NativeFile:
        """The unpacked bytes, for formats that are not read from start to end."""
        if self._magic[:3] not in _CODECS and not self._member:
            return self._open()
        for _ in self._blocks():  # Check the unpacked size before keeping any of it.
            pass
        with self._open() as stream:
            return pa.BufferReader(stream.read())

    def text(self) -> TextIO:
        """The unpacked text, with its line ends as written."""
        return io.TextIOWrapper(self._open(), self.encoding, newline="")

    def start(self, size: int) -> bytes:
        """The first unpacked bytes."""
        with self._open() as stream:
            return stream.read(size)

    @lazy
    def head(self) -> str:
        """The first few thousand characters; none if the file is not text."""
        if self.start(4) in (PARQUET_START, *WORKBOOK_STARTS):
            return ""
        with self.text() as text:
            return text.read(_HEAD)

    def count_lines(self) -> int:
        """The number of lines, found without keeping any, so that too many are refused cheaply."""
        lines, block = 0, b"\n"
        for block in self._blocks():
            found = block.count(b"\n") or block.count(b"\r")
            if not found and len(block) == _BLOCK:
                raise InputError(
                    f"{self.path.name} has a line of over {_BLOCK:,} bytes, the limit."
                )
            lines += found
            limits.ROWS.check(lines, self.path.name)
        return lines + (not block.endswith((b"\n", b"\r")))

    @lazy
    def encoding(self) -> str:
        """The name of the text encoding."""
        from charset_normalizer import from_bytes

        sample = self.start(_BLOCK)
        if len(sample) == _BLOCK:  # Cut at a line, and at an even byte for UTF-16.
            sample = sample[: (sample.rfind(b"\n") + 1) // 2 * 2]
        # Ids and numbers are no prose, so the library's test of style is given one character.
        # It then takes the first encoding in which the whole sample is valid.
        best = from_bytes(
            sample,
            cp_isolation=_ENCODINGS,
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            preemptive_behaviour=False,
        ).best()
        if best is None or str(best)[:100].count("\0") > _STRAY_ZEROS:
            raise InputError(
                f"{self.path.name} is not text, Parquet or a workbook. "
                "Text must be UTF-8, Windows-1252, or UTF-16 with a byte-order mark."
            )
        return "utf-8-sig" if best.encoding == "utf_8" else best.encoding

    def _blocks(self) -> Iterator[bytes]:
        size = 0
        with self._open() as stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                limits.BYTES.check(size, self.path.name)
                yield block

    @lazy
    def _magic(self) -> bytes:
        with self.raw() as file:
            return file.read(4)

    @lazy
    def _member(self) -> zipfile.ZipInfo | None:
        """The one file in a zip archive. A workbook is an archive of several."""
        if self._magic != b"PK\x03\x04":
            return None
        with zipfile.ZipFile(self.path) as archive:
            inside = members(archive, self.path.name)
        if len(inside) > 1 and self.path.suffix.lower() == ".zip":
            raise InputError(f"{self.path.name} holds {len(inside)} files. Unpack it first.")
        return inside[0] if len(inside) == 1 else None
