"""Which functions of a module are lowered, in what order of passes, and long chains of them."""

import numpy as np
import pytest

import hfusion_xdsl
from hfusion_xdsl import CompileError
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.levels import level_of, levels_in

X = np.arange(8, dtype=np.float32)
A5_PASSES = ["a5-assign-spaces", "a5-tile", "a5-place", "a5-vectorize", "a5-synchronise"]


def flip(name):
    return f"""func.func @{name}(%x: tensor<8xf32>) -> tensor<8xf32> {{
      %r = hfusion.flip %x : tensor<8xf32> flip_axis = 0 -> tensor<8xf32>
      return %r : tensor<8xf32>
    }}\n"""


def functions(module):
    return {op.sym_name.data: op for op in module.walk() if op.name == "func.func"}


def result(module, name):
    return hfusion_xdsl.run(module, [X], function=name).outputs["result0"].tolist()


def test_finished_functions_are_left_alone_and_the_others_lowered():
    module = hfusion_xdsl.compile(flip("old"))
    before = {name: op.clone() for name, op in functions(module).items()}
    module.body.block.add_op(functions(hfusion_xdsl.parse(flip("new")))["new"].clone())
    assert [level_of(functions(module)[name]) for name in ("old", "new")] == ["a5", "tensor"]
    assert result(module, "old") == result(module, "new") == X[::-1].tolist()
    lowered = hfusion_xdsl.compile(module)
    assert all(functions(lowered)[n].is_structurally_equivalent(op) for n, op in before.items())
    assert result(lowered, "old") == result(lowered, "new") == X[::-1].tolist()


def test_nested_modules_are_lowered():
    lowered = hfusion_xdsl.compile(f"module {{ {flip('f')} module @inner {{ {flip('f')} }} }}")
    assert list(levels_in(lowered).values()) == ["a5"] * 4
    assert result(f"module {{ module @inner {{ {flip('f')} }} }}", "f") == X[::-1].tolist()


def test_a_public_function_that_is_called_stays():
    caller = """func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
      %a = func.call @helper(%x) : (tensor<8xf32>) -> tensor<8xf32>
      %b = arith.addf %a, %x : tensor<8xf32>
      return %b : tensor<8xf32>
    }"""
    assert result(flip("helper") + caller, "helper") == X[::-1].tolist()
    assert result(flip("helper") + caller, "main") == [7] * 8
    assert result(hfusion_xdsl.compile(flip("helper") + caller), None) == [7] * 8


def test_a_public_function_that_can_be_no_kernel_is_only_inlined():
    text = """!m = memref<8xf32>
    func.func @same(%x: !m) -> !m { return %x : !m }
    func.func @main(%x: !m, %y: !m) {
      %z = func.call @same(%x) : (!m) -> !m
      memref.copy %z, %y : !m to !m
      return
    }"""
    with collect_remarks() as remarks:
        assert list(functions(hfusion_xdsl.compile(text))) == ["main"]
    assert "@same is only inlined" in str(remarks[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            """func.func @f(%t: tensor<8xf32>, %m: memref<8xf32>) {
              hivm.hir.store ins(%t : tensor<8xf32>) outs(%m : memref<8xf32>)
              return
            }""",
            ":2:15: error: cannot lower 'hivm.hir.store'",
        ),
        (
            flip("f") + "%e = tensor.empty() : tensor<8xf32>",
            ":5:1: error: .* outside a 'func.func'",
        ),
    ],
)
@pytest.mark.parametrize("level", ["loops", "a5"])
def test_nothing_is_left_unlowered(text, message, level):
    with pytest.raises(CompileError, match=message):
        hfusion_xdsl.compile(text, to=level)


@pytest.mark.parametrize("done", range(len(A5_PASSES)))
def test_a_pass_that_is_too_early_names_the_next(done):
    text = hfusion_xdsl.to_mlir(
        hfusion_xdsl.apply(flip("f"), ["hfusion-to-loops", *A5_PASSES[:done]])
    )
    for early in A5_PASSES[done + 1 :]:
        with pytest.raises(CompileError, match=f"{early} cannot .* run {A5_PASSES[done]} first"):
            hfusion_xdsl.apply(text, early)
    if done:
        with pytest.raises(CompileError, match=f"partly lowered: run {A5_PASSES[done]} next"):
            hfusion_xdsl.compile(text)
        with pytest.raises(CompileError, match="has already run"):
            hfusion_xdsl.apply(text, A5_PASSES[done - 1])
    finished = hfusion_xdsl.apply(text, A5_PASSES[done:])
    assert finished.is_structurally_equivalent(hfusion_xdsl.compile(flip("f")))


@pytest.mark.parametrize("early", [*A5_PASSES, "loops-to-a5"])
def test_tensors_must_become_loops_first(early):
    with pytest.raises(CompileError, match="run hfusion-to-loops first"):
        hfusion_xdsl.apply(flip("f"), early)


def chain_of_calls(length, branches=0):
    call = "%r0 = func.call @f{next}(%x, %t) : (i32, i1) -> i32"
    for n in range(branches):
        call = f"%r{n + 1} = scf.if %t -> (i32) {{{{ {call}\n scf.yield %r{n} : i32 }}}} else {{{{ scf.yield %x : i32 }}}}"
    links = [
        f"""func.func {"private" * bool(n)} @f{n}(%x: i32, %t: i1) -> i32 {{
          {call.format(next=n + 1)}
          return %r{branches} : i32
        }}"""
        for n in range(length)
    ]
    last = f"""func.func private @f{length}(%x: i32, %t: i1) -> i32 {{
      %r = arith.muli %x, %x : i32
      return %r : i32
    }}"""
    return "\n".join([*links, last])


def test_a_long_chain_of_calls():
    module = hfusion_xdsl.parse(chain_of_calls(1100))
    assert hfusion_xdsl.run(hfusion_xdsl.compile(module), [7, True]).outputs["result0"] == 49
    with pytest.raises(CompileError, match=r":\d+:\d+: error: calls are nested more than 64"):
        hfusion_xdsl.run(module, [7, True])


def test_a_chain_of_calls_in_branches_meets_a_limit():
    module = hfusion_xdsl.parse(chain_of_calls(12, branches=12))
    with pytest.raises(CompileError, match=r":\d+:\d+: error: .* nest regions more than 64"):
        hfusion_xdsl.compile(module)
    with pytest.raises(CompileError, match=r":\d+:\d+: error: .* nested more than 128"):
        hfusion_xdsl.run(module, [7, True])


def test_a_long_chain_of_views():
    links = "\n".join(f"%v{n + 1} = memref.cast %v{n} : !m to !m" for n in range(1200))
    text = f"""!m = memref<?xi32, strided<[1], offset: ?>>
    func.func @f(%x: memref<1000xi32>, %y: memref<?xi32>, %n: index) {{
      %v0 = memref.subview %x[%n] [%n] [1] : memref<1000xi32> to !m
      {links}
      memref.copy %v1200, %y : !m to memref<?xi32>
      return
    }}"""
    x = np.arange(1000, dtype=np.int32)
    assert hfusion_xdsl.run(text, [x, x[:3], 3]).outputs["arg1"].tolist() == [3, 4, 5]


def test_a_structured_op_on_memrefs_is_at_the_tensor_level():
    text = """func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
      linalg.negf ins(%x : memref<8xf32>) outs(%y : memref<8xf32>)
      return
    }"""
    assert hfusion_xdsl.run(text, [X, X]).outputs["arg1"].tolist() == (-X).tolist()
