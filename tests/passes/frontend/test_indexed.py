"""The indexed and strided accesses in each spelling, against plain loops."""

import numpy as np
import pytest

import hfusion_xdsl as hx

TILE = np.arange(1, 25, dtype=np.float32).reshape(3, 8)
EACH = (np.arange(24, dtype=np.int32).reshape(3, 8) * 5 + 1) % 13 - 6
ROWS = np.array([-1, 7, 2], np.int64)
OFFSETS, MASK = np.where(EACH < -3, 2**30, EACH + 3), EACH >= -3

# %a and %b are run-time values.
A, B, STARTS = 10, 8, (1, 2)


def wrapped(index, bound=5):
    index += bound * (index < 0)
    return index if 0 <= index < bound else None


def along(dim):
    def place(*p):
        q = [start + k for start, k in zip(STARTS, p)]
        if q[1] < B and (index := wrapped(EACH[p])) is not None:
            q[dim] = index
            return q[0] * A + q[1]

    return place


def in_rows(stride, end):
    return lambda r, c: (
        None if c + 2 >= end or wrapped(ROWS[r]) is None else wrapped(ROWS[r]) * stride + c + 2
    )


def strided(r, c):
    return 1 + r * A + c * 2 if r < 2 and c < 5 else None


def at_offsets(*p):
    return OFFSETS[p] if MASK[p] else None


TYPES = {"m": "!m", "x": "!t", "each": "!i", "at": "!i", "rows": "!r", "mask": "!b", "pad": "f32"}
WINDOW = "[a c1] [c9 b] [c1 c2]"
PUT = "m rows x c0 c5 [c9 b] [c1 c2] [a c1]"

# The op and its operands, where each element is, and what a load gives for one that is skipped.
CASES = [
    ("hfusion.gatherT", f"ins( m each c5 c0 {WINDOW} ) outs( x )", along(0), TILE),
    ("hfusion.gatherT", f"ins( m each c5 c1 {WINDOW} ) outs( x )", along(1), TILE),
    ("hfusion.scatterT", f"ins( m x each c5 c0 {WINDOW} )", along(0), None),
    ("hfusion.index_put", f"ins( {PUT} )", in_rows(A, B), None),
    ("hfusion.embedding_gather", "ins( m rows c5 [c1 c2] [c9 b] ) outs( x )", in_rows(B, B), TILE),
    ("hfusion.gather_load", "ins( m at c1 mask x ) outs( x )", at_offsets, TILE),
    ("hfusion.scatter_store", "ins( at x c1 mask ) outs( m )", at_offsets, None),
    ("hfusion.stride_load", "ins( m ) outs( x ) offset( c1 ) other( pad ) strides( [a c2] ) numels( [c2 c5] )", strided, 0.5),
    ("hfusion.stride_store", "ins( x ) outs( m ) offset( c1 ) strides( [a c2] ) numels( [c2 c5] )", strided, None),
    ("tt.gather_out_to_ub", f"m each c5 c1 {WINDOW} pad", along(1), 0.5),
    ("tt.embedding_gather", "m rows c5 c1 [c1 c2] [c9 b]", in_rows(B, B), 0),
    ("tt.index_put", "m rows x c0 [c5 b] [c1 c2]", in_rows(B, B), None),
    ("ascend.index_put", PUT, in_rows(A, B), None),
    ("ascend.scatter_ub_to_out", f"m x , each c5 c1 {WINDOW}", along(1), None),
    ("triton_indirect_load", "m at mask", at_offsets, 0),
    ("triton_indirect_store_1", "m at x mask", at_offsets, None),
    ("triton_stride_load", "m c1 pad [a c2] [c2 c5]", strided, 0.5),
    ("triton__gather_out_to_ub", f"m each c5 c0 {WINDOW}", along(0), 0),
    ("triton_index_put", "m rows x c0 [c5 b] [c1 c2]", in_rows(B, B), None),
]  # fmt: skip


def spelled(operands):
    """`a [b c]` as `%a : A, [%b, %c : B, C]`."""
    text, listed = "", None
    for word in operands.split():
        name, comma = word.strip("[]"), "" if text.endswith(("(", ")")) or not text else ", "
        if word.startswith("["):
            listed = f"[%{name}"
        elif listed:
            text, listed = f"{text}{comma}{listed}, %{name} : i32, i32]", None
        elif word.endswith(("(", ")", ",")):
            text += f" {word}"
        else:
            text += f"{comma}%{name} : {TYPES.get(name, 'i32')}"
    return text


def program(op, operands, loads):
    declaration, is_tt = "", op.startswith(("tt.", "ascend."))
    if op.startswith("triton"):
        names = [word.strip("[]") for word in operands.split()]
        types = f"({', '.join(TYPES.get(n, 'i32') for n in names)}) -> ({'!t' * loads})"
        declaration = f"func.func private @{op}{types}"
        access = f"func.call @{op}({', '.join(f'%{name}' for name in names)}) : {types}"
    else:
        access = f"{op} {spelled(operands)}{' -> !t' * loads}"
    func, constants = "tt" if is_tt else "func", (0, 1, 2, 5, 9)
    return f"""
    !m = {"!tt.ptr<f32>" if is_tt else "memref<?xf32>"}
    !t = tensor<3x8xf32>  !i = tensor<3x8xi32>  !b = tensor<3x8xi1>  !r = tensor<3xi64>
    {declaration}
    {func}.func public @f(%m: !m, %x: !t, %each: !i, %at: !i, %mask: !b, %rows: !r, %pad: f32,
        %a: i32, %b: i32) -> !t {{
      {" ".join(f"%c{n} = arith.constant {n} : i32" for n in constants)}
      {"%r = " * loads}{access}
      {func}.return {"%r" if loads else "%x"} : !t
    }}"""


@pytest.mark.parametrize("op, operands, place, skipped", CASES, ids=[case[0] for case in CASES])
def test_each_element_goes_to_its_place(op, operands, place, skipped):
    places = {p: at for p in np.ndindex(TILE.shape) if (at := place(*p)) is not None}
    memory = -np.arange(max(places.values()) + 1, dtype=np.float32)
    loads = skipped is not None
    want_memory, want = (
        memory.copy(),
        np.broadcast_to(skipped, TILE.shape).copy() if loads else TILE,
    )
    for p, at in places.items():
        if loads:
            want[p] = memory[at]
        else:
            want_memory[at] = TILE[p]
    inputs = [memory, TILE, EACH, OFFSETS, MASK, ROWS, 0.5, A, B]
    report = hx.run(program(op, operands, loads), inputs)
    assert report.matches and report.exact
    np.testing.assert_array_equal(report.outputs["result0"], want)
    np.testing.assert_array_equal(report.outputs["arg0"], want_memory)
    if "rows" in operands or "stride" in op:
        assert not any("not linear" in remark.message for remark in report.remarks)


def test_tensors_as_memory_and_memrefs_of_dynamic_shape_as_tiles():
    text = """
    func.func @f(%m: tensor<2x3xf32>, %i: memref<?xi16>, %x: memref<?xf32>, %n: index) -> tensor<2x3xf32> {
      %c1 = arith.constant 1 : index
      %back = arith.constant -1 : index
      %pad = arith.constant 9.0 : f32
      %r = hfusion.scatter_store ins(%i : memref<?xi16>, %x : memref<?xf32>, %c1 : index)
          outs(%m : tensor<2x3xf32>) -> tensor<2x3xf32>
      hfusion.gather_load ins(%m : tensor<2x3xf32>, %i : memref<?xi16>, %c1 : index) outs(%x : memref<?xf32>)
      %flat = memref.alloc() : memref<4xf32>
      hfusion.stride_store ins(%x : memref<?xf32>) outs(%flat : memref<4xf32>) offset(%c1 : index)
          strides([%c1 : index]) numels([%n : index])
      hfusion.stride_load ins(%flat : memref<4xf32>) outs(%x : memref<?xf32>) offset(%n : index)
          other(%pad : f32) strides([%back : index]) numels([%n : index])
      return %r : tensor<2x3xf32>
    }"""
    report = hx.run(text, [TILE[:2, :3], np.int16([5, 0, 5]), np.float32([-1, -2, -3]), 2])
    assert report.matches
    assert report.outputs["result0"].tolist() == [[-2, 2, 3], [9, 10, -3]]
    assert report.outputs["arg2"].tolist() == [1, 11, 9]


@pytest.mark.parametrize("level", ["tensor", "a5"])
@pytest.mark.parametrize(
    "op, operands, message",
    [
        ("hfusion.scatterT", f"ins( m x each c5 a {WINDOW} )", "`dim` must be a constant"),
        ("hfusion.scatterT", f"ins( m x each c5 c2 {WINDOW} )", "`dim` is 2"),
        ("hfusion.index_put", f"ins( {PUT.replace('c0', 'c1')} )", "the indices must have shape"),
        ("triton_stride_store", "m x c1 a c2", "its operands must be"),
    ],
)
def test_operands_that_do_not_fit(op, operands, message, level):
    with pytest.raises(hx.CompileError, match=message):
        text = program(op, operands, loads=False)
        inputs = [TILE.ravel(), TILE, EACH, OFFSETS, MASK, ROWS, 0.5, A, B]
        hx.compile(text) if level == "a5" else hx.run(text, inputs, level)


def test_indices_and_a_bound_of_a_type_with_a_sign():
    text = """func.func @f(%m: memref<9xi32>, %i: tensor<3xui32>, %b: si32, %o: memref<3xi32>) {
      %c0 = arith.constant 0 : i32
      %c3 = arith.constant 3 : i32
      hfusion.gatherT ins(%m : memref<9xi32>, %i : tensor<3xui32>, %b : si32, %c0 : i32,
          [%c3 : i32], [%c3 : i32], [%c0 : i32]) outs(%o : memref<3xi32>)
      return
    }"""
    inputs = [np.arange(9, dtype=np.int32) * 10, np.uint32([4, 5, 1]), 5, np.int32([-1] * 3)]
    assert hx.run(text, inputs, "loops").outputs["arg3"].tolist() == [40, -1, 10]
