"""Where CuPy may rightly give another result than NumPy: in round-off, signs and layout."""

from functools import partial

import numpy as np

# A device's library may be off in the last bit of these.
INEXACT = (np.exp, np.log, np.log1p, np.expm1, np.log2, np.log10, np.tanh, np.logaddexp, np.power)
# CuPy takes these powers by squaring, or by a root, which are exact.
EXACT_POWERS = (2, 0.5, -1)


def flushed(value):
    """CuPy's kernels take a subnormal float32 for zero."""
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        return np.where(np.abs(value) < np.finfo(np.float32).tiny, np.float32(0), value)
    return value


def off_in_last_bit(ufunc, inputs, result):
    """Changes `result` in place."""
    is_exact = ufunc is np.power and np.isscalar(inputs[1]) and inputs[1] in EXACT_POWERS
    if ufunc in INEXACT and result.dtype.kind == "f" and not is_exact:
        bits = result.view(f"u{result.itemsize}")
        bits ^= bits >> 1 & 1


def as_on_device(name, function):
    """What stands in for NumPy's `function` of this name."""
    variant = VARIANTS.get(name.removeprefix("ndarray."))
    return partial(variant, function) if variant else function


def _in_another_order(reduce, array, axis=None, **options):
    return reduce(np.flip(array, axis) if array.dtype.kind == "f" else array, axis, **options)


def _other_eigenvectors(eigh, matrix, UPLO="L"):
    """Those of the reversed matrix: other signs, and another basis among equal eigenvalues."""
    values, vectors = eigh(np.flip(matrix, (-2, -1)), {"L": "U", "U": "L"}[UPLO])
    return values, np.asfortranarray(np.flip(vectors, -2))


def _other_signs(qr, matrix):
    return tuple(np.asfortranarray(-factor) for factor in qr(matrix))


def _by_columns(solve, *matrices):
    return np.asfortranarray(solve(*matrices))


def _without_copying(_, array):
    """CuPy's `ravel` keeps strides that NumPy's would copy away."""
    return array.reshape(-1)


VARIANTS = {
    **dict.fromkeys(["sum", "mean", "std", "var"], _in_another_order),
    "linalg.eigh": _other_eigenvectors,
    "linalg.qr": _other_signs,
    "linalg.solve": _by_columns,
    "ravel": _without_copying,
}
