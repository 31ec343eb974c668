"""What each kind of op is said to read and write."""

import pytest
from xdsl.dialects import test
from xdsl.dialects.builtin import MemRefType, f32
from xdsl.traits import IsTerminator

import hfusion_xdsl as hx
from hfusion_xdsl.dialects.effects import effects_of, is_pure, own_effects

M, T = "memref<4xf32>", "tensor<4xf32>"
CALLEES = f"""
func.func private @outside({M})
func.func @move(%from: {M}, %to: {M}) {{
  %view = memref.subview %to[0] [4] [1] : {M} to memref<4xf32, strided<[1]>>
  %own = memref.alloc() : {M}
  memref.copy %from, %own : {M} to {M}
  memref.copy %own, %view : {M} to memref<4xf32, strided<[1]>>
  return
}}
"""


def op_of(text):
    arguments = f"%a: {M}, %b: {M}, %t: {T}, %x: f32, %i: index, %n: i32, %c: i1"
    module = hx.parse(f"func.func @f({arguments}) {{\n{text}\nreturn\n}}\n{CALLEES}")
    return module.ops.first.body.block.first_op


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        (f"%0 = affine.load %a[0] : {M}", "a", ""),
        (f"%0 = memref.load %a[%i] : {M}", "a", ""),
        (f"memref.store %x, %a[%i] : {M}", "", "a"),
        (f"memref.copy %a, %b : {M} to {M}", "a", "b"),
        (f"memref.dealloc %a : {M}", "", "a"),
        (f"linalg.fill ins(%x : f32) outs(%b : {M})", "", "b"),
        (f"linalg.add ins(%a, %a : {M}, {M}) outs(%b : {M})", "a", "b"),
        (f"linalg.map {{ math.exp }} ins(%a : {M}) outs(%b : {M})", "a", "b"),
        (f"hivm.hir.store ins(%a : {M}) outs(%b : {M})", "a", "b"),
        (f"hivm.hir.store ins(%a : {M}) outs(%b : {M}) atomic = <add>", "ab", "b"),
        (f"scf.if %c {{ memref.copy %b, %a : {M} to {M} }}", "b", "a"),
        (f"func.call @move(%a, %b) : ({M}, {M}) -> ()", "a", "b"),
    ],
)
def test_reads_and_writes(text, reads, writes):
    effects = effects_of(op := op_of(text))
    names = ["".join(value.name_hint for value in side) for side in (effects.reads, effects.writes)]
    assert names == [reads, writes]
    assert not (effects.is_unknown or effects.is_observable or is_pure(op))


@pytest.mark.parametrize(
    "text",
    [
        "%0 = arith.extsi %n : i32 to i64",
        f"%0 = memref.alloc() : {M}",
        f"%0 = linalg.fill ins(%x : f32) outs(%t : {T}) -> {T}",
        "scf.if %c { %0 = arith.remui %n, %n : i32 }",
    ],
)
def test_pure_ops(text):
    op = op_of(text)
    assert is_pure(op)
    assert not any(is_pure(inner) for inner in op.walk() if inner.has_trait(IsTerminator))


def test_a_print_touches_no_memory_but_must_stay():
    branch = op_of(f'scf.if %c {{ hfusion.print "t" {{hex = false}} %t : {T} }}')
    assert effects_of(branch) == ((), (), True, False)
    assert not own_effects(branch).is_observable and not is_pure(branch)


def test_an_atomic_on_a_tensor_must_stay():
    store = f"%0 = hfusion.store {{atomic_kind = #hfusion.atomic_kind<KIND>}} ins(%t : {T}) outs(%t : {T}) -> {T}"
    assert is_pure(op_of(store.replace("KIND", "none")))
    assert not is_pure(op_of(store.replace("KIND", "add")))


def test_an_unknown_op_touches_everything():
    buffer = test.TestOp(result_types=[MemRefType(f32, [4])]).results[0]
    assert effects_of(test.TestOp([buffer])) == ((buffer,), (buffer,), True, True)
    assert effects_of(op_of(f"func.call @outside(%a) : ({M}) -> ()")).is_unknown
