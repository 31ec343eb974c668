"""The subview rules as arithmetic, as the verifier, and as the check on vendor dumps."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hfusion_passes.frontend.check_views import CheckBufferViews
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects.buffer import View, is_user_view
from hfusion_xdsl.dialects.buffer.views import may_overlap
from hfusion_xdsl.text import make_context, parse


def view(shape, offsets, sizes, element_bytes=4):
    pitches = tuple(int(np.prod(shape[dim + 1 :])) for dim in range(len(shape)))
    return View(shape, pitches, element_bytes, offsets, sizes, (1,) * len(shape))


def is_legal(shape, offsets, sizes, element_bytes):
    """The rules, read off an array of byte addresses."""
    addresses = np.arange(np.prod(shape)).reshape(shape) * element_bytes
    window = addresses[tuple(slice(at, at + size) for at, size in zip(offsets, sizes))]
    if min(offsets) < 0 or window.shape != sizes:
        return False
    return not (window.reshape(-1, sizes[-1])[:2, 0] % 32).any()


@st.composite
def windows(draw):
    lengths = st.sampled_from([1, 2, 3, 4, 6, 8, 12])
    shape = tuple(draw(st.lists(lengths, min_size=1, max_size=3)))
    sizes = tuple(draw(st.integers(1, length)) for length in shape)
    offsets = tuple(draw(st.none() | st.integers(-1, length)) for length in shape)
    return shape, offsets, sizes, draw(st.sampled_from([1, 2, 4, 8]))


@given(windows())
@settings(max_examples=300, deadline=None, derandomize=True)
def test_refuses_just_what_no_runtime_value_mends_and_suggests_the_nearest(window):
    shape, offsets, sizes, element_bytes = window
    legal = [
        each
        for each in itertools.product(*(range(n - size + 1) for n, size in zip(shape, sizes)))
        if is_legal(shape, each, sizes, element_bytes)
    ]

    def distance(first, second):
        return sum(abs(a - b) for a, b in zip(first, second) if a is not None)

    violation = view(*window).violation()
    assert (violation is None) == any(distance(offsets, each) == 0 for each in legal)
    if violation is not None:
        assert bool(violation.nearest) == bool(legal)
        for suggested in violation.nearest:
            assert any(distance(suggested, each) == 0 for each in legal)
            assert distance(offsets, suggested) == min(distance(offsets, each) for each in legal)


def test_messages_give_the_rule_the_dim_the_byte_and_a_way_out():
    assert str(view((8, 16), (1, 4), (4, 8)).violation()) == (
        "subview breaks rule 6 (the view starts at a multiple of 32 bytes): offsets [1, 4] put it "
        "at byte 80, 16 past a block boundary (dim 1 moves it 16 bytes); "
        "the nearest legal offsets are [1, 0] or [1, 8]"
    )
    assert str(view((8, 8), (4, 0), (6, 8)).violation()).endswith(
        "in dim 0, offset 4 + size 6 exceeds 8 (the view starts at byte 128); "
        "the nearest legal offsets are [2, 0]"
    )
    assert "48 bytes apart in dim 0, so the second is at byte 48" in str(
        view((4, 3, 4), (0, 0, 0), (2, 1, 4)).violation()
    )


def function(*lines, kernel='attributes {global_kernel = "local"}'):
    head = f"module {{ func.func @f(%n: index, %gm: memref<8x16xf32, #hivm.address_space<gm>>) {kernel} {{"
    return "\n".join([head, *lines, "return } }"])


WHOLE = "memref<8x16xf32>"
PART = "memref<4x8xf32, strided<[16, 1], offset: ?>>"


@pytest.mark.parametrize(
    ("lists", "rule"),
    [
        ("[-1, 0] [4, 8] [1, 1]", 1),
        ("[0, 0] [9, 8] [1, 1]", 2),
        ("[%n, 16] [4, 8] [1, 1]", 3),
        ("[%n, 0] [4, 8] [1, 2]", 4),
        ("[%n, %three] [4, 8] [1, 1]", 6),
        ("[0, 0] [%n, 8] [1, 1]", 8),
    ],
)
@pytest.mark.parametrize("dialect", ["buffer", "memref"])
def test_the_verifier_and_the_check_on_dumps_agree(dialect, lists, rule):
    text = function(
        "%three = arith.constant 3 : index",
        f"%a = memref.alloc() : {WHOLE}",
        f"%v = {dialect}.subview %a{lists} : {WHOLE} to {PART}",
    )
    if dialect == "memref":
        sizes = lists.split("] [")[1].replace("%n", "?").replace(", ", "x")
        text = text.replace("4x8x", f"{sizes}x").replace(
            "[16, 1]", "[16, ?]" if rule == 4 else "[16, 1]"
        )
    with pytest.raises(CompileError, match=rf":4:\d+: error: .*rule {rule} "):
        CheckBufferViews().apply(make_context(), parse(text))


def test_bytes_count_from_the_allocation_through_views_and_casts():
    outer = "memref<6x16xf32, strided<[16, 1], offset: ?>>"
    text = function(
        f"%a = memref.alloc() : {WHOLE}",
        f"%b = memref.subview %a[2, 0] [6, 16] [1, 1] : {WHOLE} to {outer.replace('?', '32')}",
        f"%c = memref.cast %b : {outer.replace('?', '32')} to {outer}",
        f"%d = memref.subview %c[1, 4] [4, 8] [1, 1] : {outer} to {PART}",
    )
    with pytest.raises(CompileError, match="at byte 208"):
        CheckBufferViews().apply(make_context(), parse(text))


def test_a_fault_is_found_at_the_end_of_a_long_chain_of_views():
    whole = "memref<8x16xf32, strided<[16, 1], offset: ?>>"
    text = function(
        f"%a = memref.alloc() : {WHOLE}",
        f"%v0 = memref.cast %a : {WHOLE} to {whole}",
        *(
            f"%v{n + 1} = memref.subview %v{n}[0, 0] [8, 16] [1, 1] : {whole} to {whole}"
            for n in range(100)
        ),
        f"%last = memref.subview %v100[1, 4] [4, 8] [1, 1] : {whole} to {PART}",
    )
    with pytest.raises(CompileError, match=r":104:1: error: .*at byte 80"):
        CheckBufferViews().apply(make_context(), parse(text))


def test_a_view_is_exempt_only_while_it_is_just_loaded_into_or_at_a5():
    source = "memref<4x8xf32, strided<[16, 1]>, #hivm.address_space<gm>>"
    load = [
        f"%a = memref.alloc() : {WHOLE}",
        f"%v = memref.subview %a[%n, 3] [4, 8] [1, 1] : {WHOLE} to {PART}",
        f"%s = memref.subview %gm[0, 0] [4, 8] [1, 1] : memref<8x16xf32, #hivm.address_space<gm>> to {source}",
        f"memref.copy %s, %v : {source} to {PART}",
    ]
    read = f"%t = bufferization.to_tensor %v : {PART}"
    a5 = "hivm.hir.set_flag [<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]"
    CheckBufferViews().apply(make_context(), parse(function(*load)))
    CheckBufferViews().apply(make_context(), parse(function(*load[:2], a5)))
    with pytest.raises(CompileError, match="rule 6"):
        CheckBufferViews().apply(make_context(), parse(function(*load, read)))


def test_outside_a_triton_kernel_only_the_buffers_of_bl_have_rules():
    alloc = f"%a = memref.alloc() : {WHOLE}"
    mark = f'annotation.mark %a {{effects = ["write", "read"]}} : {WHOLE}'
    subview = f"%v = memref.subview %a[%n, 3] [4, 8] [1, 1] : {WHOLE} to {PART}"
    plain = parse(function(alloc, subview, kernel=""))
    assert [is_user_view(op) for op in plain.walk() if op.name == "memref.subview"] == [False]
    with pytest.raises(CompileError, match="rule 6"):
        CheckBufferViews().apply(make_context(), parse(function(alloc, mark, subview, kernel="")))


@pytest.mark.parametrize(
    ("access", "exempt"),
    [
        (
            """linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
              iterator_types = ["parallel"]} ins(%v : !row) outs(%g : !row)
              attrs = {GenericAtomicRMW = "exch"} { ^bb0(%x: f32, %y: f32): linalg.yield %x : f32 }""",
            True,
        ),
        ("hivm.hir.store ins(%v : !row) outs(%g : !row) atomic = <add>", True),
        ("hfusion.atomic_xchg ins(%v : !row) outs(%g : !row)", True),
        ("hivm.hir.copy ins(%v : !row) outs(%g : !row)", False),
    ],
)
def test_the_view_of_a_masked_atomic_is_exempt(access, exempt):
    module = parse(f"""!row = memref<?xf32, strided<[1]>>
    func.func @f(%n: index, %g: !row) attributes {{global_kernel = "local"}} {{
      %a = memref.alloc() : memref<64xf32>
      %v = memref.subview %a[0] [%n] [1] : memref<64xf32> to !row
      {access}
      return
    }}""")
    assert [not is_user_view(op) for op in module.walk() if op.name == "memref.subview"] == [exempt]


def test_views_overlap_just_when_they_share_an_element():
    windows = list(itertools.product(range(4), range(3)))
    part = "memref<2x2xf32, strided<[4, 1], offset: ?>>"
    lines = [
        f"%v{n} = memref.subview %a[{row}, {column}] [2, 2] [1, 1] : memref<5x4xf32> to {part}"
        for n, (row, column) in enumerate(windows)
    ]
    module = parse(function("%a = memref.alloc() : memref<5x4xf32>", *lines))
    views = [op.result for op in module.walk() if op.name == "memref.subview"]
    cells = [set(np.arange(20).reshape(5, 4)[r : r + 2, c : c + 2].flat) for r, c in windows]
    for (a, here), (b, there) in itertools.product(zip(views, cells), repeat=2):
        assert may_overlap(a, b) == bool(here & there)


@pytest.mark.parametrize(
    "choice",
    [
        "scf.if %c -> !m { scf.yield %a : !m } else { scf.yield %b : !m }",
        "scf.for %i = %n to %n step %n iter_args(%x = %a) -> !m { scf.yield %b : !m }",
        "func.call @same(%b) : (!m) -> !m",
    ],
)
def test_a_chosen_buffer_may_overlap_each_choice(choice):
    module = parse(f"""!m = memref<8xf32>
    func.func private @same(!m) -> !m
    func.func @f(%c: i1, %n: index) -> (!m, !m, !m) {{
      %a = memref.alloc() : !m
      %b = memref.alloc() : !m
      %either = {choice}
      return %a, %b, %either : !m, !m, !m
    }}""")
    a, b, either = list(module.walk())[-1].operands
    assert may_overlap(either, a) and may_overlap(either, b) and not may_overlap(a, b)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("%b = buffer.alloc : memref<8xi1>", "cannot allocate i1"),
        ("%b = buffer.alloc : memref<?xf32>", "static shape"),
        (f"%v = buffer.subview %a[0] [4, 8] [1, 1] : {WHOLE} to {PART}", "rule 5"),
        (f"%v = buffer.subview %a[1, 0] [4, 8] [1, 1] : {WHOLE} to memref<4x8xf32>", "offset: 16"),
        (f"%t = buffer.to_tensor %a : {WHOLE} to tensor<8x8xf32>", "one shape"),
    ],
)
def test_other_faults(line, words):
    with pytest.raises(CompileError, match=f":3:1: error: .*{words}"):
        parse(function(f"%a = buffer.alloc : {WHOLE}", line))
