"""Strided stores, `vmula`, and the forms of a nest that take fewer gathers, against NumPy."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from benchmarks import programs
from support import vendor

DTYPES = {"f32": np.float32, "f16": np.float16, "i32": np.int32, "i16": np.int16, "i8": np.int8}
STRIDED, GATHER, VMULA = "ave.hir.store_with_stride", "ave.hir.vgather", "ave.hir.vmula"


def counts(program, meaning, inputs=None, **options):
    """The instructions that run, once the result is that of `meaning`."""
    random = np.random.default_rng(0)
    inputs = inputs or [
        random.uniform(-100, 100, x.shape).astype(DTYPES[x.element]) for x in program.inputs
    ]
    report = hx.run(program.function(), inputs, **options)
    assert report.outputs["result0"].tobytes() == meaning(*inputs).tobytes()
    return report.statistics.instructions


def swapped(x):
    return x.swapaxes(0, 1)


def joined(*parts):
    return np.concatenate(parts, -1)


@pytest.mark.parametrize(
    ("program", "meaning"),
    [
        (programs.transpose((16, 16, 8), "f32", (1, 0, 2)), swapped),
        (programs.transpose((13, 11, 16), "f16", (1, 0, 2)), swapped),
        (programs.transpose((20, 9, 32), "i8", (1, 0, 2)), swapped),
        (programs.concat((203,), "f32", (8, 8, 8)), joined),
        (programs.pad((99, 16), "i16", (0, 16), (0, 32)), lambda x: np.pad(x, [(0, 0), (16, 32)])),
    ],
    ids=lambda each: getattr(each, "title", ""),
)
def test_whole_blocks_move_with_no_gather(program, meaning):
    found = counts(program, meaning)
    assert found[STRIDED] and not found[GATHER]


@vendor.needs_vendor
def test_the_vendor_lowers_a_strided_store():
    module = hx.compile(programs.transpose((13, 11, 16), "f16", (1, 0, 2)).kernel())
    assert vendor.lowering_fault(hx.to_mlir(module)) is None


@pytest.mark.parametrize("shape", [(33, 77), (35, 50)])
def test_the_gathers_of_a_transpose_are_nearly_full(shape):
    gathers = counts(programs.transpose(shape, "f32"), swapped)[GATHER]
    assert gathers * 64 < 1.15 * np.prod(shape)


def test_gathers_that_dma_cannot_hide_give_way_to_plain_loads():
    assert not counts(programs.concat((100,), "f32", (16, 16)), joined)[GATHER]


def test_a_gather_of_16_bits_by_indices_of_32_fills_its_lanes():
    random = np.random.default_rng(0)
    inputs = [np.float16(random.normal(size=(8, 300))), random.integers(0, 300, (8, 512), np.int32)]
    program = programs.gather((8, 300), "f16", 512)
    assert counts(program, lambda x, at: np.take_along_axis(x, at, 1), inputs)[GATHER] == 32


def product_and_sum(element, wide):
    p = programs.Program("product and sum")
    a, b, c = p.input((512,), element), p.input((512,), element), p.input((512,), wide)
    if element != wide:
        a, b = (p.op(f"arith.extf {x} : {x.type} to $", x.shape, wide) for x in (a, b))
    return p.returning(p.binary("add", p.binary("mul", a, b), c))


@pytest.mark.parametrize(
    ("element", "wide", "is_exact"),
    [
        ("i32", "i32", True),
        ("i16", "i16", True),
        ("f16", "f32", True),
        ("f32", "f32", False),
        ("f16", "f16", False),
    ],
)
def test_only_an_exact_product_is_contracted(element, wide, is_exact):
    found = counts(product_and_sum(element, wide), lambda a, b, c: a.astype(c.dtype) * b + c)
    assert bool(found[VMULA]) == is_exact


@pytest.mark.parametrize(
    ("op", "program", "meaning"),
    [
        (STRIDED, programs.transpose((16, 16, 8), "f32", (1, 0, 2)), swapped),
        (VMULA, product_and_sum("i32", "i32"), lambda a, b, c: a * b + c),
        ("ave.hir.vxor", programs.flip((16, 8), "f32"), np.fliplr),
        ("ave.hir.vsub", programs.flip((2, 100), "f32"), np.fliplr),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_target_can_do_without(op, program, meaning):
    assert not counts(program, meaning, target=hx.A5.without(op))[op]
