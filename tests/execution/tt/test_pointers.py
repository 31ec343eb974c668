"""Pointers, loads, stores, atomics and control flow of TTIR, in the reference."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from support.ttir import assert_gives, element, kernel, run

X = np.arange(10, 18, dtype=np.float32)
I32 = "tensor<4xi32>"
P4 = "tensor<4x!tt.ptr<f32>>"
AT = f"""%base = tt.splat %x_ptr : !tt.ptr<f32> -> {P4}
%p = tt.addptr %base, %i : {P4}, !i
"""


def i32(*values):
    return np.array(values if len(values) > 1 else values[0], np.int32)


def f32(*values):
    return np.array(values if len(values) > 1 else values[0], np.float32)


def test_a_lane_that_is_masked_off_touches_nothing():
    arrays = {"x": X, "i": np.array([7, -(2**60), 8, 0]), "m": np.array([1, 0, 0, 1], bool)}
    assert_gives(f"{AT}%r = tt.load %p, %m : {P4}", f32(17, 0, 0, 10), **arrays)
    other = f32(1, 2, 3, 4)
    assert_gives(f"{AT}%r = tt.load %p, %m, %o : {P4}", f32(17, 2, 3, 10), o=other, **arrays)
    stored = run(f"{AT}tt.store %p, %o, %m : {P4}", o=other, **arrays)["x"]
    assert stored.tolist() == [4, 11, 12, 13, 14, 15, 16, 1]


@pytest.mark.parametrize("wild", [8, -1, 2**33])
@pytest.mark.parametrize(
    ("access", "verb"), [("%r = tt.load %p", "read"), ("tt.store %p, %o", "write")]
)
def test_out_of_bounds_gives_the_name_the_element_and_the_program(access, verb, wild):
    with pytest.raises(hx.CompileError) as caught:
        run(f"{AT}{access} : {P4}", x=X, i=np.array([0, wild, 1, 2]), o=X[:4])
    assert caught.value.diagnostic.message == (
        f"{verb} out of bounds: element {wild} of x, which has 8 elements, in program (0, 0, 0)"
    )
    assert caught.value.diagnostic.op.name in access


def test_a_wild_offset_does_not_reach_another_argument():
    for power in range(44, 61):
        with pytest.raises(hx.CompileError, match="out of bounds"):
            run(f"{AT}%r = tt.load %p : {P4}", x=X, i=np.array([0, 2**power, 1, 2]), o=X)


def test_an_offset_wraps_at_32_bits():
    body = f"%i = arith.muli %a, %a : {I32}\n{AT.replace('!i', I32)}%r = tt.load %p : {P4}"
    assert_gives(body, f32(10, 11, 14, 10), x=X, a=i32(2**16, 1, -2, 2**31 - 2**16))


def test_the_lanes_of_one_tensor_point_into_two_arguments():
    body = "%p = arith.select %m, %x_all, %y_all : !m, !x_all\n"
    mask = np.arange(8) % 3 == 0
    assert_gives(body + "%r = tt.load %p : !x_all", np.where(mask, X, -X), x=X, y=-X, m=mask)
    after = run(body + "tt.store %p, %z : !x_all", x=X, y=-X, z=X * 0, m=mask)
    assert (after["x"] == X * ~mask).all() and (after["y"] == -X * mask).all()


@pytest.mark.parametrize("offset", [4, 3])
def test_a_pointer_cast_reads_and_writes_bytes_even_if_not_aligned(offset):
    data = np.arange(12, dtype=np.uint8)
    body = """%address = tt.ptr_to_int %b_ptr : !tt.ptr<i8> -> i64
    %moved = arith.addi %address, %n : i64
    %p = tt.int_to_ptr %moved : i64 -> !tt.ptr<i32>
    %r = tt.load %p : !tt.ptr<i32>
    tt.store %out_ptr, %r : !tt.ptr<i32>
    tt.store %p, %out : !tt.ptr<i32>"""
    after = run(body, b=data, n=np.int64(offset), out=i32(-1))
    assert after["out"] == data[offset : offset + 4].view(np.int32)
    data[offset : offset + 4] = 255
    assert (after["b"] == data).all()


def test_a_table_may_hold_the_addresses_of_the_callers_arrays():
    y = -X
    table = np.array([y[2:].ctypes.data, X[7:].ctypes.data])
    pointers = "tensor<2x!tt.ptr<f32>>"
    body = f"%p = tt.int_to_ptr %t : !t -> {pointers}\n%r = tt.load %p : {pointers}"
    assert_gives(body, f32(-12, 17), x=X, y=y, t=table)


def test_an_address_in_no_argument_is_an_error():
    body = "%p = tt.int_to_ptr %n : i64 -> !tt.ptr<f32>\n%r = tt.load %p : !tt.ptr<f32>"
    with pytest.raises(hx.CompileError, match="address 0x40 is in no argument"):
        run(body, n=np.int64(64))


def test_a_division_by_zero_matters_only_in_a_lane_that_takes_part():
    body = f"""%i = arith.divsi %a, %b : {I32}
    %small = arith.cmpi slt, %i, %a : {I32}
    %live = arith.andi %m, %small : !m
    {AT.replace("!i", I32)}%r = tt.load %p, %live : {P4}"""
    arrays = {"x": X, "a": i32(6, 6, 6, 6), "b": i32(2, 0, 3, 1)}
    assert_gives(body, f32(13, 0, 12, 0), m=arrays["b"] != 0, **arrays)
    with pytest.raises(hx.CompileError, match="an undefined value is used as a mask"):
        assert_gives(body, X[:4], m=np.ones(4, bool), **arrays)


BLOCK = """%c1 = arith.constant 1 : i64
%c2 = arith.constant 2 : i64
%c4 = arith.constant 4 : i64
%zero = arith.constant 0 : i32
%start = tt.make_tensor_ptr %x_ptr, [%c4, %c2], [%c1, %c4], [%zero, %zero]
    {order = array<i32: 0, 1>} : <tensor<2x2xf32>>
%block = tt.advance %start, [%down, %right] : <tensor<2x2xf32>>
"""


@pytest.mark.parametrize(("padding", "fill"), [(1, 0), (2, np.nan)])
@pytest.mark.parametrize(("down", "right"), [(1, 0), (3, 1), (-1, -1), (9, 0)])
def test_a_block_pointer_pads_what_is_outside(down, right, padding, fill):
    padded = np.pad(X.reshape(2, 4).T, 10, constant_values=fill)
    load = f"""%r = tt.load %block {{boundaryCheck = array<i32: 0, 1>, padding = {padding} : i32}}
        : !tt.ptr<tensor<2x2xf32>>"""
    expected = padded[10 + down : 12 + down, 10 + right : 12 + right]
    assert_gives(BLOCK + load, expected, x=X, down=i32(down), right=i32(right))


def test_a_block_pointer_checks_only_the_dims_that_it_names():
    store = "tt.store %block, %v {boundaryCheck = array<i32: 1>} : !tt.ptr<tensor<2x2xf32>>"
    arrays = {"x": X, "v": f32([1, 2], [3, 4])}
    after = run(BLOCK + store, down=i32(0), right=i32(1), **arrays)["x"]
    assert after.tolist() == [10, 11, 12, 13, 1, 3, 16, 17]
    with pytest.raises(hx.CompileError, match="write out of bounds: element 8 of x"):
        run(BLOCK + store, down=i32(3), right=i32(1), **arrays)


def test_a_descriptor_moves_the_part_of_a_block_that_is_inside():
    body = """%c1 = arith.constant 1 : i64
    %d = tt.make_tensor_descriptor %x_ptr, [%n], [%c1] : <f32>, <tensor<4xf32>>
    %r = tt.descriptor_load %d[%at] : !tt.tensordesc<tensor<4xf32>> -> tensor<4xf32>
    tt.descriptor_store %d[%at], %v : !tt.tensordesc<tensor<4xf32>>, tensor<4xf32>
    tt.store %v_all, %r : !v_all"""
    after = run(body, x=X, n=i32(6), at=i32(4), v=f32(1, 2, 3, 4))
    assert after["v"].tolist() == [14, 15, 0, 0]
    assert after["x"].tolist() == [10, 11, 12, 13, 1, 2, 16, 17]


def test_the_indexed_ops_of_ascend():
    arrays = {"x": X, "i": i32(3, 0, 99, 1), "m": np.array([1, 1, 0, 1], bool)}
    load = "%r = tt.indirect_load %x_ptr : <f32>, %i : !i, %m : !m -> !out"
    assert_gives(load, f32(13, 10, 0, 11), **arrays)
    store = "tt.indirect_store %x_ptr : <f32>, %i : !i, %v : !v, %m : !m"
    assert run(store, v=f32(1, 2, 3, 4), **arrays)["x"][:4].tolist() == [2, 4, 12, 1]
    select = """%c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %r = ascend.index_select_simd %x_ptr, %i, 0, [%c2, %c4], [%c1, %c1], [-1, 2]
        : !tt.ptr<f32>, !i -> !out"""
    assert_gives(select, X.reshape(2, 4)[[1, 0, 1], 1:3], x=X, i=i32(1, 0, 1))


SWAP = """tt.func private @walk(%p: !tt.ptr<f32>, %q: !tt.ptr<f32>, %n: i32) -> !tt.ptr<f32> {
  %one = arith.constant 1 : i32
  %lanes = tt.make_range {start = 0 : i32, end = 2 : i32} : tensor<2xi32>
  %kept = arith.addi %lanes, %lanes : tensor<2xi32>
  cf.br ^test(%p, %q, %n : !tt.ptr<f32>, !tt.ptr<f32>, i32)
^test(%a: !tt.ptr<f32>, %b: !tt.ptr<f32>, %left: i32):
  %more = arith.cmpi sge, %left, %one : i32
  cf.cond_br %more, ^step, ^end(%a : !tt.ptr<f32>)
^step:
  %at = arith.constant 1 : index
  %two = tensor.extract %kept[%at] : tensor<2xi32>
  %moved = tt.addptr %a, %two : !tt.ptr<f32>, i32
  %less = arith.subi %left, %one : i32
  cf.br ^test(%b, %moved, %less : !tt.ptr<f32>, !tt.ptr<f32>, i32)
^end(%found: !tt.ptr<f32>):
  tt.return %found : !tt.ptr<f32>
^dead:
  %used = arith.addi %left, %less : i32
  cf.br ^step
^unreachable:
  %poison = ub.poison : !tt.ptr<f32>
  tt.return %poison : !tt.ptr<f32>
}"""


@pytest.mark.parametrize(("n", "expected"), [(0, 10), (1, -10), (2, 12), (5, -14)])
def test_branches_and_calls_carry_pointers(n, expected):
    body = """%p = tt.call @walk(%x_ptr, %y_ptr, %n) : (!x_one, !x_one, i32) -> !x_one
    %r = tt.load %p : !x_one""".replace("!x_one", "!tt.ptr<f32>")
    assert_gives(body, f32(expected), SWAP, x=X, y=-X, n=i32(n))


def test_each_program_has_its_place_in_the_grid():
    body = "\n".join(
        f"%{axis} = tt.get_program_id {axis} : i32\n%n{axis} = tt.get_num_programs {axis} : i32"
        for axis in "xyz"
    )
    body += """
    %0 = arith.muli %z, %ny : i32
    %1 = arith.addi %0, %y : i32
    %2 = arith.muli %1, %nx : i32
    %3 = arith.addi %2, %x : i32
    %4 = arith.muli %3, %nz : i32
    %p = tt.addptr %out_ptr, %3 : !tt.ptr<i32>, i32
    tt.store %p, %4 : !tt.ptr<i32>"""
    assert (run(body, grid=(2, 3, 4), out=np.zeros(24, np.int32))["out"] == np.arange(24) * 4).all()


ATOMICS = {
    "add": (np.int32, np.add),
    "and": (np.int32, np.bitwise_and),
    "or": (np.int16, np.bitwise_or),
    "xor": (np.int64, np.bitwise_xor),
    "max": (np.float32, np.fmax),
    "min": (np.int8, np.minimum),
    "umax": (np.uint32, np.maximum),
    "umin": (np.uint8, np.minimum),
    "fadd": (np.float16, np.add),
    "exch": (np.float32, lambda old, new: new),
}


@pytest.mark.parametrize("is_used", [True, False])
@pytest.mark.parametrize("kind", ATOMICS)
def test_an_atomic_takes_repeated_addresses_in_turn(kind, is_used):
    (dtype, update), random = ATOMICS[kind], np.random.default_rng(0)
    x, v = (random.integers(-100, 100, n).astype(dtype) for n in (5, 32))
    at, mask = random.integers(0, 5, 32).astype(np.int32), random.random(32) < 0.8
    body = f"""%first = arith.constant 0 : index
    %one = tensor.extract %x_base[%first] : !x_all
    %base = tt.splat %one : POINTER -> !v_all
    %p = tt.addptr %base, %i : !v_all, !i
    %r = tt.atomic_rmw {kind}, acq_rel, gpu, %p, %v, %m : (!v_all, !v, !m) -> !v
    {"tt.store %v_all, %r : !v_all" * is_used}"""
    body = body.replace("POINTER", f"!tt.ptr<{element(x)}>")
    after = run(body, x=x, v=v, i=np.where(mask, at, 99), m=mask)
    found = np.zeros_like(v)
    for lane in np.flatnonzero(mask):
        found[lane], x[at[lane]] = x[at[lane]], update(x[at[lane]], v[lane])
    assert (after["x"] == x).all() and (after["v"] == (found if is_used else v)).all()


def test_compare_and_swap_sees_what_an_earlier_lane_left():
    body = f"""{AT}%r = tt.atomic_cas acq_rel, gpu, %p, %old, %new : ({P4}, !old, !old) -> !old
    tt.store %old_all, %r : !old_all"""
    after = run(body, x=X, i=i32(1, 1, 1, 2), old=f32(11, 11, 5, 0), new=f32(5, 6, 7, 8))
    assert after["old"].tolist() == [11, 5, 5, 12] and after["x"][1:3].tolist() == [7, 12]


ADD_ONE = """%one = arith.constant 1 : i32
%zero = arith.constant 0 : i32
LOCK
%before = tt.load %total_ptr : !tt.ptr<i32>
%after = arith.addi %before, %one : i32
tt.store %total_ptr, %after : !tt.ptr<i32>
UNLOCK"""
LOCK = """scf.while : () -> () {
  %held = tt.atomic_cas acquire, gpu, %lock_ptr, %zero, %one : (!tt.ptr<i32>, i32, i32) -> i32
  %busy = arith.cmpi ne, %held, %zero : i32
  scf.condition(%busy)
} do { scf.yield }"""
EXCHANGE = "%0 = tt.atomic_rmw exch, release, gpu, %lock_ptr, %zero : (!tt.ptr<i32>, i32) -> i32"


def add_one(lock, unlock, **options):
    body = ADD_ONE.replace("UNLOCK", unlock).replace("LOCK", lock)
    return run(body, grid=5, total=i32(0), lock=i32(0), **options)["total"]


@pytest.mark.parametrize("unlock", [EXCHANGE, "tt.store %lock_ptr, %zero : !tt.ptr<i32>"])
def test_a_lock_orders_plain_stores(unlock):
    assert add_one(LOCK, unlock) == 5


@pytest.mark.parametrize("unlock", ["", EXCHANGE])
def test_stores_that_nothing_orders_are_a_race(unlock):
    with pytest.raises(hx.CompileError, match="race: element 0 of total gets 2 here, but 1 from"):
        add_one("", unlock)


@pytest.mark.parametrize("word", [1, 0])
def test_stores_of_two_widths_race_only_where_they_share_a_byte(word):
    body = """%id = tt.get_program_id x : i32
    %words = tt.bitcast %b_ptr : !tt.ptr<i8> -> !tt.ptr<i32>
    %word = tt.addptr %words, %n : !tt.ptr<i32>, i32
    tt.store %word, %n : !tt.ptr<i32>
    %byte = tt.addptr %b_ptr, %id : !tt.ptr<i8>, i32
    tt.store %byte, %v : !tt.ptr<i8>"""
    arrays = {"b": np.zeros(8, np.int8), "n": i32(word), "v": np.int8(7)}
    if word:
        assert run(body, grid=3, **arrays)["b"].tolist() == [7, 7, 7, 0, 1, 0, 0, 0]
    else:
        with pytest.raises(hx.CompileError, match="race: element 0 of b"):
            run(body, grid=3, **arrays)


def test_a_lock_that_is_never_freed_is_an_endless_loop():
    with pytest.raises(hx.CompileError, match=r"never ends.*in program \(1, 0, 0\)"):
        add_one(LOCK, "")


def test_an_endless_loop_that_changes_something_meets_the_step_limit():
    count = "%1 = tt.atomic_rmw add, relaxed, gpu, %total_ptr, %one : (!tt.ptr<i32>, i32) -> i32"
    with pytest.raises(hx.CompileError, match="more than 20000 steps"):
        add_one(LOCK.replace("scf.yield", f"{count}\nscf.yield"), "", max_steps=20000)


def test_print_has_the_format_of_triton(capsys):
    body = """tt.print " here" {hex = false, isSigned = array<i32>}
    tt.print " x: " {hex = false, isSigned = array<i32: 0>} : %x : !x
    tt.print " n: " {hex = false, isSigned = array<i32: 1, 0>} : %n, %n : i8, i8
    tt.print " n: " {hex = true, isSigned = array<i32: 1>} : %n : i8"""
    run(body, x=np.arange(12, dtype=np.float32).reshape(1, 12) / 2, n=np.int8(-2))
    lines = capsys.readouterr().out.splitlines()
    assert lines[:3] + lines[12:] == [
        "pid (0, 0, 0) here",
        "pid (0, 0, 0) idx (0,  0) x: 0.000000",
        "pid (0, 0, 0) idx (0,  1) x: 0.500000",
        "pid (0, 0, 0) idx (0, 11) x: 5.500000",
        "pid (0, 0, 0) idx () n: (operand 0) -2",
        "pid (0, 0, 0) idx () n: (operand 1) 254",
        "pid (0, 0, 0) idx () n: 0xfe",
    ]


def test_a_false_assertion_names_its_lane():
    assert run('tt.assert %m, "no" : !m', m=np.ones(2, bool))["m"].all()
    with pytest.raises(hx.CompileError, match=r"assertion failed: no \(at index \[1\]\), in prog"):
        run('tt.assert %m, "no" : !m', m=np.array([True, False]))


def test_keys_start_at_the_first_argument_and_messages_use_names():
    text = kernel("tt.store %y_all, %x : !y_all", {"x": X, "y": X})
    report = hx.run(text, {"arg0": X.reshape(2, 4), "y": -X}, "tensor")
    assert list(report.outputs) == ["arg0", "arg1"] and report.outputs["arg0"].shape == (2, 4)
    assert (report.outputs["arg1"] == X).all() and "x 2x4 float32, y 8 float32" in str(report)
    with pytest.raises(hx.CompileError, match=r"y \(!tt.ptr<f32>\) needs dtype float32"):
        hx.run(text, [X, X.astype(int)], "tensor")


def test_seeding_needs_a_size_and_keeps_indices_in_range():
    text = kernel(f"{AT}%r = tt.load %p : {P4}", {"x": X, "i": i32(0, 0, 0, 0)})
    with pytest.raises(hx.CompileError, match="cannot make up x, since its size depends"):
        hx.run(text, level="tensor")
    assert hx.run(text, level="tensor", size=8).inputs["arg1"].max() < 8
