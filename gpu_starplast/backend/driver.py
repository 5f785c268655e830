"""What the NVIDIA driver says of this machine. Asking it takes no CUDA library, so it is quick."""

import ctypes
import sys
from dataclasses import dataclass
from functools import cache

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
# The driver's numbers for the two halves of the compute capability.
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


@dataclass(frozen=True)
class Card:
    """The first visible device, which is the one that the backends use."""

    name: str
    memory: int  # bytes
    cuda: tuple[int, int]  # the newest CUDA release that its driver runs
    capability: tuple[int, int]  # the generation of its hardware


class DriverError(Exception):
    """Why no card answers."""


@cache
def find_card() -> Card | None:
    try:
        return query_card()
    except DriverError:
        return None


def query_card() -> Card:
    try:
        driver = ctypes.CDLL(LIBRARY)
    except OSError as error:
        raise DriverError(error) from error

    def ask(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise DriverError(f"{function} returned CUDA error {status}")

    device, version, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    family, revision = ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    ask("cuInit", 0)
    ask("cuDriverGetVersion", ctypes.byref(version))
    ask("cuDeviceGet", ctypes.byref(device), 0)
    ask("cuDeviceGetName", name, len(name), device)
    ask("cuDeviceTotalMem_v2", ctypes.byref(memory), device)
    ask("cuDeviceGetAttribute", ctypes.byref(family), CAPABILITY_MAJOR, device)
    ask("cuDeviceGetAttribute", ctypes.byref(revision), CAPABILITY_MINOR, device)
    major, rest = divmod(version.value, 1000)
    return Card(
        name.value.decode(), memory.value, (major, rest // 10), (family.value, revision.value)
    )
