import gc
import os
import shutil
from importlib import import_module

import pytest

pytest.register_assert_rewrite("support")


def pytest_collection_finish():
    """IR is full of cycles, and each collection of them would walk all that has been imported."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def served():
    """An environment in which the project's commands start at once."""
    if not (hasattr(os, "fork") and shutil.which("bash")):
        pytest.skip("needs fork and bash")
    with import_module("support.fork_server").serving() as environment:
        yield environment
