"""`kernel[grid](...)`: arguments, memory, options and the cache."""

import sys
from collections import namedtuple
from dataclasses import replace
from types import ModuleType, SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

from hfusion_xdsl import A5, CompileError
from hfusion_xdsl.checking import runner
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.language.runtime.arrays import MockTensor, TensorDescriptor, reinterpret

FACTOR = 2
SETTINGS = ModuleType("settings")
SETTINGS.offset = 0


@pytest.fixture(autouse=True)
def level(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    return lambda name: monkeypatch.setenv("HFUSION_LEVEL", name)


@jit
def copy(x, out, n, step=1, BLOCK: tl.constexpr = 8):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i * step, mask=i < n), mask=i < n)


def numbers(n=20, dtype=np.int32):
    return np.arange(1, n + 1).astype(dtype)


def seen_by(value, **options):
    """What a kernel sees of an argument."""
    seen = []

    @jit(**options)
    def look(x):
        seen.append(str(x.dtype) if isinstance(x, tl.tensor) else x)

    look[(1,)](value)
    return seen[0]


@pytest.mark.parametrize("name", ["tensor", "loops", "a5"])
def test_a_launch_writes_in_place_at_the_level_of_the_moment(level, name):
    level(name)
    x, out = numbers(), np.zeros(24, np.int32)
    launch = copy[(3,)](x, out, 20)
    assert out.tolist() == [*x, 0, 0, 0, 0]
    assert (launch.report.level, launch.report.compared) == (name, name != "tensor")
    assert (launch.cycles is not None) == (name == "a5")
    assert not launch.report.inputs["arg1"].any()


@pytest.mark.parametrize(
    "grid", [[3], (np.int64(3), 1, 1), lambda meta: (-(-meta["n"] // meta["BLOCK"]),)]
)
def test_forms_of_grid(grid):
    copy[grid](x := numbers(), out := np.zeros(20, np.int32), n=20)
    assert (out == x).all()


def test_an_empty_grid_launches_nothing():
    launch = copy[(3, 0)](numbers(), out := np.zeros(20, np.int32), 20)
    assert not out.any() and launch.report.outputs == {}
    copy[(1,)](np.zeros(0, np.int32), np.zeros(0, np.int32), 0)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint64, np.float16, ml_dtypes.bfloat16])
def test_element_types(dtype):
    x = (np.arange(8) % 3).astype(dtype)
    copy[(1,)](x, out := np.ones(8, dtype), 8)
    assert out.tobytes() == x.tobytes()


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[5:],
        lambda a: a[::-2],
        lambda a: a.reshape(10, 4).T[1],
        lambda a: np.asfortranarray(a.reshape(10, 4))[:, 2],
        lambda a: np.broadcast_to(a[7], 10),
        lambda a: np.lib.stride_tricks.as_strided(a[3:], (10,), (12,)),
        lambda a: np.frombuffer(a.tobytes(), a.dtype, offset=8),
    ],
)
def test_a_view_is_a_pointer_to_its_first_element(view):
    x, out = view(numbers(40)), np.zeros(30, np.int32)
    copy[(2,)](x, out[10:], 10, x.strides[0] // 4)
    assert out.tolist() == [0] * 10 + x[:10].tolist() + [0] * 10


@pytest.mark.parametrize("name", ["tensor", "a5"])
def test_overlapping_arguments_are_one_allocation(level, name):
    @jit
    def chain(a, b, c):
        i = tl.arange(0, 8)
        tl.store(b + i, tl.load(a + i) * 2)
        tl.store(c + i, tl.load(a + i) + 1)

    level(name)
    x, want = numbers(), numbers()
    launch = chain[(1,)](x, x[4:], x[12:])
    want[4:12] = want[:8] * 2
    want[12:] = want[:8] + 1
    assert (x == want).all() and len(launch.report.outputs) == 1


def test_overlapping_arguments_of_two_types():
    x = np.zeros(13, np.uint8)
    x[:2] = 7, 9
    copy[(1,)](x, x[4:12].view(np.int32), 2)
    assert x[4:12].view(np.int32).tolist() == [7, 9]
    with pytest.raises(CompileError, match="not aligned"):
        copy[(1,)](x[:4].view(np.int32), x[5:9].view(np.int32), 1)


def test_reinterpret():
    bits = np.zeros(8, np.uint16)
    copy[(1,)](numbers(8, np.float32), reinterpret(bits, tl.bfloat16), 8)
    assert bits.view(ml_dtypes.bfloat16).tolist() == [*range(1, 9)]


def test_a_descriptor_from_the_host():
    @jit
    def corner(source, out):
        out.store([0, 0], source.load([2, 2]))

    x, out = numbers().reshape(4, 5), np.ones((4, 4), np.int32)
    corner[(1,)](*(TensorDescriptor.from_tensor(each, [4, 4]) for each in (x, out)))
    assert (out == np.pad(x[2:, 2:], [(0, 2), (0, 1)])).all()


def test_writing_a_read_only_array_changes_no_array():
    @jit
    def both(a, b):
        tl.store(a, 5)
        tl.store(b, 5)

    a, b = numbers(), numbers()
    b.flags.writeable = False
    with pytest.raises(CompileError, match="writes to 'b', a read-only array"):
        both[(1,)](a, b)
    assert a[0] == b[0] == 1


def test_a_fault_names_the_argument_and_the_line_and_changes_nothing():
    out = np.zeros(24, np.int32)
    line = copy.fn.__code__.co_firstlineno + 3
    with pytest.raises(
        CompileError, match=rf"test_launch.py:{line}:.*out of bounds.* of x\b"
    ) as caught:
        copy[(3,)](numbers(), out, 24)
    assert not out.any() and len(caught.traceback) == 2


def test_a_fault_in_a_view_says_where_the_view_starts():
    x = numbers(30)
    with pytest.raises(CompileError, match="'out' points to element 25 of the allocation of 'x'"):
        copy[(1,)](x, x[25:], 8)


def test_a_mismatch_is_an_error_and_changes_nothing(level, monkeypatch):
    def other(x, out, n, step=1, BLOCK: tl.constexpr = 8):
        tl.store(out, 99)

    level("loops")
    other.__name__, out = "copy", np.zeros(8, np.int32)
    wrong = jit(other).warmup(numbers(), out, 8).executable.at("loops")
    right = runner.Executable.at
    monkeypatch.setattr(
        runner.Executable, "at", lambda self, at: [right(self, at), wrong][at == "loops"]
    )
    with pytest.raises(CompileError, match=r"differs from the reference: out\[0\] is 99"):
        copy[(1,)](numbers(), out, 8)
    assert not out.any()


@pytest.mark.parametrize(
    ("value", "seen"),
    [
        *((None, None), (1, 1), (np.int64(1), 1), (tl.constexpr(5), 5), (True, "int1")),
        *((0, "int32"), (-(2**31), "int32"), (2**31, "int64"), (2**63, "uint64")),
        *((1.0, "fp32"), (1e300, "fp32"), (np.float16(2), "fp32"), (np.int8(2), "int32")),
        (np.zeros((), np.int8), "pointer<int8>"),
    ],
)
def test_an_argument_has_tritons_type(value, seen):
    assert seen_by(value) == seen


def test_one_is_not_a_constant_if_that_is_asked_for():
    assert seen_by(1, do_not_specialize=["x"]) == seen_by(1, do_not_specialize=[0]) == "int32"


def test_annotations_give_types():
    seen = []

    @jit
    def look(a: tl.int64, b: "u8", c: float, d: "tl.float16", e: np.ndarray, f: "tl.constexpr"):  # noqa: F821
        seen.extend(str(each.dtype) for each in (a, b, c, d, e))
        seen.append(f)

    look[(1,)](1, 200, 3, 0.5, numbers(), np.int64(4))
    assert seen == ["int64", "uint8", "fp32", "fp16", "pointer<int32>", 4]
    with pytest.raises(CompileError, match="'b' is 300, which uint8 does not hold"):
        look[(1,)](1, 300, 3, 0.5, numbers(), 4)


def test_tuples_and_functions():
    @jit
    def twice(x):
        return 2 * x

    @jit
    def gather(pair, out, function):
        tl.store(out, function(tl.load(pair.arrays[0]) + tl.load(pair.arrays[1]) + pair.more))

    x, out = numbers(), np.zeros(1, np.int32)
    gather[(1,)](namedtuple("Pair", "arrays more")((x, x[9:]), 100), out, twice)
    assert out[0] == 222


@pytest.mark.parametrize(
    ("launch", "message"),
    [
        (lambda x: copy[(1,)](x, x, 8, num_warp=4), "did you mean 'num_warps'"),
        (lambda x: copy[(1,)](x, x), "missing a required argument: 'n'"),
        (lambda x: copy[(1,)](x, [1], 8), "'out' is a list"),
        (lambda x: copy[(1,)](x.astype(complex), x, 8), "'x' holds complex128"),
        (lambda x: copy[(1,)](x.astype(">i4"), x, 8), "'x' holds >i4"),
        (lambda x: copy[(1,)](x, x, 2**64), "uint64 does not hold"),
        (lambda x: copy[(1,)](x, x, 8, target="a5"), "takes a Target"),
        (lambda x: copy[(1,)](MockTensor(tl.int32), x, 8), "out of bounds"),
        *(
            (lambda x, grid=grid: copy[grid](x, x, 8), "a grid is a tuple")
            for grid in (3, (), (1, 1, 1, 1), (-1,), (2.0,))
        ),
    ],
)
def test_bad_launches(launch, message):
    with pytest.raises(CompileError, match=rf"test_launch.py:\d+:\d+: error: .*{message}"):
        launch(numbers())


def test_an_unknown_level(level):
    level("A6")
    with pytest.raises(CompileError, match="HFUSION_LEVEL is one of"):
        copy[(1,)](numbers(), numbers(), 8)


def test_options_and_a_target(level):
    level("a5")
    x, slow = numbers(), replace(A5, dma_min_cycles=5000)
    usual = copy[(1,)](x, x.copy(), 8, num_warps=8, multibuffer=True)
    other = copy[(1,)](x, x.copy(), 8, target=slow)
    assert other.report.target == slow and other.cycles > 5000 > usual.cycles


def test_a_remark_is_shown_once_and_is_in_each_report(level, capsys):
    @jit
    def running(x, n):
        for i in range(n):
            tl.store(x + i + 1, tl.load(x + i) * 2)

    level("a5")
    reports = [running[(1,)](numbers(), 5).report for _ in range(2)]
    assert len(reports[0].remarks) == len(reports[1].remarks) > 0
    assert capsys.readouterr().err.count("remark:") == len(set(map(str, reports[0].remarks)))


def test_warmup_compiles_and_what_it_gives_can_be_launched():
    out = np.zeros(20, np.int32)
    compiled = copy.warmup(MockTensor(tl.int32), out, 20, BLOCK=32, grid=(1,))
    assert compiled.report is None and not out.any()
    assert compiled[(1, 1, 1)](numbers(), out, 20, 1).executable is compiled.executable
    assert (out == numbers()).all()
    assert list(compiled.asm) == ["ttir", "loops", "a5"]
    assert "tt.load" in compiled.asm["ttir"] and "hivm.hir.load" in compiled.asm["a5"]


def test_what_libraries_read():
    assert copy.arg_names == ["x", "out", "n", "step", "BLOCK"] and copy.constexprs == [4]
    assert [(p.num, p.default) for p in copy.params if p.has_default] == [(3, 1), (4, 8)]
    assert copy.cache_key == jit(copy.fn).cache_key != jit(numbers).cache_key


def test_a_kernel_is_traced_once_for_each_specialization(capsys):
    @jit
    def fill(out, n, VALUE: tl.constexpr):
        tl.static_print("traced")
        tl.store(out + n, VALUE)

    out = np.ones(8, np.float32)
    for n, value in [(2, 0.0), (3, 0.0), (4, -0.0), (5, 0), (6, 0.0)]:
        fill[(1,)](out, n, value)
    assert capsys.readouterr().out.count("traced") == 3
    assert np.signbit(out).nonzero()[0].tolist() == [4]


@jit
def scaled(x):
    return x * FACTOR + SETTINGS.offset


def test_a_changed_global_gives_new_code(monkeypatch):
    table, more = [0], 0

    @jit
    def put(out):
        tl.store(out, scaled(10) + table[0] + more)

    def result():
        put[(1,)](out := np.zeros(1, np.int32))
        return out[0]

    assert result() == 20
    monkeypatch.setattr(sys.modules[__name__], "FACTOR", 3)
    assert result() == 30
    monkeypatch.setattr(SETTINGS, "offset", 1)
    assert result() == 31
    table[0], more = 100, 1000
    assert result() == result() == 1131 and len(put.launcher.cache) == 4


def test_an_object_that_may_have_changed_is_traced_again_but_compiled_once():
    @jit
    def put(out, CONFIG: tl.constexpr):
        tl.store(out, CONFIG.value)

    config, out = SimpleNamespace(), np.zeros(1, np.int32)
    for config.value in (4, 5, 4):
        put[(1,)](out, config)
        assert out[0] == config.value
    assert len(put.launcher.cache) == 2


def test_a_sample_of_the_grid_runs_at_a5_and_all_of_it_in_the_reference(level, monkeypatch):
    level("a5")
    x, out = numbers(1029), np.zeros(1029, np.int32)
    whole = copy[(129,)](x, out.copy(), x.size)
    monkeypatch.setenv("HFUSION_SAMPLE", "3")
    launch = copy[(129,)](x, out, x.size)
    assert np.array_equal(out, x)
    assert "on a sample of 3 of 129 programs: matches" in launch.report.headline()
    assert launch.report.statistics.bytes_stored == 4 * (8 + 8 + 5)
    assert launch.cycles == pytest.approx(whole.cycles, rel=0.05)
    assert copy[(3,)](x, out, 24).report.sample is None
    monkeypatch.setenv("HFUSION_SAMPLE", "0")
    with pytest.raises(CompileError, match="HFUSION_SAMPLE is a number of programs"):
        copy[(3,)](x, out, 24)


@pytest.mark.filterwarnings("ignore:race")
def test_programs_that_need_the_others_are_not_sampled(level, monkeypatch):
    @jit
    def relay(places):
        here = places + tl.program_id(0)
        tl.store(here + 1, tl.load(places + tl.load(here)) + tl.program_id(0) + 1)

    level("loops")
    monkeypatch.setenv("HFUSION_SAMPLE", "2")
    places = np.array([0, 99, 99, 99, 0, 0], np.int32)
    assert relay[(3,)](places).report.sample is None
    assert places.tolist() == [0, 1, 3, 102, 0, 0]
