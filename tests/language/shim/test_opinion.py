"""What `hfusion python --vendor` finds."""

import subprocess

import numpy as np
import pytest

from hfusion_xdsl.cli.main import main
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.language.runtime.launch import recording
from hfusion_xdsl.language.shim.opinion import findings
from hfusion_xdsl.language.shim.session import Session
from hfusion_xdsl.vendor import tools
from support.vendor import needs_adapter, needs_vendor

pytestmark = [needs_vendor, needs_adapter]


@jit
def double(a, b, n, BLOCK: tl.constexpr = 32):
    i = tl.arange(0, BLOCK)
    tl.store(b + i, tl.load(a + i, i < n) * 2, i < n)


@jit
def ping_pong(a, b, n):
    i = tl.arange(0, 32)
    for _ in range(n):
        tl.store(b + i, tl.load(a + i) + 1)
        a, b = b, a


@jit
def pick(a, b, n):
    i = tl.arange(0, 32)
    tl.store(b + i, tl.load(tl.where(n > 0, a, b) + i))


@jit
def overrun(a, b, n):
    i = tl.arange(0, 64)
    tl.store(b + i, tl.load(a + i), i < n)


def launched(kernel, **options):
    return kernel[(1,)](np.arange(32, dtype="i4"), np.zeros(32, "i4"), 3, **options)


def test_a_session_asks_once_for_each_compiled_kernel(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "a5")
    session = Session()
    session.asks_vendor = True
    with recording() as launches:
        launched(double), launched(double)
    for launch in launches:
        session(launch)
    _, *lines, cycles = map(str.strip, str(session).splitlines())
    assert lines == [
        "the vendor's tools, for (*i32, BLOCK=32):",
        "they build it",
        "their dump gives the true result",
        "their A5 code gives the true result",
    ]
    assert cycles.endswith(f"modelled cycles, and ours {launches[0].cycles:,.0f}")


@pytest.mark.filterwarnings("ignore:UB overflow", "ignore:read out of bounds")
@pytest.mark.parametrize(
    ("kernel", "options", "finding"),
    [
        (ping_pong, {}, "their dump gives a wrong result: a[0] is 0, expected 2"),
        (overrun, {}, "their A5 code gives the true result"),
        (pick, {}, "they cannot build it: triton-adapter-opt crashes"),
        (double, {"BLOCK": 65536}, "ub overflow, requires 2097152 bits"),
    ],
)
def test_findings(monkeypatch, kernel, options, finding):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    assert finding in "\n".join(findings(launched(kernel, **options)))


def test_a_hang_is_a_finding(monkeypatch):
    def hang(command, timeout, **_):
        raise subprocess.TimeoutExpired(command, timeout)

    launch = launched(double)
    monkeypatch.setattr(subprocess, "run", hang)
    (finding,) = findings(launch)
    assert finding.startswith("they cannot build it: Triton's optimizer hangs")


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setattr(tools, "is_installed", lambda package: False)
    assert main(["python", "--vendor", "-c", "print('ran')"]) == 1
    said = capsys.readouterr()
    assert "pip install 'hfusion-xdsl[vendor]'" in said.err and not said.out
