"""Branches, loops and returns on run-time values give what Python gives on the same numbers."""

import contextlib
import itertools
import linecache
from collections import namedtuple

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language import bl, compile_kernel, jit, tl
from hfusion_xdsl.locations import position_of

Pair = namedtuple("Pair", "low high")


def chain(a, b):
    if a > b:
        kind = 1
    elif a == b:
        kind, b = 2, b + 10
    else:
        kind = 3
    return kind * 100 + b


def conditional_expression(a, b):
    return a - b if a > b else (7 if b == 3 else b)


def boolean_operators(a, b):
    both, either = a > 0 and b > 0 and True, a > 2 or b > 2 or False
    return (1 if both else 0) + (2 if either else 0) + (4 if not a > b else 0)


def builtin_extremes(a, b):
    return min(a, b, 2) * 100 + max(a, 1) * 10 + abs(b - a) + max([1, 2])


def counted(a, b):
    total = 0
    for i in range(a, b + 4):
        for j in tl.range(0, i, 2, num_stages=2):
            total += i * j + 1
    return total


def downward(a, b):
    digits = 0
    for i in range(a + 5, b, -2):
        digits = digits * 10 + i
    return digits


def rotating(a, b):
    x, y, fixed = 1, 2, a
    for _ in range(b):
        x, y, fixed = y, fixed + x, fixed
    return x * 100 + y + fixed


def tuples(a, b):
    pair = Pair(a, (b, None))
    for i in range(a):
        if i != b:
            pair = Pair(pair.high[0] + i, (pair.low, None))
    return pair.low * 10 + pair.high[0]


def euclid(a, b):
    a, b, rounds = abs(a) * 6, abs(b) * 4, 0
    while b != 0:
        while a >= b:
            a -= b
        a, b = b, a
        rounds += 1
    return a * 10 + rounds


def constant_then_run_time_test(a, b):
    n = 1
    while n < 20:
        n = n * 2 + abs(a)
    return n + b


def guards(a, b):
    if a < 0:
        return -1
    a = a + 1
    if b < 0:
        return a
    elif b == 0:
        a = a * 10
    else:
        if a == b:
            return 77
        a = a + b
    late = a * 2
    return late


def made_beside_a_return(a, b):
    if a > 0:
        if b > 0:
            return a + b
        made = a * 3
    else:
        made = b
    return made + 1


def search(a, b):
    for k in tl.static_range(4):
        if k * a == b:
            return k
        b = b - 1
    return 9 + b


def constant_jumps(a, b):
    if a > b:
        for k in range(10):
            if k == 1:
                continue
            if k == 4:
                break
            a = a + k
    return a


FUNCTIONS = [
    *(chain, conditional_expression, boolean_operators, builtin_extremes),
    *(counted, downward, rotating, tuples, euclid, constant_then_run_time_test),
    *(guards, made_beside_a_return, search, constant_jumps),
]
PAIRS = np.array(list(itertools.product([-1, 0, 1, 3], [-2, 0, 2, 3])), np.int32)


@jit
def for_each_pair(pairs, out, FUNCTION: tl.constexpr):
    at = tl.program_id(0)
    tl.store(out + at, FUNCTION(tl.load(pairs + 2 * at), tl.load(pairs + 2 * at + 1)))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_whole_tensor_kernel(function):
    traced = jit(function).compile(1, 1).traced
    for a, b in PAIRS[1::3].tolist():
        assert hx.run(traced, [a, b], "tensor").outputs["result0"] == function(a, b)


@pytest.mark.parametrize("function", FUNCTIONS[:-1])
def test_pointer_kernel(function):
    text = compile_kernel(for_each_pair, {0: "*i32", 1: "*i32"}, {2: jit(function)})
    inputs = [PAIRS.ravel(), np.zeros(len(PAIRS), np.int32)]
    got = hx.run(text, inputs, "tensor", grid=len(PAIRS)).outputs["arg1"]
    assert got.tolist() == [function(a, b) for a, b in PAIRS.tolist()]


def test_carried_tensors_are_compiled():
    @jit
    def powers(x, n):
        total = tl.zeros_like(x)
        for i in range(n):
            total = total + x if i % 2 == 0 else total * x
        return total

    x = np.arange(128, dtype=np.float32)
    assert (powers(x, 3) == x * x + x).all()


def ops_of(function, **constants):
    text = compile_kernel(jit(function), {"p": "*i32", "n": "i32"}, constants)
    return list(hx.parse(text).walk())


def test_only_what_changes_is_carried():
    def kernel(p, n, MOVE: tl.constexpr):
        total, inner = 0, n
        for i in tl.range(8, num_stages=3, flatten=True):
            if MOVE:
                p += 1
            inner = inner
            total += i
        tl.store(p, total + inner)

    (loop,) = (op for op in ops_of(kernel, MOVE=False) if op.name == "scf.for")
    assert [str(each) for each in loop.result_types] == ["i32"]
    assert set(loop.attributes) == {"tt.num_stages", "tt.flatten"}


def test_other_statements_hold_run_time_control_flow():
    @jit
    def kernel(n):
        with contextlib.nullcontext(2) as step:
            try:
                match step:
                    case 2:
                        if n > 0:
                            return n + step
            except ValueError:
                pass
        return -n

    assert [kernel.compile(n).results("tensor") for n in (3, -4)] == [5, 4]


def test_a_buffer_is_chosen_at_run_time():
    @jit
    def kernel(x, n):
        first, second = bl.to_buffer(x), bl.to_buffer(x + 1)
        for _ in range(n):
            first, second = second, first
        return first.to_tensor()

    x = np.arange(8, dtype=np.int32)
    assert [kernel.compile(x, n).results("tensor")[0] for n in (2, 3)] == [0, 1]


def test_print_and_assert_are_those_of_the_device(monkeypatch):
    monkeypatch.setenv("HFUSION_LEVEL", "tensor")

    def kernel(p, n):
        print("n", n)
        assert n > 0, f"needs {1 + 1} or more"

    assert "tt.assert" not in [op.name for op in ops_of(kernel)]
    assert "tt.print" in [op.name for op in ops_of(kernel)]
    with pytest.raises(CompileError, match="needs 2 or more"):
        jit(kernel)[(1,)](np.zeros(1, np.int32), 0, debug=True)


def test_a_list_that_is_changed_in_place_is_carried():
    @jit
    def kernel(n):
        sums, extra = [0, 1], [0.0]
        for i in range(n):
            sums[0] += i
            if i == 9:
                extra[0] = -0.0
        return sums[0] + sums[1], 1 / extra[0]

    assert kernel.compile(4).results("tensor") == (7, np.inf)
    assert kernel.compile(10).results("tensor") == (46, -np.inf)


def test_constant_loops_unroll_on_whole_tensors():
    @jit
    def taps(x):
        width = x.shape[0] // 2
        while width > 2:
            width //= 2
        rows = []
        for k in tl.range(3):
            rows.append(x[k : k + width])
        for k in reversed(range(2)):
            rows += [x[k : k + width]]
        return sum(rows)

    x = np.arange(16, dtype=np.int32)
    compiled = taps.compile(x)
    assert "scf." not in hx.to_mlir(compiled.traced)
    assert compiled.results("tensor").tolist() == [4, 9]


def test_a_function_without_source_still_traces():
    names = {}
    exec("def f(x):\n for k in range(2):\n  x = x + k if k else x\n return x", names)
    assert jit(names["f"]).compile(1).results("tensor") == 2


def test_source_that_differs_from_the_code_is_not_used(monkeypatch):
    cell = "def f(x):\n    return x + _step\n"
    monkeypatch.setitem(linecache.cache, "<cell>", (1, None, cell.splitlines(True), "<cell>"))
    names = {"_cell_step": 2}
    exec(compile(cell.replace("_step", "_cell_step"), "<cell>", "exec"), names)
    assert jit(names["f"]).compile(1).results("tensor") == 3


def test_lines_and_columns_survive():
    def kernel(p, n):
        if n > 0:
            tl.store(p, n * 3 if n > 5 else n)

    first = kernel.__code__.co_firstlineno
    places = {op.name: position_of(op.location) for op in reversed(ops_of(kernel))}
    assert {at.file for at in places.values()} == {__file__}
    found = [places[name] for name in ("scf.if", "tt.store", "arith.muli")]
    assert [(at.line - first, at.column) for at in found] == [(1, 9), (2, 13), (2, 25)]


def changes_type_in_a_loop(p, n):
    total = 0
    for _ in range(n):  # 'total' is int32 before this loop and fp32 at the end
        total += 0.5


def differs_between_branches(p, n):
    if n:  # 'x' is int32 after one branch and int32[4] after the other
        x = n = 1
    else:
        x = tl.arange(0, 4)
    tl.store(p, x)


def changes_type_in_both_branches(p, n):
    if n:  # 'n' is int32 before this `if`
        n = 1.0
        tl.store(p, n)
    else:
        n = 2.0


def made_in_one_branch(p, n):
    if n:
        x = 1
    tl.store(p, x)  # only if every branch assigns it


def counter_after_its_loop(p, n):
    for i in range(n):
        tl.store(p, i)
    tl.store(p, i)  # ends with the run-time loop


def returns_in_a_loop(p, n):
    for i in range(4):
        if i == n:
            return  # cannot return from inside a run-time loop


def breaks(p, n):
    while n > 0:
        break  # `break` cannot


def branches_on_a_block(p, n):
    if tl.arange(0, 4) < n:  # a condition must be a scalar
        pass


def float_bound(p, n):
    for _ in range(n / 2):  # must be integer scalars
        pass


def run_time_static_range(p, n):
    for _ in tl.static_range(n):  # must be a constant
        pass


def assigned_size(p, n):
    size = 4
    tl.arange(0, size)  # unless it is written `N: tl.constexpr = `


def unlike_sides(p, n):
    tl.store(p, n if n else 0.5)  # the two sides of this conditional are int32 and fp32


def unlike_returns(p, n):
    if n:  # one path returns int32 and another returns pointer<int32>
        return n
    return p


@pytest.mark.parametrize(
    "function",
    [
        *(changes_type_in_a_loop, differs_between_branches, changes_type_in_both_branches),
        *(made_in_one_branch, counter_after_its_loop, returns_in_a_loop, breaks),
        *(branches_on_a_block, float_bound, run_time_static_range, assigned_size),
        *(unlike_sides, unlike_returns),
    ],
)
def test_mistake(function):
    """The line that is quoted has the message in a comment."""
    with pytest.raises(CompileError) as caught:
        ops_of(function)
    head, source, _ = str(caught.value).splitlines()
    assert source.split("  # ")[1] in head
