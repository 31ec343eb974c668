"""Small A5 programs for the simulator's tests."""

import re

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl

BF16 = np.dtype(ml_dtypes.bfloat16)
TYPES = {
    np.dtype(np.int8): "i8",
    np.dtype(np.int16): "i16",
    np.dtype(np.int32): "i32",
    np.dtype(np.float16): "f16",
    BF16: "bf16",
    np.dtype(np.float32): "f32",
}
SPACING = 4096
"""Buffer k of a `program` starts at byte `k * SPACING` of UB."""

_INDICES = (0, 1, 2, 3, 5, 8, 16, 32, 64, 100, 128, 256)


def program(body, inputs, outputs, width=256):
    """A kernel that loads the inputs, runs `body` as a vector function, and stores the outputs.

    The body sees the buffers as `%in0 : !in0`, `%out0 : !out0` and so on, the indices `%c0`, `%c1`
    and some more, and full masks `%m64 : !m64`, `%m128` and `%m256`. `!f32` is a register of f32.
    With registers of another `width` in bytes, the masks have other numbers of lanes.
    """
    lanes = (width // 4, width // 2, width)
    text = "".join(f"!{name} = vector<{width // t.itemsize}x{name}>\n" for t, name in TYPES.items())
    text += "".join(f"!m{n} = vector<{n}xi1>\n" for n in lanes)
    arrays = {f"in{i}": x for i, x in enumerate(inputs)}
    arrays |= {f"out{i}": x for i, x in enumerate(outputs)}
    arguments, before, after = [], "", ""
    for k, (name, array) in enumerate(arrays.items()):
        shape = "x".join([*map(str, array.shape), TYPES[array.dtype]])
        text += f"!{name} = memref<{shape}, #hivm.address_space<ub>>\n"
        text += f"!gm_{name} = memref<{shape}, #hivm.address_space<gm>>\n"
        arguments.append(f"%gm_{name}: !gm_{name}")
        before += f"  %at_{name} = arith.constant {k * SPACING} : i64\n"
        before += f"  %{name} = hivm.hir.pointer_cast(%at_{name}) : !{name}\n"
        ub, gm = f"(%{name} : !{name})", f"(%gm_{name} : !gm_{name})"
        if k < len(inputs):
            before += f"  hivm.hir.load ins{gm} outs{ub}\n"
        else:
            after += f"  hivm.hir.store ins{ub} outs{gm}\n"
    constants = "".join(f"  %c{n} = arith.constant {n} : index\n" for n in _INDICES)
    masks = "".join(f"  %m{n} = ave.hir.pge <ALL> : !m{n}\n" for n in lanes)
    functions = f"""
func.func @vector({", ".join(f"%{n}: !{n}" for n in arrays)}) attributes {{hivm.vector_function}} {{
{constants}{masks}{body}
  return
}}
func.func @kernel({", ".join(arguments)}) attributes {{hacc.entry}} {{
  hivm.hir.set_ctrl false at ctrl[60]
{before}  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
  func.call @vector({", ".join(f"%{n}" for n in arrays)}) : ({", ".join(f"!{n}" for n in arrays)}) -> ()
  hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
  hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
{after}  return
}}
"""
    if width != 256:
        target = f"hfusion.target = {{register_bytes = {width}}}"
        functions = f"module attributes {{{target}}} {{{functions}}}"
    return text + functions


def run(text, arrays, **options):
    return hfusion_xdsl.run(hfusion_xdsl.parse(text, "test.mlir"), list(arrays), **options)


def check(body, inputs, expected, width=256, **options):
    """Run a `program`, and compare its outputs bit for bit."""
    arrays = [*inputs, *map(np.zeros_like, expected)]
    report = run(program(body, inputs, expected, width), arrays, **options)
    for k, want in enumerate(expected, len(inputs)):
        got = report.outputs[f"arg{k}"]
        np.testing.assert_array_equal(got.view(f"u{got.itemsize}"), want.view(f"u{want.itemsize}"))
    return report


def edit(text, *changes):
    """Apply replacements, given as old and new in turn. Each must match."""
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text, old
        text = text.replace(old, new)
    return text


def assert_fault(text, arrays, message, at, **options):
    """The run stops with an error that matches `message`, on a line that holds `at`."""
    with pytest.raises(hfusion_xdsl.CompileError) as caught:
        run(text, arrays, **options)
    line, said = re.match(r"test.mlir:(\d+):\d+: error: (.*)", str(caught.value)).groups()
    assert re.search(message, said), said
    assert at in text.splitlines()[int(line) - 1]


def sample(dtype, count, seed=0):
    """Values of both signs. Integers span their type."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "i":
        return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)
    return (generator.standard_normal(count) * 8).astype(dtype)
