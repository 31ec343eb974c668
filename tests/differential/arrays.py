"""Element types, seeded arrays of them, and arrays as Python source."""

import base64
import zlib

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.dtype(np.bool_),
    "i8": np.dtype(np.int8),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "index": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "f8E4M3FN": np.dtype(ml_dtypes.float8_e4m3fn),
    "f8E5M2": np.dtype(ml_dtypes.float8_e5m2),
}
SPECIAL_FLOATS = (
    *(0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997),
    *(127.5, -128.5, 255.5, 32767.5, 65504, 65520, 2**23 + 1, 2**31, -(2**31), 2**32, 2**63),
    *(1e-7, 1e-40, 3.4e38),
)


def data(element, shape, values, seed):
    """An array. `values` is an inclusive range of integers, or one of these:

    "tame": small integers. "spread": ordinary numbers, which seldom tie. "wild": any bits, with
    many edge cases. "positive": floats near 1.
    """
    random, dtype = np.random.default_rng(seed), DTYPES[element]
    if not isinstance(values, str):
        return np.asarray(random.integers(*values, shape, endpoint=True)).astype(dtype)
    if element == "i1":
        return np.asarray(random.random(shape) < 0.5)
    if values == "tame":
        return np.asarray(random.integers(-9, 10, shape)).astype(dtype)
    if values == "positive":
        return np.asarray(random.uniform(0.5, 1.5, shape)).astype(dtype)
    if values == "spread" and dtype.kind != "i":
        return np.asarray(random.normal(0, 8, shape)).astype(dtype)
    noise = np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
    if values == "spread":
        return noise.copy()
    with np.errstate(all="ignore"):
        if dtype.kind == "i":
            limits = np.iinfo(dtype)
            special = random.choice([0, 1, -1, limits.min, limits.max, limits.bits], shape)
            usual = random.integers(-40, 41, shape)
        else:
            special, usual = random.choice(SPECIAL_FLOATS, shape), random.normal(0, 8, shape)
        sources = [np.asarray(each).astype(dtype) for each in (noise, special, usual)]
    which = random.random(shape)
    return np.where(which < 0.3, sources[0], np.where(which < 0.5, sources[1], sources[2]))


def array(dtype, shape, items):
    """What `source_of` writes: `items` is a flat list, or packed bytes."""
    if isinstance(items, list):
        return np.array(items, dtype).reshape(shape)
    return np.frombuffer(zlib.decompress(base64.b85decode(items)), dtype).reshape(shape).copy()


def source_of(value):
    """Python for a value that may hold arrays, in terms of `array`."""
    if isinstance(value, np.ndarray | np.generic):
        if value.size <= 64 and (value.dtype.kind in "biu" or np.isfinite(value).all()):
            items = value.ravel().tolist()
        else:
            items = base64.b85encode(zlib.compress(value.tobytes()))
        return f"array({value.dtype.name!r}, {value.shape}, {items!r})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key!r}: {source_of(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        items = "".join(f"{source_of(item)}, " for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, str) and "\n" in value and '"""' not in value and "\\" not in value:
        return f'"""\\\n{value}"""'
    return repr(value)
