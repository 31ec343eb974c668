"""The vendor's compiler as an oracle, from the optional `ascendnpu-ir` package."""

import os
import re
import stat
import subprocess
import tempfile
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import pytest

TARGET = "Ascend950PR_9589"
_PACKAGE = find_spec("ascendnpuir")
_ROUTINES = re.compile(r"^(load_gm_to_ubuf|store_ubuf_to_gm|sync_block)_|print|assert|debug")
"""DMA, the lock and debugging. All else must be instructions."""

# In CI such a test runs anyway, and so fails if the package is missing.
needs_vendor = pytest.mark.skipif(
    _PACKAGE is None and os.environ.get("CI") != "true",
    reason="needs the vendor's tools: pip install '.[vendor]'",
)


@cache
def _program(name):
    assert _PACKAGE is not None, "the vendor's tools are missing: pip install '.[vendor]'"
    path = Path(_PACKAGE.origin).with_name("bin") / name
    if not os.access(path, os.X_OK):  # The wheel does not mark its programs as executable.
        path.chmod(path.stat().st_mode | stat.S_IXUSR)
    return path


def _run(name, *arguments, **options):
    command = [_program(name), *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


def opt(text, *flags):
    """Run `bishengir-opt-a5` on a module. Returns the `CompletedProcess`."""
    return _run("bishengir-opt-a5", *flags, input=text)


def normal_form(text, *flags):
    """What the vendor takes a module to be: two texts mean the same if this is the same."""
    done = opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope", *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def lowering_fault(text):
    """None if the vendor lowers an `a5` module wholly to intrinsics and DMA; otherwise why not."""
    flags = [
        f"--convert-{step}" for step in ("hivm-to-std", "hivmave-to-std", "hivmave-to-ave-intrin")
    ]
    if "dlti.target_system_spec" not in text:
        flags.insert(0, f"--hacc-append-device-spec=target={TARGET}")
    done = opt(text, *flags, "--canonicalize")
    if done.returncode != 0 or done.stderr:
        return f"the vendor's tool exits with {done.returncode}: {done.stderr[:1000]}"
    words = set(re.findall(r"[\w.]+", done.stdout))
    if left := sorted(w for w in words if w.startswith("ave.hir.") or "unsupported" in w):
        return f"not lowered: {', '.join(left)}"
    defined = set(re.findall(r"func\.func[a-z ]*@([\w.$]+)", text))
    called = set(re.findall(r"call @([\w.$]+)", done.stdout))
    if foreign := sorted(name for name in called - defined if not _ROUTINES.search(name)):
        return f"calls the vendor's library: {', '.join(foreign)}"
    return None


def compiler_log(text, *flags):
    """What `bishengir-compile-a5` says as it compiles a kernel in Triton's form."""
    stages = [f"--enable-{stage}-compile=true" for stage in ("hfusion", "hivm", "triton-kernel")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.mlir").write_text(text, encoding="utf-8")
        return _run(
            "bishengir-compile-a5",
            *("kernel.mlir", "-o", "kernel.o", f"--target={TARGET}", *stages),
            *("--mlir-disable-threading", *flags),
            cwd=folder,
        ).stderr


def compile_to_ave(text):
    """The vendor's own `ave` code for a kernel in Triton's form, or None if it gets to none."""
    log = compiler_log(text, "--mlir-print-ir-before=convert-hivm-to-std")
    dump = re.search(r"^// -----// IR Dump[^\n]*\n(.*?^}\n)", log, re.MULTILINE | re.DOTALL)
    return dump and dump[1]


try:
    _TRITON = metadata.distribution("triton-ascend")
except metadata.PackageNotFoundError:
    _TRITON = None

needs_adapter = pytest.mark.skipif(
    _TRITON is None and os.environ.get("CI") != "true",
    reason="needs the vendor's tools: pip install '.[vendor]'",
)


def adapter_opt(text, *flags):
    assert _TRITON is not None, "the vendor's tools are missing: pip install '.[vendor]'"
    program = _TRITON.locate_file("triton/backends/ascend/triton-adapter-opt")
    done = subprocess.run([program, *flags], input=text, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout
