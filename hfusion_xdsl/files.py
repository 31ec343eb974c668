"""Reads arrays without running anything in the file, and writes files whole or not at all."""

import contextlib
import math
import os
import stat
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from hfusion_xdsl.diagnostics import CompileError

if TYPE_CHECKING:
    from hfusion_xdsl.execution.dtypes import Array


def read_arrays(path: str, keys: Iterable[str], max_bytes: int) -> "dict[str, Array]":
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


def _read_array(archive: zipfile.ZipFile, name: str, max_bytes: int) -> "Array":
    from numpy.lib import format as npy

    with archive.open(name) as file:
        old = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)
        if dtype.hasobject:
            raise CompileError("holds pickled objects, which are never loaded; give it numbers")
        if math.prod(shape) * dtype.itemsize > max_bytes:
            raise CompileError("passes the limit on memory; raise it with --max-memory")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def write_arrays(path: str, arrays: "Mapping[str, Array]") -> None:
    import numpy as np

    from hfusion_xdsl.execution.arrays import storable

    stored: dict[str, Any] = {key: storable(array) for key, array in arrays.items()}
    write_whole(path, lambda file: np.savez(file, **stored))


def write_whole(path: str, write: Callable[[BinaryIO], object]) -> None:
    """Put a new file in the place of `path` once `write` has finished. A device is written to."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as file:
                write(file)
        else:
            _replace(os.path.realpath(path), write)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror or error}") from None


def _replace(path: str, write: Callable[[BinaryIO], object]) -> None:
    os.umask(mask := os.umask(0))
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else 0o666 & ~mask
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".hfusion-")
    try:
        with open(descriptor, "wb") as file:
            write(file)
        os.chmod(temporary, mode)
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
