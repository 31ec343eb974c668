"""What MLIR 20 and later write is read as the MLIR 19 that means the same, or refused."""

import re

import numpy as np
import pytest

from hfusion_xdsl import run, text
from hfusion_xdsl.diagnostics import CompileError
from support import vendor
from support.vendor import needs_vendor

HEAD = """!t = tensor<4xf32> !u = tensor<4x4xf32> !m = memref<4xf32>
func.func @f(%a: i32, %x: f32, %n: index, %c: i1, %t: !t, %u: !u, %m: !m) {"""
FACTORS = "ins(%u, %u : !u, !u) outs(%u : !u) -> !u"


def maps(*results, loops="m, n, k"):
    return f"indexing_maps = [{', '.join(f'affine_map<({loops}) -> ({r})>' for r in results)}]"


def function(body, tail=""):
    return f"{HEAD}\n{body}\nreturn\n}}\n{tail}"


def printed(source):
    return text.to_mlir(text.parse(source, "f.mlir"))


def evaluate(module, *inputs):
    return run(module, list(inputs), level="tensor").outputs["result0"]


SPELLINGS = {
    "arith.trunci %a overflow<nsw, nuw> {k} : i32 to i8": "arith.trunci %a {k} : i32 to i8",
    '"arith.trunci"(%a) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i8': (
        "arith.trunci %a : i32 to i8"
    ),
    "arith.divsi %a, %a exact {k} : i32": "arith.divsi %a, %a {k} : i32",
    '"arith.shrui"(%a, %a) <{isExact}> : (i32, i32) -> i32': "arith.shrui %a, %a : i32",
    "arith.extui %a nneg : i32 to i64": "arith.extui %a : i32 to i64",
    "arith.index_castui %a exact nneg : i32 to index": "arith.index_castui %a : i32 to index",
    "arith.addf %x, %x to_nearest_even fastmath<fast> : f32": (
        "arith.addf %x, %x fastmath<fast> : f32"
    ),
    "llvm.intr.assume %c : i1": '"llvm.intr.assume"(%c) : (i1) -> ()',
    '"llvm.intr.assume"(%c, %a) <{op_bundle_sizes = array<i32: 1>, op_bundle_tags = ["t"]}>'
    " : (i1, i32) -> ()": '"llvm.intr.assume"(%c) : (i1) -> ()',
    "gpu.barrier memfence [#gpu.address_space<workgroup>]": "gpu.barrier",
    'gpu.barrier loc("k.py":3)': 'gpu.barrier loc("k.py":3:0)',
    'gpu.barrier loc("k.py":3:4 to :9)': 'gpu.barrier loc("k.py":3:4)',
    'gpu.barrier loc("x"("k.py":3:4 to 5:1))': 'gpu.barrier loc("x"("k.py":3:4))',
    "%0 = memref.assume_alignment %m, 32 : !m memref.load %0[%n] : !m": (
        "memref.assume_alignment %m, 32 : !m memref.load %m[%n] : !m"
    ),
    '%r = "memref.assume_alignment"(%m) <{alignment = 8 : i32}> : (!m) -> !m'
    " memref.load %r[%n] : !m": "memref.assume_alignment %m, 8 : !m memref.load %m[%n] : !m",
    '"vector.constant_mask"() <{mask_dim_sizes = array<i64: 3>}> : () -> vector<4xi1>': (
        "vector.constant_mask [3] : vector<4xi1>"
    ),
    f"linalg.matmul {maps('m, k', 'k, n', 'm, n')} {FACTORS}": f"linalg.matmul {FACTORS}",
    f"linalg.matmul {maps('m, k', 'n, k', 'm, n')} {FACTORS}": (
        f"linalg.matmul_transpose_b {FACTORS}"
    ),
    "linalg.map ins(%t : !t) outs(%t : !t) (%p: f32, %q: f32) { linalg.yield %p : f32 }": (
        "linalg.map ins(%t : !t) outs(%t : !t) (%p: f32) { linalg.yield %p : f32 }"
    ),
    "linalg.map outs(%t : !t) (%q: f32) { linalg.yield %q : f32 }": (
        f'linalg.generic {{{maps("i", loops="i")}, iterator_types = ["parallel"]}} outs(%t : !t)'
        " { ^bb0(%q: f32): linalg.yield %q : f32 } -> !t"
    ),
    '"linalg.elementwise"(%t, %t) <{kind = #linalg.elementwise_kind<exp>,'
    " operandSegmentSizes = array<i32: 1, 1>}> ({ ^bb0(%p: f32, %q: f32):"
    " %e = math.exp %p : f32 linalg.yield %e : f32 }) : (!t, !t) -> !t": (
        "linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%t : !t) outs(%t : !t) -> !t"
    ),
}


@pytest.mark.parametrize(("newer", "older"), SPELLINGS.items())
def test_a_newer_spelling_is_read_as_the_older(newer, older):
    assert printed(function(newer)) == printed(function(older))


@needs_vendor
def test_the_vendor_reads_what_is_printed():
    modules = "// -----\n".join(printed(function(newer)) for newer in SPELLINGS)
    assert vendor.normal_form(modules, "--split-input-file").count("func.func") == len(SPELLINGS)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("scf.for unsigned %i = %a to %a step %a : i32 {}", "as unsigned"),
        (
            '"scf.for"(%a, %a, %a) <{unsignedCmp}> ({ ^bb0(%i: i32): scf.yield })'
            " : (i32, i32, i32) -> ()",
            "as unsigned",
        ),
        ("arith.truncf %x toward_zero : f32 to f16", "rounding mode"),
        ("arith.mulf %x, %x upward : f32", "rounding mode"),
        ('"arith.addf"(%x, %x) <{roundingmode = 1 : i32}> : (f32, f32) -> f32', "rounding mode"),
        (f"linalg.matmul {maps('k', 'k, n', 'm, n')} {FACTORS}", "use linalg.generic"),
        (f"linalg.elementwise kind=#linalg.elementwise_kind<mix> {FACTORS}", "unknown kind 'mix'"),
        (f"linalg.elementwise kind=#linalg.elementwise_kind<exp> {FACTORS}", "needs 1 inputs"),
        ("arith.constant dense_resource<__elided__> : !t", "no data for resource '__elided__'"),
        ("arith.constant dense_resource<short> : !t", "has 4 bytes, but tensor<4xf32> has 16"),
    ],
)
def test_what_would_change_the_meaning_is_refused(line, words):
    tail = '{-# dialect_resources: {builtin: {short: "0x0400000000000000"}} #-}'
    with pytest.raises(CompileError, match=rf"^f.mlir:3:\d+: error: .*{re.escape(words)}"):
        text.parse(function(line, tail), "f.mlir")


@pytest.mark.parametrize(
    "line",
    [
        "%r = math.isnan %x : f32",
        "%r = math.isinf %t fastmath<nnan> {k} : tensor<4xf32>",
        "%r = math.isfinite %x : f32",
        "%r = math.isnormal %x : f32",
        "%r = math.clampf %x to [%x, %x] fastmath<nnan> : f32",
    ],
)
def test_ops_that_mlir_19_lacks_read_back(line):
    assert line in printed(text.to_mlir(text.parse(function(line)), generic=True))


def test_resources_become_dense_constants():
    source = """memref.global constant @g : memref<2xi16> = dense_resource<"a b">
    arith.constant dense_resource<"a b"> : tensor<2xi16>
    arith.constant dense_resource<flags> : tensor<3xi1>
    {-#
      external_resources: { mlir_reproducer: { pipeline: "builtin.module()", verify_each: true } },
      dialect_resources: { builtin: { "a b": "0x020000000300FFFF", flags: "0x01000000010001" } }
    #-}"""
    values = re.findall(r"dense<(.*?)>", printed(source))
    assert values == ["[3, -1]", "[3, -1]", "[true, false, true]"]


@pytest.mark.parametrize(
    ("kind", "element", "expected"),
    [
        ("sub", "f32", np.subtract),
        ("mul", "i32", np.multiply),
        ("max_signed", "i32", np.maximum),
        ("div", "f32", np.divide),
    ],
)
def test_elementwise_follows_its_maps(kind, element, expected):
    module = text.parse(f"""!r = tensor<4x{element}> !u = tensor<4x4x{element}>
    func.func @main(%r: !r, %u: !u) -> !u {{
      %0 = linalg.elementwise kind=#linalg.elementwise_kind<{kind}>
        {maps("i", "j, i", "i, j", loops="i, j")} ins(%r, %u : !r, !u) outs(%u : !u) -> !u
      return %0 : !u
    }}""")
    dtype = {"f32": np.float32, "i32": np.int32}[element]
    row, square = np.array([3, -7, 20, 5], dtype), np.arange(1, 17, dtype=dtype).reshape(4, 4)
    np.testing.assert_array_equal(evaluate(module, row, square), expected(row[:, None], square.T))


@pytest.mark.parametrize(
    ("kind", "expected"), [("square", np.square), ("reciprocal", np.reciprocal)]
)
def test_elementwise_kinds_that_no_one_op_has(kind, expected):
    module = text.parse(f"""!t = tensor<4xf32> func.func @main(%t: !t) -> !t {{
      %0 = linalg.elementwise kind=#linalg.elementwise_kind<{kind}> ins(%t : !t) outs(%t : !t) -> !t
      return %0 : !t
    }}""")
    values = np.array([3, -7, 0.5, 4], np.float32)
    np.testing.assert_array_equal(evaluate(module, values), expected(values))
