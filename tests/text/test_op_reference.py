"""docs/ops.md is current and true, and each example on it is what the vendor takes it for."""

from pathlib import Path

import numpy as np
import pytest
from xdsl.traits import IsTerminator

import hfusion_xdsl
from hfusion_passes.pipelines import is_lowered
from hfusion_xdsl import text
from hfusion_xdsl.dialects.hfusion import IndirectAtomicOp
from support import op_reference, vendor
from support.examples import in_function
from support.vendor import needs_vendor

EXAMPLES = {
    op: example
    for dialect in ("hfusion", "annotation", "upstream")
    for op in op_reference.operations(dialect)
    if (example := op_reference.describe(op)[1]) and not op.has_trait(IsTerminator)
}


def test_the_page_is_current():
    current = op_reference.PAGE.read_text(encoding="utf-8") == op_reference.page()
    assert current, "run: python tests/support/op_reference.py"


def test_every_hfusion_op_has_an_example():
    assert set(op_reference.operations("hfusion")) <= set(EXAMPLES)


@pytest.mark.parametrize("op", EXAMPLES, ids=op_reference.name_of)
def test_example_reads_back(op):
    module = in_function(EXAMPLES[op])
    assert any(isinstance(found, op) for found in module.walk())
    for generic in (False, True):
        copy = text.parse(text.to_mlir(module, generic=generic))
        assert copy.is_structurally_equivalent(module)


@needs_vendor
def test_the_vendor_reads_every_example():
    modules = [in_function(line) for op, line in EXAMPLES.items() if op is not IndirectAtomicOp]

    def normal_form(chunks):
        return vendor.normal_form("// -----\n".join(chunks), "--split-input-file")

    expected = normal_form(map(text.to_mlir, modules))
    assert normal_form(text.to_mlir(module, generic=True) for module in modules) == expected
    assert normal_form(text.to_mlir(text.parse(part)) for part in text.split(expected)) == expected


# How each op on elements is written, on tensors `%f` of `!f`, `%i` of `!i`, and so on.
_FLOAT_PAIRS = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf"
_INTEGER_PAIRS = """addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori
    shli shrsi shrui maxsi maxui minsi minui"""
_FLOAT_FUNCTIONS = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf exp exp2 expm1 floor
    log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc"""
_LINALG = {
    "%f : !f": "abs ceil erf exp floor log negf reciprocal round rsqrt sqrt square tanh",
    "%f, %g : !f, !f": "add div max min mul powf sub",
}
ON_ELEMENTS = [
    *((f"arith.{op} %f, %g : !f", "!f") for op in _FLOAT_PAIRS.split()),
    *((f"arith.{op} %i, %j : !i", "!i") for op in _INTEGER_PAIRS.split()),
    *((f"math.{op} %f : !f", "!f") for op in _FLOAT_FUNCTIONS.split()),
    *((f"math.{op} %f, %g : !f", "!f") for op in ("atan2", "copysign", "powf")),
    *((f"math.{op} %i : !i", "!i") for op in ("absi", "ctlz", "cttz", "ctpop")),
    *((f"math.{op} %f : !f", "!b") for op in ("isnan", "isinf", "isfinite", "isnormal")),
    *((f"arith.{op} %f : !f to !i", "!i") for op in ("bitcast", "fptosi", "fptoui")),
    *((f"arith.{op} %i : !i to !f", "!f") for op in ("sitofp", "uitofp")),
    *((f"arith.{op} %b : !b to !i", "!i") for op in ("extsi", "extui")),
    *((f"arith.mul{sign}i_extended %i, %j : !i", "!i, !i") for sign in "su"),
    *(
        (f"linalg.{op} ins({inputs}) outs(%f : !f) -> !f", "!f")
        for inputs, ops in _LINALG.items()
        for op in ops.split()
    ),
    ("linalg.div_unsigned ins(%i, %j : !i, !i) outs(%i : !i) -> !i", "!i"),
    ("arith.addui_extended %i, %j : !i, !b", "!i, !b"),
    ("arith.cmpf olt, %f, %g : !f", "!b"),
    ("arith.cmpi slt, %i, %j : !i", "!b"),
    ("arith.select %b, %f, %g : !b, !f", "!f"),
    ("arith.negf %f : !f", "!f"),
    ("arith.extf %f : !f to tensor<4xf64>", "tensor<4xf64>"),
    ("arith.truncf %f : !f to tensor<4xf16>", "tensor<4xf16>"),
    ("arith.trunci %i : !i to tensor<4xi8>", "tensor<4xi8>"),
    ("arith.index_cast %i : !i to tensor<4xindex>", "tensor<4xindex>"),
    ("math.clampf %f to [%g, %f] : !f", "!f"),
    ("math.fma %f, %g, %f : !f", "!f"),
    ("math.fpowi %f, %j : !f, !i", "!f"),
    ("math.ipowi %i, %j : !i", "!i"),
]
ELEMENTS = [
    np.array([0.25, 0.5, 1.5, 3], np.float32),
    np.array([2, -0.75, 1.5, 4], np.float32),
    np.array([-7, 0, 12, 100], np.int32),
    np.array([3, 1, 5, 2], np.int32),
    np.array([True, False, False, True]),
]
ARRAYS = [np.arange(8, dtype=np.float32), np.zeros(8, np.float32)]


def on_elements(line, types):
    results = ", ".join(f"%r{n}" for n in range(types.count(",") + 1))
    return text.parse(f"""!f = tensor<4xf32>
    !i = tensor<4xi32>
    !b = tensor<4xi1>
    func.func @f(%f: !f, %g: !f, %i: !i, %j: !i, %b: !b) -> ({types}) {{
      {results} = {line}
      return {results} : {types}
    }}""")


@pytest.fixture(scope="module")
def programs():
    """For each op, the first program that has it, with its inputs unless they are to be seeded."""
    written = Path(__file__).with_name("lowered_ops.mlir").read_text(encoding="utf-8")
    found = {}
    for module, inputs in (
        *(
            (text.parse(part), ARRAYS if "!tt.ptr" in part else None)
            for part in text.split(written)
        ),
        *((on_elements(*each), ELEMENTS) for each in ON_ELEMENTS),
        *((in_function(example), None) for op, example in EXAMPLES.items() if is_lowered(op)),
    ):
        for op in module.walk():
            found.setdefault(op_reference.name_of(type(op)), (module, inputs))
    return found


@pytest.mark.parametrize(
    "dialect", sorted({*op_reference.OWN, *op_reference.STOCK} - {"ave", "hivm"})
)
def test_each_op_that_is_listed_as_lowered_compiles_and_runs(dialect, programs):
    names = [op_reference.name_of(op) for op in op_reference.operations(dialect) if is_lowered(op)]
    assert [name for name in names if name not in programs] == []
    for name, (module, inputs) in {id(programs[n][0]): (n, programs[n]) for n in names}.values():
        assert hfusion_xdsl.run(module, inputs).matches, name
