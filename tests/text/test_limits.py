"""Text past a limit is refused with the limit's value, and text just within it is read."""

import random

import pytest

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.text import limits
from support import mutation


def loops(depth):
    nest = "".join(f"scf.for %i{level} = %n to %n step %n {{\n" for level in range(depth))
    return f"module {{ func.func @f(%n: index) {{ {nest} {'}' * depth} return }} }}"


def attribute(value):
    return f"module attributes {{a = {value}}} {{}}"


def doubling(levels):
    aliases = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(levels))
    return f"#a0 = 1\n{aliases}{attribute(f'#a{levels}')}"


DEEP = 100_000
PAST_A_LIMIT = {
    "regions": (loops(2000), "limit of 64"),
    "blocks": (
        "func.func @f() {" + "".join(f"^b{n}: return " for n in range(501)) + "}",
        "limit of 500",
    ),
    "arrays": (attribute("[" * DEEP), "limit of 64"),
    "types": (attribute("tuple<" * DEEP), "limit of 64"),
    "constants": (attribute("dense<" + "[" * DEEP), "limit of 64"),
    "locations": ("module {} loc(" + '"n"(' * DEEP, "limit of 64"),
    "location cycle": ("module {} loc(#a)\n#a = loc(#b)\n#b = loc(#a)", "limit of 64"),
    "alias chain": (
        "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(99)),
        "limit of 64",
    ),
    "alias growth": (doubling(40), "limit of 64 MiB"),
    "affine nesting": (attribute("affine_map<(d) -> (" + "(" * DEEP), "nests too deeply"),
    "affine length": (attribute(f"affine_map<(d) -> ({'d + ' * 1000} d)>"), "limit of 200"),
    "rank": (attribute(f"tensor<{'1x' * 33}f32>"), "rank 33 is above the limit of 32"),
    "dim": (attribute(f"tensor<{2**63}xf32>"), "below 2\\^63"),
    "index": (attribute(f"{2**63} : index"), "64 signed bits"),
    "step": (f"affine.for %i = 0 to 4 step {2**63} {{}}", "below 2\\^63"),
    "width": (attribute("1 : i99999999999"), "1 to 4096 bits"),
    "digits": (attribute("9" * DEEP), "digits"),
    "splat": (attribute("dense<0> : tensor<99999999999xi8>"), "limit of 256 MiB"),
    "open string": (attribute('"' + "a" * DEEP), "does not end"),
}


@pytest.mark.parametrize(("source", "expected"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_refuses(source, expected):
    with pytest.raises(CompileError, match=rf":\d+:\d+: error: .*{expected}"):
        text.parse(source)


@pytest.mark.parametrize(
    "source",
    [
        loops(limits.NESTING - 2),
        attribute("[" * 60 + "]" * 60),
        attribute(f"affine_map<(d) -> ({'d floordiv 3 + ' * 99} d)>"),
        attribute(f"dense<{'[' * 32}1{']' * 32}> : tensor<{'1x' * 32}i8>"),
    ],
    ids=["regions", "arrays", "affine", "rank"],
)
def test_reads_and_prints_up_to_the_limit(source):
    assert mutation.check(source)


def test_prints_an_access_at_the_end_of_a_long_chain():
    step = "affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()"
    chain = "\n".join(f"%a{n + 1} = {step}[%a{n}, %a{n}]" for n in range(1100))
    source = f"""func.func @f(%m: memref<4xf32>, %a0: index) {{
      {chain}
      affine.load %m[symbol(%a1100)] : memref<4xf32>
      return
    }}"""
    assert "%m[symbol(%a1100)]" in text.to_mlir(text.parse(source))


def test_refuses_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_SIZE", 1 << 20)
    (tmp_path / "large.mlir").write_text(" " * (2 << 20))
    with pytest.raises(CompileError, match="larger than the limit of 1 MiB"):
        text.read_source(tmp_path / "large.mlir")


def test_a_damaged_module_is_a_module_or_a_located_error():
    rng, seeds = random.Random(0), mutation.seeds()
    verdicts = [mutation.check(mutation.mutate(rng.choice(seeds), rng)) for _ in range(300)]
    assert 10 < sum(verdicts) < 150
