import numpy as np
import pytest

from hfusion_xdsl import CompileError
from hfusion_xdsl.language import KernelWarning, jit, tl
from hfusion_xdsl.language.runtime.autotune import Config, autotune, heuristics
from hfusion_xdsl.language.runtime.launch import recording

N = 512


@pytest.fixture(autouse=True)
def default_level(monkeypatch):
    monkeypatch.delenv("HFUSION_LEVEL", raising=False)


@jit
def bump(x, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK != 4, "too small")
    for start in range(tl.program_id(0) * BLOCK, n, tl.num_programs(0) * BLOCK):
        i = start + tl.arange(0, BLOCK)
        tl.store(x + i, tl.load(x + i) + 1)


def configs(*sizes, **options):
    return [Config({"BLOCK": size}, **options) for size in sizes]


def test_the_fewest_cycles_win_and_the_arrays_see_one_launch(capsys):
    tuned, x = autotune(configs(4, N, 2 * N, 128, 256), key=["n"])(bump), np.zeros(N, np.int32)
    fault = "autotune passes over {'BLOCK': 1024}: read out of bounds"
    with recording() as launches, pytest.warns(KernelWarning, match=fault):
        tuned[(4,)](x, N)
    assert tuned.best_config.kwargs == {"BLOCK": 128} and (x == 1).all()
    assert [each.cycles for each in launches] == [min(tuned.configs_timings.values())]
    assert [each.severity for each in launches[0].report.remarks] == ["remark", "warning"]
    said = capsys.readouterr().err
    assert "remark: autotune passes over {'BLOCK': 4}" in said


@pytest.mark.filterwarnings("ignore:autotune passes over")
def test_without_cycles_the_first_that_runs_is_kept_for_each_key(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")
    tuned, x = autotune(configs(4, N, 32), key=["n"])(bump), np.zeros(N, np.int32)
    for array, n, block in [(x, N, N), (x[:64].copy(), 64, 32), (x, N, N)]:
        tuned[(1,)](array, n)
        assert tuned.best_config.kwargs["BLOCK"] == block
    assert (x == 2).all() and len(tuned.cache) == 2


def test_hooks_and_reset_to_zero():
    def add_ten(named):
        named["x"] += 10

    calls, x = [], np.full(N, 5, np.int32)
    tuned = autotune(
        configs(64, N, pre_hook=add_ten),
        key={"x": "n"},
        reset_to_zero=["x"],
        post_hook=lambda named, exception: calls.append(int(named["x"][0])),
        hints={},
    )(bump)
    tuned[(1,)](x, N)
    assert calls == [11, 11] and (x == 11).all()
    tuned[(1,)](x, N)
    assert (x == 22).all()


def test_pruning():
    by = {
        "early_config_prune": lambda configs, named, **_: configs[1:],
        "perf_model": lambda BLOCK, **_: BLOCK,
        "top_k": 1,
    }
    tuned = autotune(configs(32, N, 64), key=[], prune_configs_by=by)(bump)
    tuned[(1,)](np.zeros(N, np.int32), N)
    assert tuned.best_config == configs(64)[0]


def test_heuristics_see_the_config():
    @autotune(configs(8, 16), key=[])
    @heuristics({"HALF": lambda named: named["BLOCK"] // 2})
    @jit
    def put(out, BLOCK: tl.constexpr, HALF: tl.constexpr):
        tl.store(out + tl.arange(0, BLOCK), HALF)

    put[lambda meta: (meta["HALF"] > 0,)](out := np.zeros(16, np.int32))
    assert out[0] == put.best_config.kwargs["BLOCK"] // 2


@pytest.mark.parametrize(
    ("candidates", "keywords", "message"),
    [
        (configs(4, 2 * N), {}, "too small"),
        (configs(32, 64), {"BLOCK": 8}, "'BLOCK' is given both"),
        ([*configs(32), Config({"BLOCK": 64, "multibufer": True})], {}, "'multibuffer'"),
        ([], {}, "configs are not generated"),
    ],
)
def test_refusals(candidates, keywords, message):
    x = np.zeros(N, np.int32)
    with pytest.raises(CompileError, match=message):
        autotune(candidates, key=["n"])(bump)[(1,)](x, N, **keywords)
    assert not x.any()
