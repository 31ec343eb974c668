"""How a command ends: with a status and a message, never with a traceback."""

import atexit
import gc
import os
import sys
from collections.abc import Callable

_INTERRUPTED, _BROKEN_PIPE = 130, 141


def wants_traceback() -> bool:
    return bool(os.environ.get("HFUSION_TRACEBACK"))


def status_of(command: Callable[[], int]) -> int:
    """Run a command. What it raises becomes a message on standard error, and a status."""
    # Collecting all of xDSL's classes as the process ends would add a fifth to a short command.
    atexit.register(gc.freeze)
    gc.set_threshold(50_000)  # Collections during the imports would add as much.
    try:
        status = command()
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except Exception as error:
        if wants_traceback():
            raise
        print(f"error: {_explain(error)}", file=sys.stderr)
        return 1
    return status


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the program nests too deeply"
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError):
        return error.strerror or str(error)
    first_line = str(error).strip().partition("\n")[0]
    return f"internal {type(error).__name__}: {first_line} (HFUSION_TRACEBACK=1 shows where)"
