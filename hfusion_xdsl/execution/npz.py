"""Arrays in `.npz` files. Nothing in a file is ever run."""

import io
import math
import zipfile
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.arrays import storable
from hfusion_xdsl.execution.dtypes import Array
from hfusion_xdsl.text.source import write_output


def read_arrays(path: str, keys: Iterable[str], max_bytes: int) -> dict[str, Array]:
    """Those of `keys` that an `.npz` file has."""
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror or error}") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        message = f"'{path}' is damaged or is no .npz file; write one with numpy.savez"
        raise CompileError(message) from None
    arrays: dict[str, Array] = {}
    with archive:
        for key in keys:
            if f"{key}.npy" not in archive.namelist():
                continue
            try:
                arrays[key] = _read_array(archive, f"{key}.npy", max_bytes)
            except CompileError as error:
                raise CompileError(f"{key} in '{path}' {error.diagnostic.message}") from None
            except Exception as error:
                # zipfile, zlib and NumPy each have exceptions of their own for bad bytes.
                raise CompileError(f"{key} in '{path}' is damaged: {error}") from None
            max_bytes -= arrays[key].nbytes
    return arrays


def _read_array(archive: zipfile.ZipFile, name: str, max_bytes: int) -> Array:
    with archive.open(name) as file:
        old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise CompileError("holds pickled objects, which are never loaded; give it numbers")
        if math.prod(shape) * dtype.itemsize > max_bytes:
            raise CompileError("passes the limit on memory; raise it with --max-memory")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def write_arrays(path: str, arrays: Mapping[str, Array]) -> None:
    stored: dict[str, Any] = {key: storable(array) for key, array in arrays.items()}
    np.savez(archive := io.BytesIO(), **stored)
    write_output(path, archive.getvalue())
