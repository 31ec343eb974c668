"""Arrays in `.npz` files. Nothing in a file is ever run."""

import io
import math
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib import format as npy

from hfusion_xdsl.checking.inputs import storable
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.text.source import write_output

_LISTED_KEYS = 20
_FROM_TORCH = (
    "is a PyTorch file, which is never loaded; turn each tensor into an array with .numpy()"
)
_OTHER_FORMATS = {
    npy.MAGIC_PREFIX: "is a .npy file, which holds one array and no key",
    b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": _FROM_TORCH,  # Its older format: a pickled magic number.
}
"""By the first bytes of a file."""


def read_arrays(path: str, keys: Sequence[str], max_bytes: int) -> dict[str, Array]:
    """The arrays that an `.npz` file has under `keys`. Each key must be there."""

    def refusal(reason: str) -> CompileError:
        call = ", ".join(["'in.npz'", *(f"{key}=..." for key in keys)])
        return CompileError(f"'{path}' {reason}; save the inputs with numpy.savez({call})")

    try:
        with open(path, "rb") as file:
            head = file.read(8)
            file.seek(0)  # A pipe fails here; opening it again could block.
        for magic, reason in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise refusal(reason)
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror or error}") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise refusal("is damaged or is no .npz file") from None
    arrays: dict[str, Array] = {}
    with archive:
        names = archive.namelist()
        if any(name.endswith("/data.pkl") for name in names):
            raise refusal(_FROM_TORCH)
        held = [name.removesuffix(".npy") for name in names if name.endswith(".npy")]
        if missing := [key for key in keys if key not in held]:
            shown = ", ".join(map(repr, held[:_LISTED_KEYS])) + ", ..." * (len(held) > _LISTED_KEYS)
            has = f"its keys are {shown}" if held else "it holds no arrays"
            raise refusal(f"is missing {', '.join(missing)}: {has}")
        for key in keys:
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
