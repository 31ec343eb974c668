"""The listing is complete and true, for our code, the vendor's and a user's."""

import random
from pathlib import Path

import numpy as np
import pytest
from xdsl.dialects.builtin import IntegerAttr, VectorType
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def

import hfusion_xdsl as hx
from hfusion_xdsl.cli import main as cli
from hfusion_xdsl.dialects.effects import is_pure
from hfusion_xdsl.listing import listing
from hfusion_xdsl.text import reader
from support.pages import page

TESTS = Path(__file__).parents[1]
EXAMPLE = TESTS.parent / "examples" / "flip_interleave.mlir"


def lines_of(text):
    return [line.strip() for line in str(listing(hx.parse(text))).splitlines()]


def body_of(arguments, body):
    return lines_of(f"func.func @f({arguments}) {{\n{body}\nreturn\n}}")[1:]


def as_python(module):
    """A listing of scalar code is Python, but for the types of its parameters."""
    code = listing(module)
    names = [code.names[argument] for argument in module.body.block.first_op.body.block.args]
    scope = {
        "select": lambda condition, a, b: a if condition else b,
        "remsi": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
        "divsi": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
        "ult": lambda a, b: a % 2**64 < b % 2**64,
    }
    exec("\n".join([f"def f({', '.join(names)}):", *map(str, code.lines[1:])]), scope)
    return scope["f"]


def test_the_listing_of_loops_computes_what_they_do():
    run = as_python(hx.compile(EXAMPLE.read_text(), "loops"))
    a, b = np.random.default_rng(0).random((2, 64, 500))
    run(a, b, result := np.zeros((64, 1000)))
    assert (result == np.stack([a, b], -1).reshape(64, 1000)[:, ::-1]).all()


def random_arithmetic(rng):
    """Each value is stored or used by a later one. None can overflow, and no divisor is zero."""
    ops = [f"%k{n} = arith.constant {k} : index" for n, k in enumerate([-7, -1, 2, 5])]
    ops += ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    ops += ["%c3 = arith.constant 3 : index", "scf.for %i = %c0 to %c3 step %c1 {"]
    constants = [f"%k{n}" for n in range(4)]
    values, unused = ["%a", "%b", "%i", "%i", *constants], []
    for n in range(30):
        x, y = (
            unused.pop(rng.randrange(len(unused)))
            if unused and rng.random() < 0.6
            else rng.choice(values)
            for _ in range(2)
        )
        kind = rng.choice(["sum", "sum", "product", "test"])
        if kind == "test":
            predicate = rng.choice(["slt", "sge", "ne", "ult"])
            ops.append(f"%p{n} = arith.cmpi {predicate}, {x}, {y} : index")
            ops.append(f"%q{n} = arith.cmpi sle, {y}, %a : index")
            ops.append(f"%r{n} = arith.{rng.choice(['andi', 'xori'])} %p{n}, %q{n} : i1")
            ops.append(f"%{n} = arith.select %r{n}, {x}, %b : index")
        elif kind == "product":
            name = rng.choice(["muli", "floordivsi", "divsi", "remsi"])
            ops.append(f"%{n} = arith.{name} {x}, {rng.choice(constants)} : index")
        else:
            name = rng.choice(["addi", "subi", "subi", "minsi", "maxsi", "andi", "ori"])
            ops.append(f"%{n} = arith.{name} {x}, {y} : index")
        values.append(f"%{n}")
        unused.append(f"%{n}")
    for n, value in enumerate(dict.fromkeys(unused + values[8::4])):
        ops.append(f"%at{n} = arith.constant {n} : index")
        ops.append(f"%w{n} = arith.index_cast {value} : index to i64")
        ops.append(f"memref.store %w{n}, %out[%i, %at{n}] : memref<3x30xi64>")
    body = "\n".join(ops)
    return f"func.func @f(%a: index, %b: index, %out: memref<3x30xi64>) {{\n{body}\n}}\nreturn\n}}"


@pytest.mark.parametrize("seed", range(12))
def test_folded_expressions_have_the_values_of_their_ops(seed):
    module = hx.parse(random_arithmetic(random.Random(seed)))
    out = np.zeros((3, 30), np.int64)
    expected = hx.run(module, [-23, 9, out], "loops").outputs["arg2"]
    as_python(module)(-23, 9, listed := np.zeros_like(out))
    assert expected.any() and (listed == expected).all()


@pytest.mark.parametrize(
    "path",
    ["dialects/every_op.mlir", "text/modules/upstream.mlir", "data/released/stereo.a5.mlir"],
)
def test_every_instruction_and_every_effect_has_a_line(path):
    for chunk in hx.text.split((TESTS / path).read_text()):
        module = hx.parse(chunk)
        code = listing(module)
        listed = {op for line in code.lines for op in line.ops}
        for op in set(module.walk()) - listed - {module}:
            ends_a_block = op.next_op is None and not op.operands
            assert ends_a_block or (is_pure(op) and op.dialect_name() not in ("ave", "hivm"))
        assert len(str(code).splitlines()) == len(code.lines)


def test_instructions_show_their_modes_addresses_and_scalars():
    assert body_of(
        "%x: memref<512xf32>, %i: index",
        """%c = arith.constant 128 : index
        %k = arith.constant 0.1 : f32
        %at = arith.muli %i, %c : index
        %even, %odd = ave.hir.vload <DINTLV_B32> %x[%at] : memref<512xf32> into vector<64xf32>, vector<64xf32>
        %live, %rest = ave.hir.plt %i : vector<64xi1>, index
        %scaled = ave.hir.vmuls %odd, %k, %live : vector<64xf32>, f32, vector<64xi1>
        %bits = vector.bitcast %even : vector<64xf32> to vector<64xi32>
        %not = ave.hir.vnot %bits, %live, %bits : vector<64xi32>, vector<64xi1>, vector<64xi32>
        ave.hir.masked_store <NORM_B32> %x[%i], %live, %scaled {ave.unaligned_ub_access = #ave.unaligned_ub_access, note = 3} : memref<512xf32>, vector<64xi1>, vector<64xf32>""",
    ) == [
        "v0, v1 = vload DINTLV_B32 x[128*i]  # 64xf32",
        "m0, _ = plt i  # 64xi1",
        "v2 = vmuls v1, 0.1, m0  # 64xf32",
        "v3 = vnot v0.i32, m0, pass_thru=v0.i32  # 64xi32",
        "masked_store NORM_B32 unaligned x[i], m0, v2  # note=3",
    ]


def test_a_transfer_shows_both_views_and_flags_share_a_line():
    lines = [line.strip() for line in str(listing(hx.compile(EXAMPLE.read_text()))).splitlines()]
    loads = [line for line in lines if line.startswith("load ")]
    assert sorted(line[5] for line in loads) == ["a", "b"]
    assert all(" by 500, " in line and "} -> buffer" in line for line in loads)
    assert any(line.startswith("set_flag V->MTE2[0], V->MTE2[1]") for line in lines)


def test_views_and_affine_maps_are_part_of_an_address():
    view = "memref<1x32xf32, strided<[128, 2], offset: ?>>"
    assert body_of(
        "%x: memref<16x128xf32>, %i: index, %j: index",
        f"""%c0 = arith.constant 0 : index
        %at = affine.apply affine_map<(d0)[s0] -> ((d0 + s0) floordiv 2)>(%j)[%i]
        %v = memref.subview %x[%i, %at] [1, 32] [1, 2] : memref<16x128xf32> to {view}
        %r = ave.hir.vload <NORM> %v[%c0, %c0] : {view} into vector<64xf32>""",
    ) == ["v0 = vload NORM x[at i: 1, at (j + i) // 2: 32 by 2][0, 0]  # 64xf32"]


def test_a_load_keeps_its_place_among_stores():
    assert body_of(
        "%x: memref<4xi32>, %i: index, %k: i32",
        """%0 = memref.load %x[%i] : memref<4xi32>
        memref.store %k, %x[%i] : memref<4xi32>
        memref.store %0, %x[%i] : memref<4xi32>""",
    ) == ["s0 = x[i]  # i32", "x[i] = k", "x[i] = s0"]


def test_signs_and_widths_are_spelt_out():
    assert body_of(
        "%k: i32, %yes: i1",
        """%two = arith.constant 2 : i32
        %0 = arith.remui %k, %two : i32
        %1 = arith.extui %k : i32 to i64
        %2 = arith.extsi %k : i32 to i64
        %3 = arith.extsi %yes : i1 to i8""",
    ) == [
        "s0 = remui(k, 2)  # i32",
        "s1 = extui_i64(k)  # i64",
        "s2 = i64(k)  # i64",
        "s3 = extsi_i8(yes)  # i8",
    ]


def test_a_name_in_the_ir_never_stands_for_two_values():
    lines = body_of(
        "%v0: index, %0: vector<64xf32>, %s0: index, %1: index, %in: index",
        """scf.for %s0_1 = %v0 to %s0 step %1 {
          %2 = arith.addi %s0_1, %in : index
        }""",
    )
    assert lines == ["for s0_1 in range(v0, s0, s1):", "s2 = s0_1 + in_1"]


def test_a_chain_of_shared_values_stays_short():
    chain = "\n".join(f"%{n + 1} = arith.muli %{n}, %{n} : index" for n in range(2000))
    assert max(map(len, body_of("%0: index", chain))) < 60


def test_a_users_op_needs_no_form_of_its_own(monkeypatch):
    @irdl_op_definition
    class RotateOp(IRDLOperation):
        name = "my.vrot"
        source = operand_def(VectorType)
        by = prop_def(IntegerAttr)
        result = result_def(VectorType)

    monkeypatch.setattr(reader, "_registered", {})
    hx.register_dialect(Dialect("my", [RotateOp]))
    assert body_of(
        "%x: vector<64xf32>", '%r = "my.vrot"(%x) <{by = 3}> : (vector<64xf32>) -> vector<64xf32>'
    ) == ["v1 = my.vrot v0, by=3  # 64xf32"]


def test_a_listing_displays_its_text_as_text():
    code = listing(hx.parse('func.func @"<b>&"() { return }'))
    assert page(code).text == f"{code}\n" == 'def "<b>&"():\n'


def test_the_command_prints_the_listing(capsys):
    assert cli.main(["compile", str(EXAMPLE), "--listing"]) == 0
    assert capsys.readouterr().out == f"{listing(hx.compile(EXAMPLE.read_text()))}\n"


def test_only_a_module_has_a_listing():
    with pytest.raises(hx.CompileError, match="not a str"):
        listing(EXAMPLE.read_text())
