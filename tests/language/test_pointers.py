"""Pointers, block pointers and Triton's own Python, run in the reference against NumPy."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.language.function import trace_kernel
from hfusion_xdsl.language.rewrite import Traceable
from hfusion_xdsl.language.signature import Argument, Constant, Pointer

X = np.arange(24, dtype=np.float32) + 1
FLAGS = np.arange(24) % 3 == 0
WIDTH = tl.constexpr(4)


def traced(function):
    parameters = {
        "x": Pointer(tl.float32, 0, tl.float32),
        "flags": Pointer(tl.int1, 1, tl.int1),
        "out": Pointer(tl.float32, 2, tl.float32),
        "n": Argument(tl.int32),
    }
    return trace_kernel(Traceable(function), parameters)


def check_output(program, expected):
    got = hx.run(program, [X, FLAGS, np.full(24, -1, np.float32), 5], "tensor").outputs["arg2"]
    np.testing.assert_array_equal(got, np.float32([*expected, *[-1] * (24 - len(expected))]))


def masked(x, flags, out, n):
    i = tl.arange(0, 8)
    with_other, without = tl.load(x + i, i < n, other=9), tl.load(i + x, mask=i < n - 3)
    tl.store(out + i, with_other + without, mask=i != 1, cache_modifier=".cg")


def two_dims(x, flags, out, n):
    rows, columns = tl.arange(0, 2)[:, None], tl.arange(0, 3)[None, :]
    pointers = tl.trans(x + 23 - rows * n - columns).reshape(6)
    (out + tl.arange(0, 6)).store(tl.load(pointers, eviction_policy="evict_last"))


def booleans(x, flags, out, n):
    i = tl.arange(0, 4)
    flag = tl.load(flags + i)
    tl.static_assert(flag.dtype == tl.int8 and flags.dtype.element_ty.is_int1())
    tl.store(out + i, tl.load(x + i, mask=~flag, other=0.5) + flag)


def chosen(x, flags, out, n):
    i = tl.arange(0, 4)
    source = x if n > 9 else out + 20
    pointers = tl.where(i % 2 == 0, source + i, x + i)
    tl.store(out + i, tl.load(pointers) + (x + i >= x + 2))


def recast(x, flags, out, n):
    address = x.to(tl.int64) + 8
    tl.store(out, tl.load(address.to(tl.pointer_type(tl.float32))))
    high_halves = x.to(tl.pointer_type(tl.uint16)) + 1
    tl.store(out + 1, (tl.load(high_halves).to(tl.uint32) << 16).to(tl.float32, bitcast=True))


def walking(x, flags, out, n):
    source, total = x + tl.arange(0, WIDTH), tl.zeros([WIDTH], x.dtype.element_ty)
    for _ in range(n):
        total += tl.load(source)
        source += WIDTH
    tl.store(out + tl.arange(0, WIDTH.value), total)


def blocks(x, flags, out, n):
    block = tl.make_block_ptr(x, (4, n), (6, 1), (3, 0), (2, 2), order=(1, 0))
    total = tl.zeros(block.type.element_ty.get_block_shapes(), tl.float32)
    for _ in range(3):
        total += tl.load(block, boundary_check=(0, 1), padding_option="zero")
        block = tl.advance(block, (0, 2))
    tl.store(tl.make_block_ptr(out, [2, 1], [1, 2], [0, 0], [2, 2], [0, 1]), total, None, [1])


def descriptors(x, flags, out, n):
    source = tl.make_tensor_descriptor(x, [n], [1], [4], padding_option="nan")
    target = tl.make_tensor_descriptor(out, [6], [1], source.block_shape)
    for at in range(0, n, 4):
        target.store([at], tl.load_tensor_descriptor(source, [at]))


def assigned_numbers(x, flags, out, n):
    a, b = -7, 2
    SEVEN: tl.constexpr = -7
    tl.store(out, a // b)
    tl.store(out + 1, a % b)
    tl.store(out + 2, SEVEN // 2)
    tl.store(out + 3, b.to(tl.float32) * SEVEN.value + SEVEN.to(tl.int64))


@tl.constexpr_function
def log2(number):
    return number.bit_length() - 1


@jit
def pick(x, n, other=None, *, STEP: tl.constexpr = WIDTH):
    if other is not None and n > 9:
        return other, 0
    if n > 2:
        return x + STEP * n, log2(STEP)
    return x, 1


def helpers(x, flags, out, n):
    first, shift = pick(x, n)
    RANK: tl.constexpr = len(tl.zeros([2, 2], tl.int8).shape + [1])  # noqa: RUF005
    second, _ = pick(x, n * 2, STEP=2, other=x + RANK)
    tl.store(out, tl.load(first) + shift.to(tl.float32))
    tl.store(out + 1, min(tl.load(second), float("inf")))


def shapes(x, flags, out, n):
    i = tl.arange(0, 4)
    a, b = tl.split(tl.load(x + tl.arange(0, 8)).reshape(4, 2))
    both = tl.interleave(tl.flip(a), tl.gather(b, i // 2, 0))
    tl.store(out + tl.arange(0, 8), both)
    tl.store(out + 8 + tl.arange(0, 8), tl.cat(a, tl.full([4], n, tl.float32), can_reorder=True))
    tl.store(out + 16 + n[None, :] * 0, tl.join(n, 7).split()[1])


def hinted(x, flags, out, n):
    tl.assume(n > 0)
    i = tl.max_contiguous(tl.multiple_of(tl.arange(0, 4) + 4, 4), [4])
    tl.store(out + i - 4, tl.load(x + i))
    tl.debug_barrier()
    row, column = tl.swizzle2d(n // 4, n % 4, 4, 4, 2)
    tl.store(out + 4, tl.max_constancy(row * 10 + column, 1))


def doubles(x, flags, out, n):
    wide = tl.load(x).to(tl.float64) / 3 + 1e-12
    tl.store(out, (wide - tl.load(x).to(tl.float64) / 3) * 2**40)


def block_after_return(x, flags, out, n):
    if n > 2:
        if n > 9:
            return
        block = tl.make_block_ptr(x, [n], [1], [1], [2], [0])
    else:
        block = tl.make_block_ptr(x, [n], [1], [0], [2], [0])
    tl.store(out + tl.arange(0, 2), tl.load(block))


MEANINGS = [
    (block_after_return, [2, 3]),
    (masked, [2, -1, 3, 4, 5, 9, 9, 9]),
    (two_dims, [24, 19, 23, 18, 22, 17]),
    (booleans, [1.5, 2, 3, 1.5]),
    (chosen, [-1, 2, 0, 5]),
    (recast, [3, 1]),
    (walking, X[:20].reshape(5, 4).sum(0)),
    (blocks, [19 + 21 + 23, 0]),
    (descriptors, [1, 2, 3, 4, 5, np.nan]),
    (assigned_numbers, [-3, -1, -4, -21]),
    (helpers, [23, 4]),
    (shapes, [7, 2, 5, 2, 3, 4, 1, 4, 1, 3, 5, 7, 5, 5, 5, 5, 7]),
    (hinted, [5, 6, 7, 8, 12]),
    (doubles, [(1 / 3 + 1e-12 - 1 / 3) * 2**40]),
]


@pytest.mark.parametrize(("function", "expected"), MEANINGS)
def test_meaning(function, expected):
    check_output(traced(function), expected)


def test_parameters_share_an_allocation():
    def kernel(words, halves, pair):
        tl.store(halves + pair[0], tl.load(words) + pair[1])

    parameters = {
        "words": Pointer(tl.int32, 0, tl.int32),
        "halves": Pointer(tl.int16, 0, tl.int32, has_offset=True),
        "pair": (Argument(tl.int32), Constant(10)),
    }
    module = trace_kernel(Traceable(kernel), parameters)
    names = [each.data["hfusion.name"].data for each in module.body.block.first_op.arg_attrs]
    assert names == ["words", "halves_offset", "pair[0]"]
    (got,) = hx.run(module, [np.array([7, 0], np.int32), 2, 1], "tensor").outputs.values()
    assert got.view(np.int16).tolist() == [7, 0, 0, 17]


def test_types():
    block = tl.block_type(tl.pointer_type(tl.float16), [2, 4])
    assert block.is_block() and block.scalar.is_ptr() and block.get_block_shapes() == (2, 4)
    element = block.element_ty.element_ty
    assert element == tl.dtype("fp16") and element.is_fp16() and not element.is_fp8()
    assert (element.primitive_bitwidth, element.fp_mantissa_width) == (16, 10)
    assert tl.get_int_dtype(8, signed=False).get_int_max_value() == 255


def test_a_constexpr_acts_as_its_value_outside_a_kernel():
    assert (2 * WIDTH + 1).value == 9 and WIDTH == 4 and [0] * WIDTH == [0] * 4
    assert {4: "found"}[WIDTH] == "found" and f"{WIDTH}" == "4"


I = lambda: tl.arange(0, 4)  # noqa: E731, E741
BLOCK = lambda x, start=0: tl.make_block_ptr(x, [8], [1], [start], [4], [0])  # noqa: E731

MISTAKES = [
    (lambda x, flags, out, n: x + out, "moved by an integer, not by a pointer<fp32>"),
    (lambda x, flags, out, n: x * 2, "cannot be done with pointers"),
    (lambda x, flags, out, n: x.to(tl.int32), "an address is an integer of 64 bits"),
    (lambda x, flags, out, n: tl.where(n > 0, x, flags), "cannot be done with pointers"),
    (lambda x, flags, out, n: tl.load(n), "tl.load needs a pointer, not int32"),
    (lambda x, flags, out, n: tl.load(x, other=0), "`other` needs a mask"),
    (lambda x, flags, out, n: tl.load(x, I() < n), "must be scalars"),
    (lambda x, flags, out, n: tl.load(x + I(), I()), "must hold booleans, not int32"),
    (lambda x, flags, out, n: tl.load(x, cache_modifier=".wb"), "is one of '.ca'"),
    (lambda x, flags, out, n: tl.load(x, boundary_check=(0,)), "is for block pointers"),
    (lambda x, flags, out, n: tl.store(out, I()), "the value has the shape [4]"),
    (lambda x, flags, out, n: tl.store(out + I(), tl.arange(0, 8)), "cannot broadcast"),
    (lambda x, flags, out, n: tl.load(BLOCK(x), mask=True), "not mask or other"),
    (lambda x, flags, out, n: tl.store(BLOCK(x), I()), "takes a fp32[4], not a int32[4]"),
    (lambda x, flags, out, n: BLOCK(x) + 1, "moved by tl.advance"),
    (lambda x, flags, out, n: BLOCK(x).advance([n.to(tl.int64)]), "use .to(tl.int32)"),
    (lambda x, flags, out, n: tl.zeros([2048, 1024], tl.int8), "more than Triton's limit"),
    (lambda x, flags, out, n: tl.program_id(3), "0, 1 or 2"),
    (lambda x, flags, out, n: tl.multiple_of(I(), [2, 2]), "one value for each dim"),
    (lambda x, flags, out, n: tl.static_assert(n > 0), "use tl.device_assert"),
    (lambda x, flags, out, n: n.to(tl.float8e4b15), "the A5 has no type fp8e4b15"),
    (lambda x, flags, out, n: tl.inline_asm_elementwise("nop"), "is inline assembly"),
    (lambda x, flags, out, n: tl.lode(x), "tl.lode is unknown"),
    (lambda x, flags, out, n: n, "cannot return a value"),
]


@pytest.mark.parametrize(("function", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_mistake(function, words):
    with pytest.raises(CompileError) as caught:
        traced(function)
    head = str(caught.value).splitlines()[0]
    assert head.startswith(f"{__file__}:{function.__code__.co_firstlineno}:")
    assert words in head


@pytest.mark.parametrize("type", [tl.int1, tl.uint8, tl.uint32, tl.uint64, tl.int8])
def test_a_pointer_moves_back_by_an_integer_of_any_type(type):
    def back(x, flags, out, n):
        i = tl.arange(0, 2)
        tl.store(out + i, tl.load(x + n - i.to(type)))

    check_output(traced(back), [X[5], X[4]])
