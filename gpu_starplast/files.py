"""Writing a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpu_starplast.errors import InputError


def check_writable(path: str | Path) -> None:
    """Fail now, not after the long work whose result goes to `path`."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a plain file. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A scratch file, with the same suffix, that takes the place of `path` once it is complete."""
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
