"""Strided stores, `vmula`, and the forms of a nest that take fewer gathers, against NumPy."""

from dataclasses import replace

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


def test_halves_of_indices_are_gathered_only_within_reach():
    """A gather reaches over all the indices, but not over all their halves."""
    text = """func.func @f(%x: memref<300xf16>, %at: memref<Nxi32>, %y: memref<Nxf16>) {
      %in_ub = memref.alloc() : memref<Nxi32>
      memref.copy %at, %in_ub : memref<Nxi32> to memref<Nxi32>
      %out_ub = memref.alloc() : memref<Nxf16>
      affine.for %i = 0 to N {
        %w = affine.load %in_ub[N - 1 - %i] : memref<Nxi32>
        %j = arith.index_cast %w : i32 to index
        %v = memref.load %x[%j] : memref<300xf16>
        affine.store %v, %out_ub[%i] : memref<Nxf16>
      }
      memref.copy %out_ub, %y : memref<Nxf16> to memref<Nxf16>
      return
    }""".replace("N", "34001")
    x, at = np.arange(300, dtype=np.float16), np.arange(34001, dtype=np.int32) % 300
    report = hx.run(hx.compile(text), [x, at, np.zeros(34001, np.float16)])
    np.testing.assert_array_equal(report.outputs["arg2"], x[at[::-1]])


def test_a_total_is_not_loaded_again_after_half_of_it_is_stored():
    p = programs.Program("column sums")
    a, b, c, d = (p.input((16, 16), "i64") for _ in range(4))
    x, start = p.concat([p.concat([a, b], 1), p.interleave(c, d)], 0), p.input((32,), "i64")
    reduce = (
        f"linalg.reduce {{ arith.addi }} ins({x} : {x.type}) outs({start} : $) dimensions = [0]"
    )
    random = np.random.default_rng(0)
    inputs = [random.integers(-9, 9, each.shape) for each in p.inputs]

    def meaning(a, b, c, d, start):
        return start + joined(a, b).sum(0) + np.stack([c, d], -1).sum(0).ravel()

    target = replace(hx.A5, vector_registers=24)  # So few that loads are made again.
    counts(p.returning(p.op(reduce, (32,), "i64")), meaning, inputs, target=target)


def test_a_total_passes_through_ub_if_no_instruction_spreads_it():
    text = """func.func @f(%x: memref<300xi32>, %y: memref<300xi32>) {
      %total = memref.alloc() : memref<1xi32>
      %zero = arith.constant 0 : i32
      affine.store %zero, %total[0] : memref<1xi32>
      %in_ub = memref.alloc() : memref<300xi32>
      memref.copy %x, %in_ub : memref<300xi32> to memref<300xi32>
      affine.for %i = 0 to 300 {
        %v = affine.load %in_ub[%i] : memref<300xi32>
        %old = affine.load %total[0] : memref<1xi32>
        %new = arith.addi %old, %v : i32
        affine.store %new, %total[0] : memref<1xi32>
      }
      affine.for %i = 0 to 300 {
        %v = affine.load %in_ub[%i] : memref<300xi32>
        %sum = affine.load %total[0] : memref<1xi32>
        %rest = arith.subi %sum, %v : i32
        affine.store %rest, %y[%i] : memref<300xi32>
      }
      return
    }"""
    x = np.arange(300, dtype=np.int32)
    report = hx.run(text, [x, 0 * x], target=hx.A5.without("ave.hir.vector_broadcast"))
    np.testing.assert_array_equal(report.outputs["arg1"], x.sum() - x)
