"""A float sum or product may be taken in another order, but may not lose or double a term."""

from dataclasses import dataclass

import numpy as np
import pytest
from xdsl.passes import ModulePass

import hfusion_xdsl as hx
from hfusion_xdsl.execution.engine.dtypes import dtype_of

ROWS, N = 2, 64
FORMS = {
    "reduce": "linalg.reduce { OP } ins(%x : !x) outs(%r : !r) dimensions = [1]",
    "generic": """linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps =
          [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]} ins(%x : !x) outs(%r : !r) {
        ^bb0(%v: !e, %t: !e):
          %u = OP %v, %t : !e
          linalg.yield %u : !e
        }""",
    "iter_args": """scf.for %i = %c0 to %rows step %c1 {
          %start = memref.load %r[%i] : !r
          %s = scf.for %j = %c0 to %n step %c1 iter_args(%t = %start) -> (!e) {
            %v = memref.load %x[%i, %j] : !x
            %u = OP %t, %v : !e
            scf.yield %u : !e
          }
          memref.store %s, %r[%i] : !r
        }""",
    "memory": """scf.for %j = %c0 to %n step %c1 {
          scf.for %i = %c0 to %rows step %c1 {
            %t = memref.load %r[%i] : !r
            %v = memref.load %x[%i, %j] : !x
            %u = OP %t, %v : !e
            memref.store %u, %r[%i] : !r
          }
        }""",
    "affine": """affine.for %i = 0 to ROWS {
          affine.for %j = 0 to COUNT {
            %t = affine.load %r[%i] : !r
            %v = affine.load %x[%i, %j] : !x
            %u = OP %v, %t : !e
            affine.store %u, %r[%i] : !r
          }
        }""",
    "parallel": """scf.for %i = %c0 to %rows step %c1 {
          %start = memref.load %r[%i] : !r
          %s = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%start) -> !e {
            %v = memref.load %x[%i, %j] : !x
            scf.reduce(%v : !e) {
            ^bb0(%a: !e, %b: !e):
              %u = OP %a, %b : !e
              scf.reduce.return %u : !e
            }
          }
          memref.store %s, %r[%i] : !r
        }""",
    "call": """scf.for %i = %c0 to %rows step %c1 {
          %start = memref.load %r[%i] : !r
          %s = scf.for %j = %c0 to %n step %c1 iter_args(%t = %start) -> (!e) {
            %v = memref.load %x[%i, %j] : !x
            %u = func.call @step(%t, %v) : (!e, !e) -> !e
            scf.yield %u : !e
          }
          memref.store %s, %r[%i] : !r
        }""",
    "unrolled": """affine.for %j = 0 to COUNT step 2 {
          affine.for %i = 0 to ROWS {
            %t = affine.load %r[%i] : !r
            %v = affine.load %x[%i, %j] : !x
            %w = affine.load %x[%i, %j + 1] : !x
            %u = OP %t, %v : !e
            %s = OP %u, %w : !e
            affine.store %s, %r[%i] : !r
          }
        }""",
    "tensors": """%all = bufferization.to_tensor %x restrict : !x
        %start = bufferization.to_tensor %r restrict : !r
        %s = scf.for %j = %c0 to %n step %c1 iter_args(%t = %start) -> (!t) {
          %v = tensor.extract_slice %all[0, %j] [ROWS, 1] [1, 1] : tensor<ROWSxCOUNTx!e> to !t
          %u = OP %t, %v : !t
          scf.yield %u : !t
        }
        bufferization.materialize_in_destination %s in writable %r : (!t, !r) -> ()""",
}


def program(form, op="addf", element="f32", rows=ROWS, n=N):
    step = """func.func private @step(%a: !e, %b: !e) -> !e {
      %c = OP %a, %b : !e
      return %c : !e
    }"""
    text = f"""!x = memref<ROWSxCOUNTx!e>
    !r = memref<ROWSx!e>
    !t = tensor<ROWSx!e>
    func.func @f(%x: !x, %r: !r) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = arith.constant ROWS : index
      %n = arith.constant COUNT : index
      {FORMS[form]}
      return
    }}
    {step if form == "call" else ""}"""
    for word, value in {"OP": f"arith.{op}", "!e": element, "ROWS": rows, "COUNT": n}.items():
        text = text.replace(word, str(value))
    return text


@dataclass(frozen=True)
class Answer(ModulePass):
    """Makes the function give these values, as if a compiler had worked them out."""

    name = "answer"
    values: np.ndarray

    def apply(self, ctx, op):
        x, r = op.body.block.first_op.function_type.inputs
        t = f"tensor<{len(self.values)}x{r.element_type}>"
        new = hx.parse(f"""func.func @f(%x: {x}, %r: {r}) {{
          %s = arith.constant dense<"0x{self.values.tobytes().hex()}"> : {t}
          bufferization.materialize_in_destination %s in writable %r : ({t}, {r}) -> ()
          return
        }}""")
        op.body.erase_block(0)
        new.body.move_blocks(op.body)


def accepts(text, x, start, values):
    inputs = [x, np.full(len(x), start, x.dtype)]
    return hx.check_rewrite(text, Answer(values.astype(x.dtype)), inputs=inputs).matches


def by_lanes(function, x):
    """Each row's fold, lane by lane and then as a tree of halves."""
    with np.errstate(all="ignore"):
        lanes = function.accumulate(x.reshape(len(x), -1, 64), axis=1, dtype=x.dtype)[:, -1]
        while lanes.shape[1] > 1:
            lanes = function(*np.split(lanes, 2, axis=1))
    return lanes[:, 0]


def cancelling(rows=ROWS):
    """Terms whose sum is far smaller than they are."""
    x = np.random.default_rng(0).uniform(1, 2, (rows, N))
    x[:, 1::2] = 1e-5 - x[:, ::2]
    return x.astype(np.float32)


@pytest.mark.parametrize("form", FORMS)
def test_a_sum_with_cancellation(form):
    x, text = cancelling(), program(form)
    total = by_lanes(np.add, x)
    assert (abs(total / np.add.accumulate(x, axis=1)[:, -1] - 1) > 1e-4).any()
    assert accepts(text, x, 0, total)
    assert not accepts(text, x, 0, total - [0, x[1, 7]])


@pytest.mark.parametrize("form", ["iter_args", "affine", "parallel"])
def test_the_compiler_s_own_order(form):
    x = np.random.default_rng(0).normal(size=(ROWS, 300)).astype(np.float32)
    report = hx.run(program(form, n=300), [x, np.zeros(ROWS, np.float32)])
    assert report.matches and not report.exact


@pytest.mark.parametrize("form", ["iter_args", "memory"])
def test_sums_whose_rows_run_together(form):
    x, text = cancelling(24), program(form, rows=24)
    total = by_lanes(np.add, x)
    assert accepts(text, x, 0, total)
    total[20] += x[20, 0]
    assert not accepts(text, x, 0, total)


@pytest.mark.parametrize("form", ["reduce", "generic", "iter_args"])
def test_a_product(form):
    x = np.random.default_rng(0).uniform(0.9, 1.1, (ROWS, N)).astype(np.float32)
    x[:, 3], text = -1.001, program(form, "mulf")
    product = by_lanes(np.multiply, x)
    assert accepts(text, x, 1, product)
    assert not accepts(text, x, 1, product / 1.001)
    assert not accepts(text, x, 1, product * [1, np.inf])


LIMITS = {
    "lanes overflow and underflow": ("mulf", "f32", [1e20, 1e-20] * 128),
    "lanes overflow": ("mulf", "f32", [2.0**33, *[0.75] * 63] * 4),
    "lanes underflow": ("mulf", "f16", [0.125, 8.0, *[1.0] * 62] * 3 + [0.01, 100, *[1.0] * 62]),
    "the reference overflows": ("mulf", "f32", [1e30, 1e30, *[1] * 62, 1e-30, 1e-30, *[1] * 190]),
    "the reference underflows": ("mulf", "f32", [1e-30, 1e-30, *[1] * 62, 1e30, 1e30, *[1] * 190]),
    "a sum overflows in lanes": ("addf", "f16", [30000, -30000] * 128),
    "a sum overflows in the reference": ("addf", "f16", [2000] * 64 + [-2000] * 64 + [1] * 128),
}


@pytest.mark.parametrize(
    ("case", "form"), [*((case, "reduce") for case in LIMITS), ("lanes overflow", "iter_args")]
)
def test_limits_that_only_one_order_meets(case, form):
    op, element, terms = LIMITS[case]
    x, text = np.array([terms], f"f{int(element[1:]) // 8}"), program(form, op, element, 1, 256)
    start, function = (0, np.add) if op == "addf" else (1, np.multiply)
    with np.errstate(all="ignore"):
        assert by_lanes(function, x)[0] != function.accumulate(x[0], dtype=x.dtype)[-1]
    assert accepts(text, x, start, by_lanes(function, x))
    assert hx.run(text, [x, np.full(1, start, x.dtype)]).matches


def test_a_sum_that_may_overflow_may_not_be_just_anything():
    x, text = np.float16([[30000, -30000] * 128]), program("reduce", "addf", "f16", 1, 256)
    assert not accepts(text, np.abs(x), 0, np.float16([65504]))
    x = np.float16([[600, -600] * 128])
    assert accepts(text, x, 0, np.float16([np.inf]))
    assert not accepts(text, x, 0, np.float16([2400]))


@pytest.mark.parametrize(("form", "element"), [("generic", "f16"), ("iter_args", "bf16")])
def test_a_narrow_sum_that_stalls_in_the_reference(form, element):
    text = program(form, element=element, rows=1)
    dtype = dtype_of(hx.parse(text).body.block.first_op.function_type.inputs.data[0])
    x = np.array([[4096] + [1] * (N - 1)], dtype)
    report = hx.run(text, [x, np.zeros(1, dtype)])
    assert report.matches and report.outputs["arg1"][0] > 4096


def test_a_sum_that_is_exact_in_every_order_has_no_allowance():
    x, text = np.ones((1, 1024), np.float16), program("reduce", element="f16", rows=1, n=1024)
    assert not accepts(text, x, 0, np.float16([1023]))


def test_one_addition_in_place_has_no_allowance():
    x, text = np.float32([[0.1], [0.7]]), program("memory", n=1)
    total = x[:, 0] + np.float32(0.3)
    assert accepts(text, x, 0.3, total)
    assert not accepts(text, x, 0.3, np.nextafter(total, np.float32(2)))
