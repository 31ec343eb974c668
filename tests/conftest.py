import gc

import pytest

pytest.register_assert_rewrite("support")


def pytest_collection_finish():
    """IR is full of cycles, and each collection of them would walk all that has been imported."""
    gc.freeze()
    gc.set_threshold(50_000)
