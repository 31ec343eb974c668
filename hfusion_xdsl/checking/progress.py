"""A line on the terminal that shows how far a long run has got."""

import sys
import threading
import time
from collections.abc import Generator
from contextlib import contextmanager

from hfusion_xdsl.execution.engine.closures import Engine

DELAY_SECONDS = 1.0
_CLEAR = "\r\x1b[K"


@contextmanager
def showing_progress(level: str, engine: Engine) -> Generator[None]:
    """While the body runs, and only if standard error is a terminal."""
    stream, done, start = sys.stderr, threading.Event(), time.monotonic()
    if not stream.isatty():
        yield
        return

    def show() -> None:
        if done.wait(DELAY_SECONDS):
            return
        while not done.is_set():
            parts = [f"{time.monotonic() - start:.0f} s", f"{engine.meter.steps:,} steps"]
            if engine.block_count > 1:
                parts.append(f"{engine.block_index} of {engine.block_count} programs done")
            print(f"{_CLEAR}running {level}: {', '.join(parts)}", end="", file=stream, flush=True)
            done.wait(DELAY_SECONDS / 4)
        print(_CLEAR, end="", file=stream, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
