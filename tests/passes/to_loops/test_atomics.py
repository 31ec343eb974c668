"""Atomics at every level, against NumPy. Each array ends at its last active element."""

import numpy as np
import pytest
from xdsl.passes import ModulePass

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl
from support import ttir, vendor

DATA = np.array([5, -1, 0, 3, 3, 3, -7, 2], np.int32)
R, C = np.arange(4)[:, None], np.arange(8)[None, :]
UPDATES = {
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "xor": np.bitwise_xor,
    "xchg": lambda old, new: new,
}
LANES = {
    "tail": lambda r, c, data, n: (r * 8 + c, c < n),
    "one row": lambda r, c, data, n: (r * 0 + c, r < n),
    "strided rows": lambda r, c, data, n: (r * n + c, c < 7),
    "scattered": lambda r, c, data, n: (data + r * 0, data >= 0),
}


@jit
def update(memory, values, found, data, n, LANES: tl.constexpr, OP: tl.constexpr):
    r, c = tl.arange(0, 4)[:, None], tl.arange(0, 8)[None, :]
    offsets, mask = LANES(r, c, tl.load(data + c), n)
    own = tl.program_id(0) * 32 + r * 8 + c
    old = OP(memory + offsets, tl.load(values + own), mask=mask)
    if found is not None:
        tl.store(found + own, old)


def at_loops(launch):
    """The outputs of the text of that level, which is read back."""
    inputs = list(launch.report.inputs.values())
    return hx.run(launch.asm["loops"], inputs, "loops", grid=2).outputs


@pytest.mark.parametrize(
    ("lanes", "n", "kind", "dtype", "is_used", "transfers"),
    [
        ("tail", 5, "add", np.float32, False, 1),
        ("tail", 5, "add", np.int32, True, None),
        ("tail", 0, "max", np.uint16, False, None),
        ("one row", 3, "min", np.int8, False, 3),
        ("strided rows", 8, "add", np.float16, False, 1),
        ("strided rows", 3, "xchg", np.int64, True, None),
        ("scattered", 0, "max", np.float32, False, 24),
        ("scattered", 0, "xor", np.int16, True, None),
    ],
)
def test_active_lanes_update_in_turn(lanes, n, kind, dtype, is_used, transfers):
    offsets, mask, _ = np.broadcast_arrays(*LANES[lanes](R, C, DATA[C], n), R + C)
    random = np.random.default_rng(0)
    memory = random.integers(-99, 99, 1 + offsets[mask].max(initial=0)).astype(dtype)
    values = random.integers(-99, 99, (2, 4, 8)).astype(dtype)
    found, want, want_found = np.ones_like(values), memory.copy(), np.zeros_like(values)
    for lane in map(tuple, np.argwhere([mask, mask])):
        want_found[lane] = want[at := offsets[lane[1:]]]
        want[at] = UPDATES[kind](want[at], values[lane])
    op = getattr(tl, f"atomic_{kind}")
    launch = update[(2,)](memory, values, found if is_used else None, DATA, n, LANES[lanes], op)
    np.testing.assert_array_equal(memory, want)
    np.testing.assert_array_equal(at_loops(launch)["arg0"].view(dtype), want)
    np.testing.assert_array_equal(found, want_found if is_used else 1)
    assert ("sync_block_lock lock_var" in launch.asm["a5"]) == (transfers is None)
    assert transfers is None or launch.report.statistics.dma_stores == 2 * transfers
    stored = (op for op in launch.report.module.walk() if op.name == "memref.store")
    assert not any("gm" in str(op.memref.type) for op in stored)


@jit
def take_over(lock, latest, before, count):
    lanes = tl.arange(0, 8)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    held = tl.load(latest + lanes)
    tl.debug_barrier()
    tl.store(lock, 0)
    tl.store(before + tl.program_id(0) * 8 + lanes, held)
    tl.device_print("done")
    tl.device_assert(held < 100, "too large")
    tl.atomic_add(count, 1)
    if tl.program_id(0) < 0:
        tl.store(latest, 0)


@vendor.needs_vendor
def test_a_spin_lock_keeps_its_loads_and_lowers_to_the_vendors_routines(monkeypatch):
    monkeypatch.setenv("HFUSION_SAMPLE", "2")  # No program can be left out.
    lock, count, before = (np.zeros(n, np.int32) for n in (1, 1, (3, 8)))
    launch = take_over[(3,)](lock, DATA.copy(), before, count, debug=True)
    assert (lock[0], count[0]) == (0, 3) and (before == DATA).all()
    assert launch.report.printed == [" done\n"] * 3
    code = launch.asm["a5"]
    assert code.index("hivm.hir.load") < code.index("sync_block_unlock") < code.index("atomic =")
    loads = [op for op in launch.report.module.walk() if op.name == "memref.load"]
    assert loads and not any("gm" in str(op.memref.type) for op in loads)  # A cache would be stale.
    assert vendor.lowering_fault(code) is None
    assert hx.to_mlir(hx.parse(code)) == code


def test_a_loop_of_atomics_repeats_each_update():
    @jit
    def kernel(total, x, n):
        lanes = tl.arange(0, 8)
        for row in range(n):
            tl.atomic_add(total + lanes, tl.load(x + row * 8 + lanes))
        for _ in range(n):
            tl.atomic_add(total + 8, 2)

    total, x = np.ones(9, np.int32), np.arange(40, dtype=np.int32).reshape(5, 8)
    kernel[(2,)](total, x, 5)
    assert total.tolist() == [*(1 + 2 * x.sum(0)), 21]


NAMED = """!m = memref<8xi32>
!t = tensor<8xi32>
func.func @f(%m: !m, %x: !t, %y: !t) -> !t {
  %old = hfusion.atomic_cas ins(%x, %y : !t, !t) outs(%m : !m) -> !t
  hivm.hir.store ins(%x : !t) outs(%m : !m) atomic = <add>
  %held = bufferization.to_memref %y : !m
  hfusion.store {atomic_kind = #hfusion.atomic_kind<umin>} ins(%held : !m) outs(%m : !m)
  return %old : !t
}"""


@pytest.mark.parametrize("level", ["tensor", "loops", "a5"])
def test_the_vendors_ops(level):
    x, y = np.int32([5, 0, 0, 3, 1, 3, 7, 1]), np.int32([9, 4, -1, 2, 8, -9, 1, 7])
    report = hx.run(NAMED, [DATA, x, y], level, cores=2 if level == "a5" else 1)
    want = np.minimum((np.where(x == DATA, y, DATA) + x).view(np.uint32), y.view(np.uint32))
    assert report.matches and report.outputs["result0"].tolist() == DATA.tolist()
    assert report.outputs["arg0"].view(np.uint32).tolist() == want.tolist()


def test_an_exchange_leaves_the_old_values_in_a_memref_input():
    text = """!m = memref<8xi32>
    func.func @f(%m: !m, %new: !m) -> tensor<8xi32> {
      %given = bufferization.to_tensor %new : !m
      hfusion.atomic_xchg ins(%new : !m) outs(%m : !m)
      return %given : tensor<8xi32>
    }"""
    report = hx.run(text, [DATA, -DATA])
    got = [report.outputs[name] for name in ("arg0", "arg1", "result0")]
    assert report.matches and np.array_equal(got, [-DATA, DATA, -DATA])


RMW = """!i = memref<8xi32>
func.func @f(%m: !i, %f: memref<f32>, %n: i32, %x: f32) -> i32 {
  affine.for %i = 0 to 8 {
    %a = memref.atomic_rmw addi %n, %m[%i] : (i32, !i) -> i32
    %b = memref.atomic_rmw mulf %x, %f[] : (f32, memref<f32>) -> f32
  }
  %c1 = arith.constant 1 : index
  %old = memref.atomic_rmw maxu %n, %m[%c1] : (i32, !i) -> i32
  %last = memref.atomic_rmw assign %old, %m[%c1] : (i32, !i) -> i32
  return %last : i32
}"""


def test_upstreams_atomic():
    report = hx.run(RMW, [DATA, np.array(3, np.float32), -1, 2.0])
    assert report.matches and np.array_equal(report.outputs["arg0"], DATA - 1)
    assert (report.outputs["arg1"], report.outputs["result0"]) == (768, -1)
    with pytest.raises(hx.CompileError, match="no kind muli for f32"):
        hx.parse(RMW.replace("mulf", "muli"))


@pytest.mark.parametrize(
    ("kind", "element", "dtype"), [("add", "f32", np.float32), ("max", "ui32", np.uint32)]
)
def test_a_descriptor_reduces_into_the_part_that_is_inside(kind, element, dtype):
    x, v = DATA.astype(dtype), np.int32([-4, 1, 9, 9]).astype(dtype)
    arrays = {"x": x, "v": v, "n": np.int32(7), "at": np.int32(5)}
    body = f"""%c1 = arith.constant 1 : i64
    %d = tt.make_tensor_descriptor %x_ptr, [%n], [%c1] : <{ttir.element(x)}>, <tensor<4x{element}>>
    tt.descriptor_reduce {kind}, %d[%at], %v : !tt.tensordesc<tensor<4x{element}>>, !v"""
    report, want = hx.run(ttir.kernel(body, arrays), arrays, grid=2), x.copy()
    UPDATES[kind].at(want, [5, 6, 5, 6], v[[0, 1, 0, 1]])
    assert report.matches and np.array_equal(report.outputs["arg0"].view(dtype), want)
    with pytest.raises(hx.CompileError, match="reduces by add, min or max"):
        hx.compile(ttir.kernel(body.replace(f"{kind},", "inc,"), arrays))


def test_a_float_sum_may_be_taken_in_another_order_but_not_lose_a_term():
    def program(order):
        line = "hivm.hir.store ins(%{} : tensor<1xf32>) outs(%m : memref<1xf32>) atomic = <add>\n"
        arguments = ", ".join(f"%{name}: tensor<1xf32>" for name in "abc")
        body = "".join(map(line.format, order))
        return hx.parse(f"func.func @f(%m: memref<1xf32>, {arguments}) {{\n{body}return\n}}")

    def matches(order, *terms):
        class Reorder(ModulePass):
            name = "reorder"

            def apply(self, ctx, op):
                op.body.detach_block(0)
                op.body.add_block(program(order).body.detach_block(0))

        inputs = [np.float32([term]) for term in (0, *terms)]
        return hx.check_rewrite(program("abc"), Reorder(), inputs=inputs)

    assert (report := matches("acb", 1e8, 1.5, -1e8)) and not report.exact
    assert not matches("ac", 100, 1.5, -100)


DUMP = """!m = memref<1xi32>
#i = affine_map<(i) -> (i)>
func.func private @triton_print_0(i32) attributes {hex = false, prefix = "old: "}
func.func private @triton_assert_0(i1) attributes {msg = "taken"}
func.func @f(%lock: !m, %zero: !m, %one: !m) {
  %c0 = arith.constant 0 : index
  %free = arith.constant 0 : i32
  scf.while : () -> () {
    linalg.generic {indexing_maps = [#i, #i, #i, #i], iterator_types = ["parallel"]}
        ins(%lock, %zero, %one : !m, !m, !m) outs(%lock : !m) attrs = {GenericAtomicRMW = "cas"} {
    ^bb0(%old: i32, %expected: i32, %new: i32, %out: i32):
      %same = arith.cmpi eq, %old, %expected : i32
      %kept = arith.select %same, %new, %old : i32
      linalg.yield %kept : i32
    }
    %copy = memref.alloc() : !m
    memref.copy %lock, %copy : !m to !m
    %seen = memref.load %copy[%c0] : !m
    %busy = arith.cmpi ne, %seen, %free : i32
    scf.condition(%busy)
  } do {
    scf.yield
  }
  %held = memref.load %one[%c0] : !m
  %same = arith.cmpi eq, %held, %free : i32
  call @triton_print_0(%held) : (i32) -> ()
  call @triton_assert_0(%same) : (i1) -> ()
  return
}"""


def test_a_dump_that_reads_after_its_swap_spins_and_is_stopped():
    with pytest.raises(hx.CompileError, match=r"never ends.*after the swap"):
        hx.run(DUMP, [np.int32([0]), np.int32([0]), np.int32([1])])


@pytest.mark.parametrize("level", ["tensor", "a5"])
def test_a_dump_prints_and_asserts(level, capsys):
    text = DUMP if level == "tensor" else hx.compile(DUMP)
    with pytest.raises(hx.CompileError, match="assertion failed: taken"):
        hx.run(text, [np.int32([0]), np.int32([3]), np.int32([7])])
    assert capsys.readouterr().out == "old: 7\n"
