"""Arrays on the CPU that refuse what CuPy refuses, and round differently as a GPU may."""

import operator
from functools import partial

import numpy as np

from tests.support.cupy_api import recorded

# The only functions that take host data.
UPLOADS = {"array", "asarray", "asanyarray"}
# These take a sequence of arrays, or a shape, first. For the rest a list is not an array.
TAKE_SEQUENCES = UPLOADS | {
    *("concatenate", "stack", "vstack", "hstack", "dstack", "column_stack"),
    *("empty", "zeros", "ones", "full", "indices", "ravel_multi_index"),
}
# Their sizes must be on the host.
TAKE_SIZES = {"arange", "empty", "zeros", "ones", "full", "eye", "ndarray.reshape"}
UFUNC_METHODS = {
    "reduce": {"add", "multiply", "maximum", "minimum"},
    "accumulate": {"add", "multiply"},
    "reduceat": {"add"},
    "at": {"add", "subtract", "maximum", "minimum", "bitwise_and", "bitwise_or", "bitwise_xor"},
}


class DeviceArray:
    __hash__ = None

    def __init__(self, host):
        if host.dtype.kind not in "biufc":
            raise ValueError(f"Unsupported dtype {host.dtype}")
        self._host = host

    def __getattr__(self, name):
        if name in ("shape", "dtype", "ndim", "size", "nbytes", "itemsize", "strides", "flags"):
            return getattr(self._host, name)
        if name in ("T", "mT", "real"):
            return DeviceArray(getattr(self._host, name))
        if name in ("item", "tolist", "tobytes"):
            return getattr(self._host, name)
        if f"ndarray.{name}" not in recorded():
            raise AttributeError(f"CuPy arrays have no attribute {name!r}")
        return partial(call, f"ndarray.{name}", getattr(self._host, name))

    def get(self):
        return self._host.copy()

    def set(self, host):
        if type(host) is not np.ndarray or (host.shape, host.dtype) != (self.shape, self.dtype):
            raise TypeError("set takes a NumPy array of the same shape and type")
        self._host[...] = host

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Use `.get()`.")

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return getattr(Ufunc(ufunc), method)(*inputs, **options)

    def __array_function__(self, function, types, arguments, options):
        return call(function.__name__, function, *arguments, **options)

    def __reduce__(self):
        return DeviceArray, (self._host,)

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[k] for k in range(len(self)))

    def __repr__(self):
        return f"DeviceArray({self._host})"

    def __format__(self, spec):
        return format(self._host, spec)

    def __bool__(self):
        return bool(self._host)

    def __int__(self):
        return int(self._host)

    def __float__(self):
        return float(self._host)

    def __getitem__(self, index):
        return upload(self._host[_index(index)])

    def __setitem__(self, index, value):
        index, value = _index(index), _operand(value)
        # Of several writes to one place, a GPU keeps any.
        several = np.ndim(value) and any(
            isinstance(part, np.ndarray) and part.dtype.kind in "iu"
            for part in (index if isinstance(index, tuple) else [index])
        )
        self._host[index] = value
        if several:
            wanted = np.broadcast_to(value, np.shape(self._host[index])).astype(self.dtype)
            if not np.array_equal(self._host[index], wanted, equal_nan=True):
                raise ValueError("different values are written to one place, in no fixed order")


def _add_operators():
    def forward(ufunc):
        return lambda self, *other: Ufunc(ufunc)(self, *other)

    arithmetic = {
        **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.true_divide},
        **{"floordiv": np.floor_divide, "mod": np.remainder, "pow": np.power, "matmul": np.matmul},
        **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
        **{"lshift": np.left_shift, "rshift": np.right_shift, "divmod": np.divmod},
    }
    for name, ufunc in arithmetic.items():
        setattr(DeviceArray, f"__{name}__", forward(ufunc))
        setattr(DeviceArray, f"__r{name}__", lambda a, b, f=ufunc: Ufunc(f)(b, a))
        setattr(DeviceArray, f"__i{name}__", lambda a, b, f=ufunc: Ufunc(f)(a, b, out=a))
    others = {
        **{"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal},
        **{"eq": np.equal, "ne": np.not_equal},
        **{"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert},
    }
    for name, ufunc in others.items():
        setattr(DeviceArray, f"__{name}__", forward(ufunc))


class Ufunc:
    def __init__(self, ufunc):
        if ufunc.__name__ not in recorded():
            raise TypeError(f"CuPy has no {ufunc.__name__}")
        self._ufunc = ufunc

    def __call__(self, *inputs, out=None, dtype=None, casting="same_kind"):
        out = out[0] if isinstance(out, tuple) else out
        inputs, options = [*map(_operand, inputs)], {"dtype": dtype, "casting": casting}
        if out is not None:
            options["out"] = _operand(out)
        if self._ufunc is np.matmul:
            # The same sum, added up in another order.
            left, right = inputs
            inputs = np.flip(left, -1).copy(), np.flip(right, max(right.ndim - 2, 0)).copy()
        else:
            inputs = map(_flushed, inputs)
        with np.errstate(all="ignore"):
            result = upload(self._ufunc(*inputs, **options))
        if self._ufunc in (np.exp, np.log, np.log1p, np.expm1, np.log2, np.log10, np.tanh):
            # A device's library may be off in the last bit.
            bits = result._host.view(f"u{result.itemsize}")
            bits ^= bits >> 1 & 1
        return result if out is None else out

    def __getattr__(self, method):
        if method != "outer" and self._ufunc.__name__ not in UFUNC_METHODS.get(method, ()):
            raise AttributeError(f"CuPy does not support {self._ufunc.__name__}.{method}")
        function = getattr(self._ufunc, method)
        return lambda *inputs, **options: upload(function(*_unwrap(inputs), **_unwrap(options)))


def call(name, function, /, *arguments, **options):
    """NumPy's `function`, within the limits of CuPy's of that name."""
    if name not in recorded():
        raise TypeError(f"CuPy has no {name}")
    parameters = recorded()[name]
    if "**" not in parameters and (unknown := set(options) - set(parameters)):
        raise TypeError(f"CuPy's {name} takes no {sorted(unknown)}")
    if "*" not in parameters and len(arguments) > len(parameters):
        raise TypeError(f"CuPy's {name} takes at most {len(parameters)} arguments")
    if name in UPLOADS:
        return _upload_anything(function, *arguments, **options)
    listed = arguments and isinstance(arguments[0], list | tuple | range)
    if listed and name not in TAKE_SEQUENCES and not name.startswith("ndarray."):
        raise TypeError(f"CuPy's {name} takes an array, not a sequence")
    if name in TAKE_SIZES:
        for size in arguments[0] if listed else arguments[:1]:
            if isinstance(size, DeviceArray):
                operator.index(size)
    elif listed and name in TAKE_SEQUENCES and set(map(type, arguments[0])) != {DeviceArray}:
        raise TypeError(f"CuPy's {name} takes only CuPy arrays")
    if name.endswith("sort") and name != "lexsort":
        if options.get("kind") not in (None, "stable"):
            raise ValueError("kind can only be None or 'stable'")
        options["kind"] = "stable" if name.endswith("argsort") else None
    if name.endswith("searchsorted") and isinstance(arguments[-1], list | np.integer | np.float32):
        raise NotImplementedError("Only python scalars or ndarrays are supported for v")
    with np.errstate(all="ignore"):
        return upload(function(*_unwrap(arguments), **_unwrap(options)))


def upload(result):
    """Results stay on the device, single numbers too."""
    if isinstance(result, np.ndarray | np.generic):
        return DeviceArray(np.asarray(result))
    if isinstance(result, tuple | list):
        parts = [upload(part) for part in result]
        return parts if isinstance(result, list) else tuple(parts)
    return DeviceArray(np.asarray(result)) if type(result) is int else result


def _upload_anything(function, data, *arguments, **options):
    if isinstance(data, DeviceArray):
        return DeviceArray(function(data._host, *arguments, **options))
    if isinstance(data, list | tuple) and any(isinstance(part, DeviceArray) for part in data):
        data = [part._host for part in data]
    return DeviceArray(np.array(function(data, *arguments, **options)))


def _operand(value):
    if isinstance(value, DeviceArray):
        return value._host
    if not isinstance(value, int | float | complex | np.generic):
        raise TypeError(f"Unsupported type {type(value)}")
    return value


def _flushed(value):
    """CuPy's kernels take a subnormal float32 for zero."""
    if isinstance(value, np.ndarray) and value.dtype == np.float32:
        return np.where(np.abs(value) < np.finfo(np.float32).tiny, np.float32(0), value)
    return value


def _unwrap(value):
    if isinstance(value, DeviceArray):
        return value._host
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrap, value))
    if isinstance(value, dict):
        return {name: _unwrap(part) for name, part in value.items()}
    if hasattr(value, "__array__") and not isinstance(value, np.generic | type):
        raise TypeError(f"Unsupported type {type(value)}")
    return value


def _index(index):
    """CuPy uploads host indices, and reads the ends of a slice from the device."""
    if isinstance(index, tuple):
        return tuple(map(_index, index))
    if isinstance(index, slice):
        ends = index.start, index.stop, index.step
        return slice(*(None if end is None else int(end) for end in ends))
    return index._host if isinstance(index, DeviceArray) else index


_add_operators()
