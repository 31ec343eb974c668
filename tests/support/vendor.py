"""The vendor's tools as an oracle, from the optional `vendor` extra."""

import os
import re

import pytest

from hfusion_xdsl.vendor import tools
from hfusion_xdsl.vendor.tools import opt

_ROUTINES = re.compile(r"^(load_gm_to_ubuf|store_ubuf_to_gm|sync_block)_|print|assert|debug")
"""DMA, the lock and debugging. All else must be instructions."""


def _needs(*packages):
    """In CI such a test runs anyway, and so fails if a package is missing."""
    return pytest.mark.skipif(
        not all(map(tools.is_installed, packages)) and os.environ.get("CI") != "true",
        reason="needs the vendor's tools: pip install '.[vendor]'",
    )


needs_vendor = _needs(tools.COMPILER)
needs_adapter = _needs(tools.TRITON)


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
        flags.insert(0, f"--hacc-append-device-spec=target={tools.CHIP}")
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
    return tools.compile(text, *flags).stderr


def compile_to_ave(text):
    """The vendor's own `ave` code for a kernel in Triton's form, or None if it gets to none."""
    return tools.a5_code_in(compiler_log(text, tools.PRINT_A5_CODE))


def adapter_opt(text, *flags):
    done = tools.adapter_opt(text, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout
