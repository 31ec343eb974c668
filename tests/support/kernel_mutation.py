"""Damages our own Triton kernels, as Python or as TTIR, and then traces, runs and lowers them.

A long run, from `tests`: `python -m support.kernel_mutation COUNT [SEED]`.
"""

import ast
import copy
import gc
import random
import re
import sys
import traceback
import warnings
from collections import Counter
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cache
from io import StringIO
from pathlib import Path
from unittest import mock

import numpy as np
from xdsl.dialects.builtin import UnknownLoc

import hfusion_xdsl as hx
from differential.case import Case, Failure, Refusal, stage
from differential.kernels import kernel_of, kernels
from differential.trial import drawn, failure_of
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.language import tl
from hfusion_xdsl.language.runtime.options import SETTINGS
from support import mutation

_STEPS = 2**17
_LEFT_OUT = ("WIDTH", "Pair", "pick", "continue")
"""Words of the functions that need their test's globals, or a kernel on whole tensors."""
_LIBRARY = (
    "v = tl.dot(t.to(tl.float16), tl.trans(t, 1, 0).to(tl.float16), t, out_dtype=tl.float32)",
    "v = tl.histogram(t.to(tl.int32).ravel(), 16, mask=i < n) + tl.topk(i, 16)",
    "a, b = tl.split(tl.reshape(t, (8, 2)))\nv = tl.interleave(b, a) + tl.cat(a, b)",
    "v, k = tl.max(t, 1, return_indices=True, keep_dims=True)\nv = tl.broadcast_to(v + k, [4, 4])",
    "v = tl.softmax(t, 0) + tl.clamp(t, 1, 5.0) * tl.fma(t, t, tl.sigmoid(t))",
    "v = tl.where(tl.rand(n, i) < 0.5, tl.randint(3, i) >> 8, tl.umulhi(i, i))",
    "v = tl.permute(tl.join(t[:2], t[2:, ::-1]), (2, 0, 1)).to(tl.int32, bitcast=True)",
    "v = tl.pad(t[1:3], [(1, 1), (0, 0)], 2) + tl.expand_dims(tl.cumprod(t, 1)[0], 0)",
    "v = al.insert_slice(t, al.extract_slice(t, [n - 4, 0], [2, 4], [1, 1]), [0, 0], [2, 4], [1, 1])",
    "b = bl.to_buffer(tl.cat(i, i))\nv = bl.subview(b, [8], [16], [1]).to_tensor()",
    "d = tl.make_tensor_descriptor(x, [n, 4], [4, 1], [4, 4])\nv = d.load([2, 0])",
    "v = tl.atomic_max(x + i, 3.0, mask=i > 2) + tl.atomic_cas(x + 20, 21.0, 0.0)",
    "a, b = tl.swizzle2d(n, 1, 8, 8, 2)\nv = tl.zeros_like(t) + tl.cdiv(a, b + 1)\nprint('v', v)",
)
_CONSTANTS = (
    0,
    1,
    2,
    3,
    -1,
    7,
    64,
    2**31,
    -(2**63),
    10**30,
    0.5,
    1e999,
    True,
    None,
    "",
    "zero",
    (),
)
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.BitAnd, ast.RShift)
_TYPES = [name for name in tl.__all__ if isinstance(getattr(tl, name), tl.dtype)]

_TOKENS = (
    (r"(?<=[ (])%\w+(?!\w| =)", (), False),
    (r"(?<=[ (])%\w+(?!\w| =)", (), False),
    (r"(?<=constant )-?\d+(?= :)", ("0", "1", "-1", "3", "100", str(2**31 - 1)), False),
    (r"(?<== )\d+(?= :)", ("0", "1", "2", "-1", "5", "99"), False),
    (r"(?<=[<x ])\d+(?=x| : i32)", ("0", "1", "2", "3", "33", "?", "9999999"), True),
    (r"(?:i|b?f)(?:1|8|16|32|64)\b", ("i1", "i4", "i8", "i64", "ui32", "index", "i128"), True),
    (r"b?f(?:16|32)\b", ("f16", "bf16", "f64", "f8E5M2", "f80", "complex<f32>"), True),
    (r"(?<=arith\.)(?:add|sub|mul|and)i", ("subi", "divsi", "remui", "shli", "maxui"), False),
    (r"(?<=tt\.)\w+", (), False),
)
"""A pattern; what may replace it, or else an earlier match; and whether all that are equal change."""


@dataclass(frozen=True, eq=False, repr=False)
class Mutant(Case):
    """Python that defines `kernel`, or TTIR. It may have any bug."""

    level: str = "a5"

    @property
    def is_python(self):
        return "def kernel" in self.program

    def check(self, extras=()):
        """Raise `Refusal` for a located error, and `Failure` for anything else but a result."""
        with _quietly("tensor"):
            (self._check_python if self.is_python else self._check_text)()

    def _check_text(self):
        with _stage("read"):
            module = hx.parse(self.program, "m.mlir")
        with stage("print"):
            hx.parse(hx.to_mlir(module))

        def run(level):
            report = hx.run(module, self.inputs, level, grid=self.grid, max_steps=_STEPS)
            if not report:
                raise Failure(level, f"mismatch: {report.mismatch}")

        self._check_levels(lambda: hx.compile(module), run)

    def _check_python(self):
        with _stage("trace"):
            launch = (kernel := kernel_of(self.program)).warmup(*self.inputs)

        def run(level):
            given = [each.copy() if isinstance(each, np.ndarray) else each for each in self.inputs]
            with _quietly(level), mock.patch.object(SETTINGS, "max_steps", _STEPS):
                kernel[self.grid](*given)

        self._check_levels(lambda: launch.executable.at("a5"), run)

    def _check_levels(self, lower, run):
        """One that faults is lowered too. One that runs and is lowered must then run at a5."""
        if self.level == "a5":
            with _stage("compile"):
                lower()
        with _stage("tensor"):
            run("tensor")
        if self.level == "a5":
            with stage("a5"):
                run("a5")


@contextmanager
def _quietly(level):
    with (
        collect_remarks(),
        warnings.catch_warnings(action="ignore"),
        redirect_stdout(StringIO()),
        mock.patch.dict("os.environ", HFUSION_LEVEL=level),
    ):
        yield


@contextmanager
def _stage(name):
    """The tracer puts Python's own errors at the user's line, but some are still our fault."""
    try:
        with stage(name, may_refuse=True):
            yield
    except Refusal as refusal:
        cause = refusal.__cause__.__cause__
        if name == "trace" and cause is not None:
            place = Path(traceback.extract_tb(cause.__traceback__)[-1].filename)
            if isinstance(cause, AssertionError) or "xdsl" in place.parts:
                raise Failure(name, refusal.message) from cause
        raise


def _functions(file, *parameters):
    tree = ast.parse((Path(__file__).parents[1] / "language" / file).read_text(encoding="utf-8"))
    for each in tree.body:
        if isinstance(each, ast.FunctionDef) and parameters == tuple(a.arg for a in each.args.args):
            each.decorator_list = []
            source = f"@jit\n{ast.unparse(each)}\n"
            if not any(name in source for name in _LEFT_OUT):
                yield each.name, source


@cache
def _written_kernels():
    """Those of the tests of pointers and of control flow, and a line of each part of the library."""
    head = "@jit\ndef kernel(x, flags, out, n):\n"
    sources = [
        source.replace(f"def {name}(", "def kernel(")
        for name, source in _functions("test_pointers.py", "x", "flags", "out", "n")
    ]
    for name, source in _functions("test_control_flow.py", "a", "b"):
        sources.append(f"{source}{head}    tl.store(out, {name}(n, tl.load(x + 2).to(tl.int32)))")
    for middle in _LIBRARY:
        lines = ["i = tl.arange(0, 16)", "t = tl.load(x + i).reshape(4, 4)", *middle.split("\n")]
        sources.append(head + "".join(f"    {x}\n" for x in [*lines, "(out + i).store(v.ravel())"]))
    x = np.arange(24, dtype=np.float32) + 1
    return [Mutant(source, [x, x % 3 == 0, -x, 5], {}, grid=(1,)) for source in sources]


@cache
def _random_kernel(seed):
    case, _ = drawn(kernels(), seed)
    return Mutant(case.program, case.inputs, {}, grid=case.grid)


def _kernel(rng):
    return (
        _random_kernel(rng.randrange(60)) if rng.random() < 0.2 else rng.choice(_written_kernels())
    )


def _slots(tree):
    """Each node of the functions' bodies, with a function that puts others in its place."""
    pending = [(each, "body") for each in tree.body]
    for parent, field in pending:
        value = getattr(parent, field)
        for at, node in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(node, ast.AST):
                pending += [(node, each) for each in node._fields]

                def put(*new, parent=parent, field=field, at=at):
                    if isinstance(old := getattr(parent, field), list):
                        old[at : at + 1] = new
                    elif new:
                        setattr(parent, field, new[0])

                yield node, put


def _mutate_tree(tree, rng):
    slots = list(_slots(tree))

    def some(is_wanted):
        return rng.choice([slot for slot in slots if is_wanted(slot[0])] or [(None, None)])

    def is_value(node):
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        is_module = getattr(node, "id", "") in ("tl", "al", "bl")
        return isinstance(node, ast.expr) and is_read and not is_module

    def is_of_tl(node):
        return isinstance(node, ast.Attribute) and node.attr in tl.__all__

    def is_statement(node):
        return isinstance(node, ast.stmt)

    way, (value, put) = rng.randrange(12), some(is_value)
    if value is None:
        return
    if way < 2 and (slot := some(lambda node: isinstance(node, ast.Constant)))[0]:
        slot[1](ast.Constant(rng.choice(_CONSTANTS)))
    elif way < 4 and (node := some(is_of_tl)[0]):
        node.attr = rng.choice(_TYPES if node.attr in _TYPES else tl.__all__)
    elif way == 4 and (slot := some(lambda node: isinstance(node, ast.operator)))[0]:
        slot[1](rng.choice(_OPERATORS)())
    elif way == 5:
        statement, put = some(is_statement)
        put(*rng.choice(([], [statement, copy.deepcopy(some(is_statement)[0])])))
    elif way == 6:
        put()
    elif way == 7:
        type = ast.parse(f"tl.{rng.choice(_TYPES)}").body[0].value
        put(ast.Call(ast.Attribute(value, "to", ast.Load()), [type], []))
    elif way == 8:
        put(ast.Constant(rng.choice(_CONSTANTS)))
    else:  # A name becomes another name, and anything else becomes any value.
        kind = ast.Name if isinstance(value, ast.Name) else ast.expr
        put(copy.deepcopy(some(lambda node: is_value(node) and isinstance(node, kind))[0]))


def python_mutant(rng):
    kernel = _kernel(rng)
    while True:
        tree = ast.parse(kernel.program)
        for _ in range(rng.choice([1, 1, 1, 2])):
            _mutate_tree(tree, rng)
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(source := ast.unparse(ast.fix_missing_locations(tree)) + "\n", "", "exec")
        except (SyntaxError, ValueError):
            continue
        if source.strip() != ast.unparse(ast.parse(kernel.program)):
            return replace(kernel, program=source)


@cache
def _as_text(kernel):
    with _quietly("tensor"):
        launch = kernel_of(kernel.program).warmup(*kernel.inputs)
    module = launch.executable.module.clone()
    for op in module.walk():
        op.location = UnknownLoc()
    inputs = [each for each in kernel.inputs if np.ndim(each) or each != 1]  # A 1 is a constexpr.
    return replace(kernel, program=hx.to_mlir(module), inputs=inputs)


def _mutate_token(text, rng):
    """Put one token of a kind for another. A type or a size changes everywhere, to stay valid."""
    pattern, choices, is_everywhere = rng.choice(_TOKENS)
    if not (found := list(re.finditer(pattern, text))):
        return text
    old = rng.choice(found)
    earlier = [each[0] for each in found if each.start() <= old.start()]
    new = rng.choice(choices or earlier[-8:])
    if is_everywhere:
        return re.sub(pattern, lambda each: new if each[0] == old[0] else each[0], text)
    return text[: old.start()] + new + text[old.end() :]


def ttir_mutant(rng):
    kernel = _as_text(_kernel(rng))
    mutate = mutation.mutate if rng.random() < 0.2 else _mutate_token
    while (text := mutate(kernel.program, rng)) == kernel.program:
        pass
    return replace(kernel, program=text)


def outcomes(count, seed, seconds=0):
    """Each mutant, with its `Refusal` or other `Failure`, or `None`. Lowering is slow, so rare."""
    rng = random.Random(seed)
    for number in range(count):
        mutant = (python_mutant, ttir_mutant)[number % 2](rng)
        mutant = replace(mutant, level="a5" if rng.random() < 0.25 else "tensor")
        yield mutant, failure_of(mutant, seconds=seconds)


def main(count, seed="0"):
    counts = Counter()
    gc.set_threshold(100_000)
    with suppress(KeyboardInterrupt):
        for mutant, failure in outcomes(int(count), seed, seconds=20):
            if failure is None or isinstance(failure, Refusal):
                form = "Python" if mutant.is_python else "TTIR"
                counts[f"{form} to {mutant.level}: {'error' if failure else 'result'}"] += 1
                continue
            counts[failure.name] += 1
            if counts[failure.name] <= 3:
                print(mutant.script(failure), "# -----", sep="", flush=True)
    print(*(f"# {count:6} {name}" for name, count in sorted(counts.items())), sep="\n")
    return any(name.startswith("failed") for name in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
