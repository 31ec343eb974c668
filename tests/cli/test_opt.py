"""`hfusion-opt` and the plug-in for `xdsl-opt`, on files as people have them."""

import io
import os
import subprocess
import sys

import pytest
from xdsl.xdsl_opt_main import xDSLOptMain

from hfusion_xdsl import driver, text
from hfusion_xdsl.cli.main import opt_main

CLEAN = """\
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = hfusion.flip %x : tensor<4xf32> flip_axis = 0 -> tensor<4xf32>
  return %y : tensor<4xf32>
}
"""
BROKEN = CLEAN.replace("flip_axis = 0", "flip_axis = 1")
PRINTED = text.to_mlir(text.parse(CLEAN))
BANNER = "// -----// IR Dump After Canonicalizer (canonicalize) //----- //\n"

VARIANTS = {
    "crlf.mlir": CLEAN.replace("\n", "\r\n").encode(),
    "cr.mlir": f"// comment\n{CLEAN}".replace("\n", "\r").encode(),
    "bom.mlir": CLEAN.encode("utf-8-sig"),
    "utf16.mlir": CLEAN.encode("utf-16"),
    "内核 é.mlir": f"// 翻转\n{CLEAN}".encode(),
    "latin1.mlir": f"// café\n{CLEAN}".encode("latin-1"),
    "kernel.ttadapter": CLEAN.encode(),
    "dump": (BANNER + CLEAN).encode(),
    "split.mlir": f"// header\n// -----\n{CLEAN}// -----\n".encode(),
}


@pytest.mark.parametrize("flags", [[], ["--split-input-file"]])
@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(tmp_path, capsys, name, flags):
    (tmp_path / name).write_bytes(VARIANTS[name])
    assert opt_main([str(tmp_path / name), *flags]) == 0
    assert capsys.readouterr().out == PRINTED


@pytest.mark.parametrize("arguments", [[], ["-"]])
def test_standard_input(monkeypatch, capsys, arguments):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(VARIANTS["bom.mlir"])))
    assert opt_main(arguments) == 0
    assert capsys.readouterr().out == PRINTED


def test_split_modules_keep_their_line_numbers(tmp_path, capsys):
    path = tmp_path / "dump.mlir"
    path.write_text(BANNER + CLEAN + BANNER + CLEAN)
    assert opt_main([str(path), "--split-input-file"]) == 0
    assert capsys.readouterr().out == f"{PRINTED}// -----\n{PRINTED}"
    assert opt_main([str(path)]) == 1
    assert "--split-input-file" in capsys.readouterr().err
    path.write_text(f"{CLEAN}// -----\n{BROKEN}")
    assert opt_main([str(path), "--split-input-file"]) == 1
    assert capsys.readouterr().err.startswith(f"{path}:7:3: error: 'hfusion.flip' op")


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (BROKEN.encode(), [], "flip_axis 1"),
        (CLEAN.encode(), ["-p", "no-such-pass"], "no-such-pass"),
        (b"ML\xefR\x01", [], "bytecode"),
        (b"\x1b[1m" + CLEAN.encode(), [], "colour codes"),
        (None, [], "cannot read"),
    ],
)
def test_an_error_leaves_the_output_file(tmp_path, capsys, content, flags, expected):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    output.write_text("before")
    if content:
        source.write_bytes(content)
    assert opt_main([str(source), "-o", str(output), *flags]) == 1
    assert expected in capsys.readouterr().err
    assert output.read_text() == "before"


def test_the_output_does_not_replace_the_input(tmp_path):
    path = tmp_path / "k.mlir"
    path.write_text(CLEAN)
    assert opt_main([str(path), "-o", str(path)]) == 1
    assert path.read_text() == CLEAN and list(tmp_path.iterdir()) == [path]


def test_ctrl_c_ends_quietly(monkeypatch, capsys):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(text, "read_source", interrupt)
    assert opt_main([]) == 130
    assert capsys.readouterr() == ("", "")


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from hfusion_xdsl.cli.main import opt_main; exit(opt_main())"]
    done = subprocess.run(command, input=CLEAN, text=True, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


def test_stock_xdsl_opt_takes_arith_on_tensors(tmp_path, capsys):
    path = tmp_path / "k.mlir"
    path.write_text("""func.func @f(%x: tensor<?xi8>) -> tensor<?xi1> {
      %less = arith.cmpi slt, %x, %x : tensor<?xi8>
      return %less : tensor<?xi1>
    }""")
    xDSLOptMain(args=[str(path), "-f", "bishengir", "-t", "bishengir"]).run()
    names = [op.name for op in text.parse(capsys.readouterr().out).walk()][2:]
    assert names == [
        "arith.constant",
        "tensor.dim",
        "tensor.empty",
        "upstream.map",
        "arith.cmpi",
        "linalg.yield",
        "func.return",
    ]


BOTH = "hfusion-to-loops,loops-to-a5"
INSIDE = {group.name: [step.name for step in group.passes()] for group in driver.passes_of(BOTH)}


def dumps_in(errors):
    """The name and the text of each dump."""
    parts = errors.split("// -----// IR Dump After ")[1:]
    return [tuple(part.split(" //----- //\n")) for part in parts]


def test_the_flags_reach_inside_the_pipelines(tmp_path, capsys):
    (path := tmp_path / "k.mlir").write_text(CLEAN)
    assert opt_main([str(path), "-p", BOTH, "--print-between-passes"]) == 0
    printed = capsys.readouterr()
    names, texts = zip(*dumps_in(printed.err))
    assert list(names) == [name for group, inside in INSIDE.items() for name in (*inside, group)]
    assert "memref.alloc" in texts[names.index("a5-tile")]
    assert texts[-1].strip() == printed.out.strip()
    assert opt_main([str(path), "-p", BOTH, "--time-passes"]) == 0
    timed = [line.partition(":")[0] for line in capsys.readouterr().err.splitlines()]
    assert timed == [name if name in INSIDE else f"  {name}" for name in names]


def test_under_stock_xdsl_opt_they_are_options_of_the_pipelines(tmp_path, capsys):
    (path := tmp_path / "k.mlir").write_text(CLEAN)
    pipeline = "hfusion-to-loops{time-passes=true},loops-to-a5{print-between-passes=true}"
    xDSLOptMain(args=[str(path), "-p", pipeline]).run()
    errors = capsys.readouterr().err
    timed = [line.partition(":")[0].strip() for line in errors.partition("//")[0].splitlines()]
    assert timed == INSIDE["hfusion-to-loops"]
    assert [name for name, _ in dumps_in(errors)] == INSIDE["loops-to-a5"]
