"""A suite for torch on an NPU, which tests/cli/test_python.py runs under `hfusion python`."""

import numpy as np
import pytest
import torch
import torch_npu
import triton
import triton.language as tl


@triton.jit
def copy(x, out, step, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(out + i, tl.load(x + i * step))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.bool, torch.uint16])
def test_types_and_views(dtype):
    x = (torch.arange(32) % 3).to("npu", dtype).view(8, 4)[:, 1]
    out = torch.ones(16, dtype=dtype, device="npu:0")
    copy[(1,)](x, out[8:], x.stride(0), 8)
    assert out.float().tolist() == [1] * 8 + x.float().tolist()


def test_memory_that_torch_and_numpy_share():
    x = torch.arange(16.0, requires_grad=True)
    launch = copy[(1,)](x, x.detach().numpy()[8:], 1, 8)
    assert x.tolist() == [*range(8)] * 2 and len(launch.report.outputs) == 1


def test_a_table_of_addresses():
    @triton.jit
    def number(table):
        address = tl.load(table + tl.program_id(0))
        tl.store(address.to(tl.pointer_type(tl.float32)), tl.program_id(0) + 1)

    first, second = torch.zeros(2).npu(), torch.zeros(2).npu()
    table = torch.tensor([first.data_ptr(), second[1:].data_ptr()]).npu()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HFUSION_LEVEL", "tensor")
        number[(2,)](table)
    assert [first.tolist(), second.tolist()] == [[1, 0], [0, 2]]


MOVES = [
    lambda x: x.npu(),
    lambda x: x.to("npu"),
    lambda x: x.to(device=torch.device("npu", 0)),
    lambda x: x.to(torch.empty(1, device="npu").device),
    lambda x: x.to(torch.empty(1).npu()),
    lambda x: x.to(triton.runtime.driver.active.get_active_torch_device()),
    lambda x: torch.as_tensor(x, device="npu"),
]


@pytest.mark.parametrize("move", MOVES)
def test_only_a_move_between_the_sides_copies(move):
    host = torch.zeros(4)
    there = move(host)
    assert there.is_npu and not host.is_npu and host.cpu() is host
    assert move(there) is there and move(derived := torch.empty_like(there + 1)[1:]) is derived
    before = [there.cpu(), there.to("cpu"), host, torch.zeros(4).copy_(there)]
    there += 1
    assert not any(each.any() or each.is_npu for each in before)


def test_an_array_is_copied_to_the_npu():
    array = np.zeros(4)
    torch.as_tensor(array, device="npu").add_(1)
    assert not array.any()


def test_autograd_and_modules():
    class Twice(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x

        @staticmethod
        def backward(ctx, grad):
            return grad * torch.full((1,), 2, device="npu")

    for layer in (torch.nn.Linear(2, 1).npu(), torch.nn.Linear(2, 1).to("npu")):
        Twice.apply(layer(torch.ones(2).npu())).sum().backward()
        assert layer.weight.is_npu and layer.weight.grad.tolist() == [[2, 2]]


def test_a_default_device():
    torch.set_default_device("npu")
    try:
        assert torch.ones(1).is_npu and not torch.ones(1, device="cpu", pin_memory=True).is_npu
    finally:
        torch.set_default_device(None)


def test_autocast():
    with torch.autocast("npu"):
        assert (torch.ones(2, 2).npu() @ torch.ones(2, 2).npu()).dtype == torch.float16


def test_plain_attention():
    q, k, v = torch.randn(3, 1, 2, 4, 8).npu()
    got = torch_npu.npu_fusion_attention(q, k, v, 2, "BNSD", scale=0.5, keep_prob=1.0)[0]
    torch.testing.assert_close(got, (q @ k.mT * 0.5).softmax(-1) @ v)
    with pytest.raises(AttributeError, match="atten_mask"):
        torch_npu.npu_fusion_attention(q, k, v, 2, "BNSD", atten_mask=torch.ones(4, 4).bool())


def test_the_device():
    assert torch.npu is torch_npu.npu and torch.npu.is_available()
    assert torch.npu.get_device_properties(0).vector_core_num == 4
    assert __import__("tbe").common.platform.get_soc_spec("VECTOR_CORE_CNT") == 4
    assert not hasattr(torch_npu, "npu_rms_norm")
    torch.rand(1, device="npu", generator=torch.Generator(device="npu"))
