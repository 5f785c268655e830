"""Arrays on the CPU that refuse what CuPy refuses, and round differently as a GPU may."""

import operator
from functools import partial

import numpy as np

from tests.support.cupy_api import recorded
from tests.support.device_counts import count
from tests.support.device_rounding import as_on_device, flushed, off_in_last_bit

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
# The types that have atomic operations.
ATOMIC = {"int32", "uint32", "int64", "uint64", "float32", "float64"}
# The host must wait for the size of their results.
SIZED_BY_DATA = {"nonzero", "flatnonzero", "argwhere", "unique", "bincount", "ndarray.nonzero"}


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
            count("downloads")
            return getattr(self._host, name)
        if f"ndarray.{name}" not in recorded():
            raise AttributeError(f"CuPy arrays have no attribute {name!r}")
        if name == "sort" and not self.flags.c_contiguous:
            raise NotImplementedError("Sorting non-contiguous array is not supported.")
        return partial(call, f"ndarray.{name}", getattr(self._host, name))

    def get(self):
        count("downloads")
        return self._host.copy()

    def set(self, host):
        if type(host) is not np.ndarray or (host.shape, host.dtype) != (self.shape, self.dtype):
            raise TypeError("set takes a NumPy array of the same shape and type")
        count("uploads")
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
        return bool(self.get())

    def __int__(self):
        return int(self.get())

    def __float__(self):
        return float(self.get())

    def __getitem__(self, index):
        index = _index(index)
        if _arrays_in(index):
            count("launches")
        return upload(self._host[index])

    def __setitem__(self, index, value):
        index, value = _index(index), _operand(value)
        # Of several writes to one place, a GPU keeps any.
        scatters = any(part.dtype.kind in "iu" for part in _arrays_in(index))
        count("launches")
        if scatters and not isinstance(value, np.ndarray):
            count("uploads")
        self._host[index] = value
        if scatters and np.ndim(value):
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
            inputs = [*map(flushed, inputs)]
        count("launches")
        with np.errstate(all="ignore"):
            result = upload(self._ufunc(*inputs, **options))
        off_in_last_bit(self._ufunc, inputs, result._host)
        return result if out is None else out

    def __getattr__(self, method):
        if method != "outer" and self._ufunc.__name__ not in UFUNC_METHODS.get(method, ()):
            raise AttributeError(f"CuPy does not support {self._ufunc.__name__}.{method}")
        return self._at if method == "at" else partial(self._apply, getattr(self._ufunc, method))

    def _apply(self, function, *inputs, **options):
        count("launches")
        return upload(function(*_unwrap(inputs), **_unwrap(options)))

    def _at(self, target, index, values):
        if target.dtype.name not in ATOMIC:
            raise TypeError(f"{self._ufunc.__name__}.at does not support {target.dtype}")
        if not isinstance(values, DeviceArray):
            count("uploads")
        # CuPy casts the values first, and its atomics come in any order.
        index, values = _index(index), np.asarray(_operand(values)).astype(target.dtype)
        if target.ndim == 1 and isinstance(index, np.ndarray):
            index, values = np.flip(index), np.flip(values)
        count("launches")
        self._ufunc.at(target._host, index, values)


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
    arguments, options = _unwrap(arguments), _unwrap(options)
    if isinstance(owner := getattr(function, "__self__", None), np.ndarray):
        function, arguments = getattr(np.ndarray, function.__name__), (owner, *arguments)
    with np.errstate(all="ignore"):
        result = as_on_device(name, function)(*arguments, **options)
    if not name.startswith("empty") and not _is_view(result, arguments[0] if arguments else None):
        count("launches")
    if name in SIZED_BY_DATA:
        count("downloads")
    return upload(result)


def _is_view(result, source):
    are_arrays = isinstance(result, np.ndarray) and isinstance(source, np.ndarray)
    return are_arrays and np.may_share_memory(result, source)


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
    count("uploads")
    if isinstance(data, list | tuple) and any(isinstance(part, DeviceArray) for part in data):
        data = [part._host for part in data]
    return DeviceArray(np.array(function(data, *arguments, **options)))


def _operand(value):
    if isinstance(value, DeviceArray):
        return value._host
    if not isinstance(value, int | float | complex | np.generic):
        raise TypeError(f"Unsupported type {type(value)}")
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
    if isinstance(index, np.ndarray | list):
        count("uploads")
    elif isinstance(index, DeviceArray) and index.dtype == bool:
        count("downloads")
    return index._host if isinstance(index, DeviceArray) else index


def _arrays_in(index):
    parts = index if isinstance(index, tuple) else [index]
    return [part for part in parts if isinstance(part, np.ndarray)]


_add_operators()
