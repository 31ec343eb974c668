"""The ave, hivm and hacc dialects: syntax, verifiers and constructors."""

from pathlib import Path

import pytest
from xdsl.dialects.builtin import bf16, f16, f32, i8, i16, i32
from xdsl.utils.test_value import create_ssa_value

from hfusion_xdsl import CompileError, parse, to_mlir
from hfusion_xdsl.dialects import ave, hivm
from support import vendor
from support.a5 import edit

EVERY_OP = Path(__file__).with_name("every_op.mlir").read_text()


def test_the_sample_has_every_op():
    used = {type(op) for op in parse(EVERY_OP).walk()}
    assert used >= {*ave.Ave.operations, *hivm.Hivm.operations}


@pytest.mark.parametrize("generic", [False, True])
def test_text_reads_back(generic):
    module = parse(EVERY_OP)
    assert parse(to_mlir(module, generic=generic)).is_structurally_equivalent(module)


@vendor.needs_vendor
def test_the_vendor_reads_the_same_in_both_directions():
    meaning = vendor.normal_form(EVERY_OP)
    for text in (EVERY_OP, meaning):
        for generic in (False, True):
            assert vendor.normal_form(to_mlir(parse(text), generic=generic)) == meaning


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("!f = vector<64xf32>", "!f = vector<128xf32>", "does not fit in a register"),
        ("vneg %f, %p : !f, !p", "vneg %f, %w : !f, !w", "expected a mask"),
        ("vexp %f, %p : !f", "vexp %w, %p : !w", "needs a vector of floats"),
        ("vadds %f, %x, %p : !f, f32", "vadds %f, %k, %p : !f, i32", "scalar of the element type"),
        ("%rows[%i, %i] : !rows into", "%rows[%i] : !rows into", "1 indices"),
        ("<DINTLV_B32>", "<NORM>", "loads one register"),
        ("!rows = memref<8x16xf32, #hivm.address_space<ub>>", "!rows = memref<8x16xf32, #hivm.address_space<gm>>", "only reach UB"),
        ("vpack %w, 1", "vpack %w, 2", "halves are 0 and 1"),
        ("{pp = #ave.vcvt_pp_type<pp2>}", "", "takes exactly: pp"),
        ("!gm = memref<64", "!gm = memref<32", "one shape on both sides"),
        ("store ins(%ub : !ub) outs(%gm : !gm)", "store ins(%gm : !gm) outs(%ub : !ub)", "cannot read address space gm"),
        ("(%l, %l) [%i]", "(%l, %l)", "0 dynamic sizes"),
        ("set_flag[<PIPE_MTE2>", "set_flag[<PIPE_ALL>", "two single pipes"),
        ("flip_axis = 0", "flip_axis = 1", "names axis 1"),
    ],
)  # fmt: skip
def test_nonsense_is_refused(old, new, message):
    with pytest.raises(CompileError, match=message):
        parse(edit(EVERY_OP, old, new))


@pytest.mark.parametrize(
    ("cast", "source", "to", "options"),
    [
        (ave.VExtFOp, bf16, f32, {"part"}),
        (ave.VTruncFOp, f32, f16, {"rnd", "sat", "part"}),
        (ave.VExtSIOp, i8, i32, {"pp"}),
        (ave.VTruncIOp, i32, i16, {"sat", "part"}),
        (ave.VFpToSIOp, f32, i32, {"rnd", "sat"}),
        (ave.VFpToSIOp, f16, i32, {"rnd", "part"}),
        (ave.VSIToFpOp, i16, f32, {"part"}),
    ],
)
def test_a_cast_gets_the_options_of_its_types(cast, source, to, options):
    op = cast(create_ssa_value(ave.register_type(source)), ave.PgeOp(256), to)
    op.verify()
    assert op.properties.keys() == options
