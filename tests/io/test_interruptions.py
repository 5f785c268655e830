"""A write that cannot finish leaves the earlier file whole, nothing else, and no traceback."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

SAVE = """
import os, signal, sys
from gpu_starplast.files import replacing
with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), signal.SIGTERM)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_sigterm_during_a_save(write):
    path = write("my.space", "earlier")
    assert subprocess.run([sys.executable, "-c", SAVE, path]).returncode == -signal.SIGTERM
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "earlier"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("words", ["--version", "check --edges {}"])
def test_a_full_disk_under_standard_output(write, monkeypatch, words):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    path = write("e.csv", "A1,B1\n")
    command = [sys.executable, "-m", "gpu_starplast", *(w.format(path) for w in words.split())]
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1
    assert ended.stderr == "Error: Cannot write to standard output: No space left on device.\n"
