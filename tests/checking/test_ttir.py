"""A comparison lets TTIR differ where Triton leaves room, and nowhere else."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.checking.runner import _Runner
from support.ttir import combining, kernel

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((2, 64)).astype(np.float32)
STORE = "\ntt.store %out_all, %r : !out_all"
SUM = "%c0 = arith.addf %a0, %b0 : f32"
MEAN = """%c0 = arith.addf %a0, %b0 : f32
%gap = arith.subf %b1, %a1 : f32
%share = arith.divf %b0, %c0 : f32
%move = arith.mulf %gap, %share : f32
%c1 = arith.addf %a1, %move : f32"""


def accepts(body, claimed, helpers="", **arrays):
    """Whether a program that writes `claimed` to `out` matches the kernel."""
    arrays |= {"out": np.zeros_like(claimed)}
    runner = _Runner((1, 1, 1))
    inputs = {f"arg{n}": array for n, array in enumerate(arrays.values())}
    before = runner.once(hx.parse(kernel(body, arrays, helpers)), "tensor", "k", inputs)
    constant = f'%r = arith.constant dense<"0x{claimed.tobytes().hex()}"> : !out'
    return runner.against(before, hx.parse(kernel(constant + STORE, arrays)), "tensor")


@pytest.mark.parametrize("kind", ["reduce", "scan"])
def test_a_sum_may_be_reordered_but_may_not_lose_a_term(kind):
    body = combining(kind, SUM, {"x": X}, 1) + STORE
    key = -1 if kind == "reduce" else slice(None)
    assert accepts(body, X.cumsum(1)[:, key], x=X)
    report = accepts(body, (X.cumsum(1) - X[:, :1])[:, key], x=X)
    assert not report and str(report.mismatch).startswith("out[0")


def test_a_sum_of_f16_may_stagnate_as_a_scalar_loop_does():
    x = np.ones((2, 4096), np.float16)
    body = combining("reduce", SUM.replace("f32", "f16"), {"x": x}, 1) + STORE
    assert accepts(body, np.float16([2048, 4096]), x=x)
    assert not accepts(body, np.float16([1000, 4096]), x=x)


def test_a_combiner_that_rounds_may_be_regrouped():
    arrays = {"w": np.ones_like(X), "x": X}
    body = combining("reduce", MEAN, arrays, 1) + STORE
    assert accepts(body, X.mean(1), **arrays)
    assert not accepts(body, X[:, 1:].mean(1), **arrays)


def test_an_argmax_of_nothing_but_nan_may_give_what_ascend_does():
    arrays = {"x": np.float32([[np.nan] * 4, [1, np.nan, 3, 2]]), "i": np.int32([range(4)] * 2)}
    argmax = """%more = arith.cmpf oge, %a0, %b0 : f32
    %c0 = arith.select %more, %a0, %b0 : f32
    %c1 = arith.select %more, %a1, %b1 : i32"""
    body = combining("reduce", argmax, arrays, 1) + STORE
    assert accepts(body, np.int32([0, 2]), **arrays)
    assert not accepts(body, np.int32([0, 1]), **arrays)


def test_a_dot_may_be_reordered():
    arrays = {"a": X, "b": X.T.copy(), "c": X[:, :2].copy()}
    body = "%r = tt.dot %a, %b, %c : !a * !b -> !c" + STORE
    terms = X[:, None] * X
    assert accepts(body, terms[..., ::-1].cumsum(2)[..., -1] + arrays["c"], **arrays)
    assert not accepts(body, terms[..., 1:].sum(2) + arrays["c"], **arrays)


PUT = """tt.func private @put(%p: !out_all, %v: !out) {
  cf.br ^next(%p : !out_all)
^next(%q: !out_all):
  tt.store %q, %v : !out_all
  tt.return
}"""
AS_NUMBERS = """%n = tt.ptr_to_int %out_all : !out_all -> tensor<2x64xi64>
%p = tt.int_to_ptr %n : tensor<2x64xi64> -> !out_all
tt.store %p, %r : !out_all"""


@pytest.mark.parametrize(
    "store", [STORE, "tt.call @put(%out_all, %r) : (!out_all, !out) -> ()", AS_NUMBERS]
)
def test_the_error_of_a_function_follows_pointers_to_the_output(store):
    tanh = """%r = tt.extern_elementwise %x {libname = "", libpath = "", pure = true,
        symbol = "__hmf_tanhf"} : (!x) -> !x\n"""
    assert accepts(tanh + store, np.tanh(X) * np.float32(1 + 2**-22), PUT, x=X)
    assert not accepts(tanh + store, np.tanh(X) * np.float32(1.001), PUT, x=X)


def test_a_copy_must_be_exact():
    assert not accepts("tt.store %out_all, %x : !out_all", np.nextafter(X, np.float32(9)), x=X)


@pytest.mark.parametrize("level", ["loops", "a5"])
def test_keys_and_names_are_the_same_once_lowered(level):
    arrays = {"x": X, "out": np.zeros(2, np.float32)}
    text = kernel(combining("reduce", SUM, {"x": X}, 1) + STORE, arrays)
    report = hx.run(text, arrays, level)
    assert report.matches and list(report.outputs) == ["arg0", "arg1"]
    with pytest.raises(hx.CompileError, match=r"out of bounds.* of x\b"):
        hx.run(report.module, {"arg0": X[0], "arg1": arrays["out"]}, level)
