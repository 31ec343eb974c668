"""Prints run at each level, once for a run and in program order."""

import io

import numpy as np
import pytest
from xdsl.pattern_rewriter import RewritePattern

import hfusion_xdsl as hx
from hfusion_xdsl.cli.main import main

X = np.float32([[1, 2.5], [-3, 4]])
PROGRAM = r"""
!t = tensor<2x2xf32>
func.func @f(%x: !t, %m: memref<40xi32>) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = arith.constant 7 : i32
  %flipped = hfusion.flip %x : !t flip_axis = 1 -> !t
  hfusion.print "flipped: " {hex = false} %flipped : !t
  %head = memref.subview %m[0] [2] [1] : memref<40xi32> to memref<2xi32, strided<[1]>>
  hfusion.print "before: " {hex = true} %head : memref<2xi32, strided<[1]>>
  linalg.fill ins(%n : i32) outs(%m : memref<40xi32>)
  scf.for %i = %c0 to %c2 step %c1 {
    %v = memref.load %m[%i] : memref<40xi32>
    %e = tensor.extract %flipped[%i, %c0] : !t
    printf.print_format "{{{}}}: {} {}\n", %i : index, %v : i32, %e : f32
  }
  %less = arith.cmpf olt, %x, %flipped : !t
  printf.print_format "{}\n", %less : tensor<2x2xi1>
  %sum = arith.addf %x, %flipped : !t
  return %sum : !t
}"""
PRINTED = """\
flipped: [[2.5, 1.0], [4.0, -3.0]]
before: [0xffffffff, 0xffffffff]
{0}: 7 2.5
{1}: 7 4.0
[[1, 0], [1, 0]]
"""
INPUTS = [X, np.full(40, -1, np.int32)]


@pytest.mark.parametrize(("level", "cores"), [("tensor", 1), ("loops", 1), ("a5", 1), ("a5", 4)])
def test_each_level_prints_the_same_once(level, cores, capsys):
    report = hx.run(PROGRAM, INPUTS, level, cores=cores)
    assert report.matches
    assert capsys.readouterr().out == "".join(report.printed) == PRINTED


@pytest.mark.parametrize("pipeline", ["hfusion-to-loops", "hfusion-to-loops,loops-to-a5"])
def test_lowered_text_keeps_its_prints(pipeline, capsys):
    hx.run(hx.to_mlir(hx.apply(PROGRAM, pipeline)), INPUTS)
    out, err = capsys.readouterr()
    assert out == PRINTED
    assert err.count("remark: this print is kept for the simulator") == 2 * ("a5" in pipeline)


def test_a_loop_that_prints_is_neither_batched_nor_vectorized(capsys):
    text = r"""func.func @f(%a: memref<100xi32>, %b: memref<100xi32>) {
      affine.for %i = 0 to 100 {
        %v = affine.load %a[%i] : memref<100xi32>
        affine.store %v, %b[%i] : memref<100xi32>
        hfusion.print "" {hex = false} %v : i32
      }
      return
    }"""
    report = hx.run(text, [np.arange(100, dtype=np.int32)] * 2, cores=2)
    assert (
        report.printed == capsys.readouterr().out.splitlines(True) == [f"{n}\n" for n in range(100)]
    )


REGION = r"""func.func @f(%x: tensor<2x2xf32>, %init: tensor<2xf32>) {{
  %zero = arith.constant 0.0 : f32
  %unused = {op} {{
  {label}
    %positive = arith.cmpf ogt, %v, %zero : f32
    scf.if %positive {{
      printf.print_format "{{}} ", %v : f32
    }}
    linalg.yield %v : f32
  }} {result}
  return
}}"""
GENERIC = """linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]} ins(%x : tensor<2x2xf32>) outs(%init : tensor<2xf32>)"""


REDUCE = "linalg.reduce ins(%x : tensor<2x2xf32>) outs(%init : tensor<2xf32>) dimensions = [1] (%v: f32, %t: f32)"


@pytest.mark.parametrize(
    ("op", "label", "result"),
    [(GENERIC, "^bb0(%v: f32, %t: f32):", "-> tensor<2xf32>"), (REDUCE, "", "")],
)
def test_a_region_prints_in_the_order_of_its_loops(op, label, result, capsys):
    code = hx.compile(REGION.format(op=op, label=label, result=result))
    report = hx.run(code, [abs(X) * np.float32([[1, 1], [1, -1]]), X[0]])
    assert capsys.readouterr().out == "".join(report.printed) == "1.0 2.5 3.0 "


def test_a_print_that_cannot_be_lowered_runs_and_is_then_refused(capsys):
    op = "linalg.map ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) (%v: f32)"
    with pytest.raises(hx.CompileError, match=r":3:3: error: cannot lower .*: its body holds"):
        hx.run(REGION.format(op=op, label="", result=""), [X, X[0]])
    assert capsys.readouterr().out == "1.0 2.5 4.0 "


def test_prints_before_a_fault_are_seen(capsys):
    text = """func.func @f(%m: memref<1xf16>, %i: index) -> f16 {
      %new = memref.alloc() : memref<2xf16>
      hfusion.print "new: " {hex = false} %new : memref<2xf16>
      %v = memref.load %m[%i] : memref<1xf16>
      return %v : f16
    }"""
    with pytest.raises(hx.CompileError, match="out of bounds"):
        hx.run(text, [np.float16([0]), 1])
    assert capsys.readouterr().out == "new: [?, ?]\n"


@pytest.mark.parametrize("format", ["{} {", "{} {0.__class__}", "{} {:>9}", "{{}}"])
def test_a_format_takes_only_plain_fields(format):
    text = f'func.func @f(%n: i32) {{\nprintf.print_format "{format}", %n : i32\nreturn\n}}'
    with pytest.raises(hx.CompileError, match=":2:1: error: the format needs one"):
        hx.run(text)


def test_a_rewrite_that_drops_a_print_is_caught(capsys):
    class Drop(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if op.name == "hfusion.print":
                rewriter.erase(op)

    report = hx.check_rewrite(PROGRAM, Drop())
    assert str(report.mismatch) == "the number of prints is 3, expected 5"
    assert not capsys.readouterr().out


def test_the_command_prints_before_its_verdict(tmp_path, capfdbinary):
    (path := tmp_path / "f.mlir").write_text(PROGRAM)
    np.savez(arrays := tmp_path / "in.npz", arg0=INPUTS[0], arg1=INPUTS[1])
    command = ["run", str(path), "--inputs", str(arrays)]
    assert main([*command, "--report", str(tmp_path / "report.html")]) == 0
    assert capfdbinary.readouterr().out.decode().startswith(f"{PRINTED}@f at level a5: matches")
    assert main([*command, "--outputs", "-"]) == 0
    out, err = capfdbinary.readouterr()
    assert PRINTED in err.decode() and out.startswith(b"PK")
    assert (np.load(io.BytesIO(out))["arg1"] == 7).all()
