"""`hfusion compile` and `hfusion run`, with good files and bad ones."""

import io
import json
import os
import pickle
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

from hfusion_xdsl import driver
from hfusion_xdsl.checking import progress, runner
from hfusion_xdsl.cli import commands
from hfusion_xdsl.cli.main import main, opt_main

FLIP = """func.func @main(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %r = hfusion.flip %x : tensor<2x3xf32> flip_axis = 1 -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)
RUN = ["run", "k.mlir", "--level", "loops", "--inputs", "in.npz", "--outputs", "out.npz"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HFUSION_TRACEBACK", raising=False)
    Path("k.mlir").write_text(FLIP)
    np.savez("in.npz", arg0=X)


def refusal(capsys, *arguments):
    """The message of a command that must fail and leave every file as it was."""
    Path("out.npz").write_text("old")
    before = sorted(os.listdir())
    assert main(arguments) == 1
    assert Path("out.npz").read_text() == "old" and sorted(os.listdir()) == before
    return capsys.readouterr().err


def test_run_reports(capsys):
    assert main(["run", "k.mlir"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("@main at level a5: matches level tensor bit for bit")
    assert all(
        word in out for word in ("instructions", "DMA", "peak UB", "modelled cycles", "bound")
    )


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype(">f4")])
def test_any_order_of_elements_and_bytes(array):
    np.savez("in.npz", arg0=array)
    assert main(RUN) == 0
    np.testing.assert_array_equal(np.load("out.npz")["result0"], X[:, ::-1], strict=True)


def test_bf16_is_raw_bits():
    Path("k.mlir").write_text(FLIP.replace("f32", "bf16"))
    np.savez("in.npz", arg0=(raw := np.uint16([[0x7F81, 0x8000, 1], [2, 3, 4]])))
    assert main(RUN) == 0
    np.testing.assert_array_equal(np.load("out.npz")["result0"], raw[:, ::-1], strict=True)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X, "arr_0": X}, "'in.npz' is missing arg0: its keys are 'x', 'arr_0'; save"),
        ({}, "'in.npz' is missing arg0: it holds no arrays"),
        ({"arg0": X.T}, "arg0 (tensor<2x3xf32>) needs shape 2x3, but the array has 3x2"),
        ({"arg0": X.astype(float)}, "needs dtype float32, but the array has float64"),
        ({"arg0": np.array(["a"])}, "needs dtype float32, but the array has <U1"),
        ({"arg0": np.array([{}])}, "arg0 in 'in.npz' holds pickled objects"),
    ],
)
def test_wrong_arrays(arrays, message, capsys):
    np.savez("in.npz", **arrays)
    assert message in refusal(capsys, *RUN)


def test_damaged_and_missing_files(capsys):
    whole = Path("in.npz").read_bytes()
    Path("in.npz").write_bytes(whole.replace(X.tobytes(), X[::-1].tobytes()))
    assert "arg0 in 'in.npz' is damaged" in refusal(capsys, *RUN)
    Path("in.npz").write_bytes(whole[:100])
    assert "'in.npz' is damaged or is no .npz file" in refusal(capsys, *RUN)
    os.remove("in.npz")
    assert "cannot read 'in.npz'" in refusal(capsys, *RUN)
    assert "cannot write 'no/out'" in refusal(
        capsys, "compile", "k.mlir", "--to=loops", "-o", "no/out"
    )


@pytest.mark.parametrize("path", ["missing/out.npz", "."])
def test_a_bad_output_path_is_refused_before_the_run(path, capsys):
    message = refusal(capsys, "run", "k.mlir", "--report", "views.html", "--outputs", path)
    assert message.startswith(f"error: cannot write '{path}'")


def test_files_of_other_formats_are_named(capsys):
    np.save("x.npy", X)
    with zipfile.ZipFile("x.pt", "w") as archive:
        archive.writestr("x/data.pkl", pickle.dumps({}))
    Path("old.pt").write_bytes(pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2))
    for path, kind in [("x.npy", ".npy"), ("x.pt", "PyTorch"), ("old.pt", "PyTorch")]:
        message = refusal(capsys, "run", "k.mlir", "--inputs", path)
        assert f"'{path}' is a {kind} file" in message
        assert "numpy.savez('in.npz', arg0=...)" in message


@pytest.mark.parametrize("path", ["k.mlir", "folder/../k.mlir", "soft", "hard"])
def test_the_program_is_never_overwritten(path, capsys):
    os.mkdir("folder")
    os.symlink("k.mlir", "soft")
    os.link("k.mlir", "hard")
    message = f"cannot write '{path}': it is the program being read"
    for command, flag in [("compile", "-o"), ("run", "--outputs"), ("run", "--report")]:
        assert f"{flag} {message}" in refusal(capsys, command, "k.mlir", flag, path)
    assert opt_main(["k.mlir", "-o", path]) == 1 and message in capsys.readouterr().err
    assert Path("k.mlir").read_text() == Path(path).read_text() == FLIP


def test_nor_is_a_program_on_standard_input():
    code = "from hfusion_xdsl.cli.main import main; exit(main(['compile', '-', '-o', 'k.mlir']))"
    with open("k.mlir") as program:
        done = subprocess.run([sys.executable, "-c", code], stdin=program, capture_output=True)
    assert done.returncode == 1 and b"it is the program being read" in done.stderr
    assert Path("k.mlir").read_text() == FLIP


@pytest.mark.parametrize("paths", [("new", "./new"), ("new", "link"), ("-", "-")])
def test_two_outputs_are_two_files(paths, capsys):
    os.symlink("new", "link")
    message = refusal(capsys, "run", "k.mlir", "--outputs", paths[0], "--report", paths[1])
    assert f"--report cannot write '{paths[1]}': --outputs writes there too" in message


def test_arrays_on_standard_output_stand_alone(capsysbinary):
    assert main([*RUN[:-1], "-"]) == 0
    printed = capsysbinary.readouterr()
    assert printed.out.startswith(b"PK") and b"matches" in printed.err
    np.testing.assert_array_equal(np.load(io.BytesIO(printed.out))["result0"], X[:, ::-1])


def test_limits_have_flags(capsys):
    assert "--max-steps" in refusal(capsys, *RUN, "--max-steps", "5")
    assert "--max-memory" in refusal(capsys, *RUN, "--max-memory", "30")
    assert main([*RUN, "--max-steps", "1K", "--max-memory", "1K"]) == 0


def test_bad_input_is_located(capsys):
    Path("k.mlir").write_text(f"{FLIP}// -----\n{FLIP.replace('axis = 1', 'axis = 2')}")
    assert refusal(capsys, "compile", "k.mlir", "-o", "out.npz").startswith("k.mlir:7:3: error: ")


def test_each_module_of_a_split_file(capsys):
    Path("k.mlir").write_text(f"{FLIP}// -----\n{FLIP.replace('main', 'other')}")
    assert main(["compile", "k.mlir", "--to", "loops", "-o", "loops.mlir"]) == 0
    assert main(["run", "loops.mlir", "--level", "loops"]) == 0
    heads = [line for line in capsys.readouterr().out.splitlines() if line.startswith("@")]
    verdict = "at level loops: ran clean, but nothing was compared"
    assert heads == [f"@main {verdict}", f"@other {verdict}"]
    assert "choose from main, other with --function" in refusal(capsys, *RUN)
    assert main([*RUN, "--function", "other"]) == 0


def test_a_mismatch_exits_1(capsys, monkeypatch):
    wrong = driver.compile(FLIP.replace("axis = 1", "axis = 0"), "loops")
    monkeypatch.setattr(driver, "transform", lambda module, pipeline: wrong)
    assert "result0[0, 0] is 3.0, expected 2.0 (6 elements differ)" in refusal(capsys, *RUN)


@pytest.mark.parametrize("error", [KeyError("slot"), RecursionError(), MemoryError()])
def test_an_unexpected_exception_is_one_line(error, capsys, monkeypatch):
    def fail(options):
        raise error

    monkeypatch.setattr(commands, "run", fail)
    message = refusal(capsys, *RUN)
    assert message.startswith("error: ") and message.count("\n") == 1


def test_an_interrupt_in_mid_write_ends_quietly(capsys, monkeypatch):
    def interrupted(*paths):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    assert main(RUN) == 130
    assert not capsys.readouterr().err and sorted(os.listdir()) == ["in.npz", "k.mlir"]


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    code = "import sys; from hfusion_xdsl.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "compile", "k.mlir", "--to", "loops"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_long_run_shows_progress_on_a_terminal(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def slow_launch(*arguments, launch=runner.launch):
        while "running" not in terminal.getvalue():
            time.sleep(0.001)
        return launch(*arguments)

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.004)
    monkeypatch.setattr(runner, "launch", slow_launch)
    assert main(RUN) == 0
    assert "running tensor: " in terminal.getvalue() and terminal.getvalue().endswith("\r\x1b[K")


def test_a_trace_for_perfetto(capsys):
    assert main(["run", "k.mlir", "--trace", "t.json"]) == 0
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert len({event["tid"] for event in events if event["ph"] == "X"}) == 3  # In, vector, out.
    assert "needs the level a5" in refusal(capsys, *RUN, "--trace", "t.json")
