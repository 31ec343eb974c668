"""Files in and out, and the modules that one holds."""

import codecs
import errno
import os
import sys
from pathlib import Path

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.text import limits

SPLIT_HINT = " (a file of several modules needs hfusion-opt --split-input-file)"

_SEPARATOR = "// -----"
_BYTECODE = b"ML\xefR"


def check_size(text: str | bytes, name: str) -> None:
    if len(text) > limits.TEXT_SIZE:
        raise CompileError(f"'{name}' is larger than the limit of {limits.TEXT_SIZE >> 20} MiB")


def decode(data: bytes, name: str) -> str:
    """The text of a file: UTF-8, or UTF-16 if it has that byte-order mark."""
    check_size(data, name)
    if data.startswith(_BYTECODE):
        raise CompileError(f"'{name}' is MLIR bytecode; print it as text with bishengir-opt first")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8", errors="replace")


def read_source(path: str | os.PathLike[str]) -> str:
    """The text of a file with any extension, or of standard input for `-`."""
    try:
        if path == "-":
            return decode(sys.stdin.buffer.read(limits.TEXT_SIZE + 1), "<stdin>")
        with open(path, "rb") as file:
            return decode(file.read(limits.TEXT_SIZE + 1), os.fspath(path))
    except OSError as error:
        raise CompileError(f"cannot read '{os.fspath(path)}': {error.strerror}") from None


def normalise(text: str) -> str:
    """Without a byte-order mark, and with one kind of line end."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def split(text: str) -> list[str]:
    """The modules of a file, which `// -----` lines or dump banners separate.

    Each starts with enough empty lines to keep its line numbers. Parts with only comments are left
    out, unless there is nothing else.
    """
    lines = normalise(text).split("\n")
    starts = [i for i, line in enumerate(lines) if _separates(line.strip())]
    chunks = [
        "\n" * start + "\n".join(lines[start:end])
        for start, end in zip([0, *starts], [*starts, len(lines)])
        if any(line.partition("//")[0].strip() for line in lines[start:end])
    ]
    return chunks or [text]


def _separates(line: str) -> bool:
    return line == _SEPARATOR or line.startswith(f"{_SEPARATOR}// IR Dump")


def check_output(path: str) -> None:
    """Refuse early a path that `write_output` is sure to refuse."""
    if path == "-":
        return
    if os.path.isdir(path or "."):
        raise CompileError(f"cannot write '{path}': {os.strerror(errno.EISDIR)}")
    if not Path(path).parent.is_dir():
        raise CompileError(f"cannot write '{path}': {os.strerror(errno.ENOENT)}")


def write_output(path: str, content: str | bytes) -> None:
    """Write to standard output for `-`. A file is replaced whole, or left as it was."""
    if path == "-":
        if isinstance(content, str):
            sys.stdout.write(content)
        else:
            sys.stdout.buffer.write(content)
        sys.stdout.flush()
        return
    data = content.encode() if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe.
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CompileError(f"cannot write '{path}': {error.strerror}") from None
