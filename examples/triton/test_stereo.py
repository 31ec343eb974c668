"""A test as one would write it for a device: `hfusion python -m pytest test_stereo.py`."""

import pytest
import torch
import torch_npu  # noqa: F401
import triton
from kernel import stereo


@pytest.mark.parametrize("dtype", [torch.int16, torch.bfloat16])
def test_stereo(dtype):
    left = torch.arange(600).to(dtype).npu()
    out = torch.empty(600, 2, dtype=dtype, device="npu")
    stereo[(triton.cdiv(600, 256),)](left, -left, out, 600, BLOCK=256)
    torch.testing.assert_close(out, torch.stack([left, -left], dim=1))
