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


@cache
def find_card() -> Card | None:
    try:
        driver = ctypes.CDLL(LIBRARY)
    except OSError:
        return None
    device, version, memory = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    family, revision = ctypes.c_int(), ctypes.c_int()
    name = ctypes.create_string_buffer(256)
    # Each call returns 0 for success.
    failed = (
        driver.cuInit(0)
        or driver.cuDriverGetVersion(ctypes.byref(version))
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
        or driver.cuDeviceGetAttribute(ctypes.byref(family), CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(revision), CAPABILITY_MINOR, device)
    )
    if failed:
        return None
    major, rest = divmod(version.value, 1000)
    return Card(
        name.value.decode(), memory.value, (major, rest // 10), (family.value, revision.value)
    )
