"""What is read is printed back as the same module, by our judgement and by the vendor's."""

import io
from pathlib import Path

import pytest
from xdsl.dialects import arith
from xdsl.dialects.builtin import f32
from xdsl.parser import Parser
from xdsl.printer import Printer

from hfusion_xdsl import text
from support import vendor
from support.vendor import needs_vendor

FOLDER = Path(__file__).with_name("modules")
MODULES = {
    f"{path.stem}:{number}": chunk
    for path in sorted(FOLDER.glob("*.mlir"))
    for number, chunk in enumerate(text.split(text.read_source(path)))
}
each_module = pytest.mark.parametrize("source", MODULES.values(), ids=MODULES)


def again(source, generic=False):
    return text.to_mlir(text.parse(source), generic=generic)


def constants(source):
    return [op.value for op in text.parse(source).walk() if isinstance(op, arith.ConstantOp)]


@each_module
def test_both_forms_read_back(source):
    custom = again(source)
    assert again(custom) == custom
    assert again(again(source, generic=True)) == custom


@needs_vendor
@each_module
def test_the_vendor_reads_the_same_module(source):
    expected = vendor.normal_form(source)
    for printed in (again(source), again(source, generic=True), again(expected)):
        assert vendor.normal_form(printed) == expected


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("name", [name for name in MODULES if name.startswith("hfusion")])
def test_our_ops_pass_through_stock_xdsl(name, generic):
    module, stream = text.parse(MODULES[name]), io.StringIO()
    Printer(stream, print_generic_format=generic).print_op(module)
    copy = Parser(text.make_context(), stream.getvalue()).parse_module()
    copy.verify()
    assert copy.is_structurally_equivalent(module)


@needs_vendor
def test_written_locations_survive():
    source, flag = MODULES["locations:0"], "--mlir-print-debuginfo"
    assert vendor.normal_form(again(source), flag) == vendor.normal_form(source, flag)


@pytest.mark.parametrize("generic", [False, True])
def test_arguments_of_regions_keep_their_locations(generic):
    printed = again(again(MODULES["locations:1"], generic))
    for place in ("2:1", "2:2", "3:1", "4:1"):
        assert f'loc("k.py":{place})' in printed


def test_made_up_locations_are_not_printed():
    printed = again('%0 = arith.constant 1 : i32\n%1 = arith.constant 2 : i32 loc("k.py":4:2)')
    assert printed.count("loc(") == 1
    assert '2 : i32 loc("k.py":4:2)' in printed


def test_scalar_constants_keep_their_bits():
    bits = [text.float_bits(value) for value in constants(again(MODULES["constants:0"]))[:10]]
    nans = [0x7FA00001, 0xFFC12345, 0xFD01, 0xFF81, 0x7FF0000000000001, 0xFD, 0xFF]
    assert bits == [*nans, 0xFF800000, 0x8000, 1]
    assert text.float_bits(text.float_attr(0x7F800001, f32)) == 0x7F800001


def test_dense_constants_keep_their_bits():
    data = [value.data.data for value in constants(again(MODULES["constants:1"]))]
    assert [item.hex() for item in data[:3]] == [
        "000080ff" * 2,
        "0000000000000080",
        "017d003e008000fc",
    ]
    assert [bool(byte) for byte in data[4]] == [True, False, True] + [False] * 5
    assert all(data[6]) and len(data[6]) == 20


def test_xdsls_i1_data_with_a_byte_for_each_element():
    (value,) = constants('arith.constant dense<"0x00FF00"> : tensor<3xi1>')
    assert [bool(byte) for byte in value.data.data] == [False, True, False]


def test_unknown_attributes_survive():
    attributes = '{a = #other.layout<[1, 2], (d0) -> (d0)>, b = #other<kind "x>">, c = #hivm.new}'
    assert attributes in again(f"module attributes {attributes} {{}}")


def test_names_that_differ_by_a_suffix_stay_apart():
    source = "\n".join(f"%{name} = arith.constant 1 : i32" for name in ("a", "a_1", "a_1_2", "_1"))
    assert again(again(source)).count("arith.constant") == 4


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("hfusion.flip %t flip_axis = 0 : !t -> !t", "hfusion.flip %t : !t flip_axis = 0 -> !t"),
        (
            "hfusion.deinterleave %t channel_index = 1 : !t -> tensor<2xi32>",
            "hfusion.deinterleave %t channel<1> : !t -> tensor<2xi32>",
        ),
        (
            "hfusion.gather ins(%t, %t, %t : !t, !t, !t) axis = 0 -> !t",
            "hfusion.gather ins(%t, %t : !t, !t) outs(%t : !t) axis = 0 -> !t",
        ),
        (
            "bufferization.to_buffer %t read_only : !t to !m",
            "bufferization.to_memref %t read_only : !m",
        ),
        (
            "bufferization.to_tensor %m restrict : !m to !t",
            "bufferization.to_tensor %m restrict : !m",
        ),
    ],
)
def test_other_spellings_print_as_the_vendors(written, printed):
    def spelt(line):
        return line.replace("!t", "tensor<4xi32>").replace("!m", "memref<4xi32>")

    assert spelt(printed) in again(spelt(f"func.func @f(%t: !t, %m: !m) {{ {written}\n return }}"))


def test_both_static_channels_print_as_two_ops():
    printed = again("""func.func @f(%t: tensor<4xi8>) {
      %even, %odd = hfusion.deinterleave %t channel<all> : tensor<4xi8> -> tensor<2xi8>, tensor<2xi8>
      return
    }""")
    assert "%even = hfusion.deinterleave %t channel<0>" in printed
    assert "%odd = hfusion.deinterleave %t channel<1>" in printed
