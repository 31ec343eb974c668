"""A temporary that would leave no room for the tiles goes to a workspace, or is loaded again."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from differential.case import Case
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.language import jit, tl


def temporaries(sizes, order, spaces=None):
    """Doubles each input into a temporary, and later that into an output. `order` names each
    temporary twice: where it is written, and where it is read."""
    arguments, body, inputs, expected = [], [], [], {}
    for k, size in enumerate(sizes):
        arguments += (f"%{name}{k}: memref<{size}xf32>" for name in "xy")
        inputs += [np.arange(size, dtype=np.float32) + k, np.zeros(size, np.float32)]
        expected[f"arg{2 * k + 1}"] = 4 * inputs[-2]
    for at, k in enumerate(order):
        plain, own = (f"memref<{sizes[k]}xf32{space}>" for space in ("", (spaces or {}).get(k, "")))
        source, target = f"%t{k}[%i] : {own}", f"%y{k}[%i] : {plain}"
        if at == order.index(k):
            body.append(f"%t{k} = memref.alloc() : {own}")
            source, target = f"%x{k}[%i] : {plain}", source
        body.append(f"""affine.for %i = 0 to {sizes[k]} {{
          %a = affine.load {source}
          %b = arith.addf %a, %a : f32
          affine.store %b, {target}
        }}""")
    lines = [f"func.func @main({', '.join(arguments)}) {{", *body, "return", "}"]
    return "\n".join(lines), inputs, expected


def test_gaps_between_temporaries_that_are_too_small_for_a_tile():
    text, inputs, expected = temporaries([10000, 10000, 19000, 13000], [1, 3, 2, 0, 1, 3, 2, 0])
    Case(text, inputs, expected).check()
    lowered = hx.to_mlir(hx.apply(hx.parse(text), "loops-to-a5"))
    assert lowered.count("hfusion.workspace") < 4  # Some still stay in UB.


def test_a_temporary_gives_way_to_a_later_buffer_that_must_be_in_ub():
    Case(*temporaries([20000, 50000], [0, 1, 1, 0], {1: ", #hivm.address_space<ub>"})).check()


def test_a_small_ub_keeps_room_for_tiles():
    """Also where the passes are run one by one, with no second try."""
    Case(*temporaries([400, 400], [0, 1, 0, 1]), ub_bytes=4096).check(["round_trip"])


def test_a_second_try_repeats_no_remark():
    text, _, _ = temporaries([20000, 50000], [0, 1, 1, 0], {1: ", #hivm.address_space<ub>"})
    scalar_store = """%c0 = arith.constant 0 : index
      %first = memref.load %x0[%c0] : memref<20000xf32>
      memref.store %first, %y0[%c0] : memref<20000xf32>
      return"""
    with collect_remarks() as remarks:
        hx.apply(hx.parse(text.replace("return", scalar_store)), "loops-to-a5{cores=3}")
    assert sum("runs on one core" in remark.message for remark in remarks) == 1


@jit
def centred(x, y, n, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    at = tl.arange(0, ROWS)[:, None] * n + tl.arange(0, WIDTH)[None, :]
    inside = tl.arange(0, WIDTH)[None, :] < n
    rows = tl.load(x + at, mask=inside, other=0)
    tl.store(y + at, rows - tl.sum(rows, 1)[:, None], mask=inside)


@pytest.mark.parametrize(("rows", "width"), [(1, 32768), (4, 8192)])
def test_a_kept_load_is_given_up_for_a_smaller_ub(rows, width):
    x = np.random.default_rng(0).integers(-99, 99, (rows, width - 5), np.int32)
    inputs = [x, np.zeros_like(x), np.int32(width - 5)]
    loops = centred.warmup(*inputs, rows, width, grid=(1,)).asm["loops"]
    assert f"{width}xi32>" in "".join(line for line in loops.splitlines() if "alloc" in line)
    report = hx.run(hx.apply(loops, "loops-to-a5{ub_bytes=32768}"), inputs)
    np.testing.assert_array_equal(report.outputs["arg1"], x - x.sum(1, keepdims=True))
    assert report.statistics.peak_ub <= 32768


@jit
def sums(x, y):
    rows, columns = tl.arange(0, 16), tl.arange(0, 64)
    block = tl.load(x + tl.program_id(0) * 1024 + rows[:, None] * 64 + columns[None, :])
    out = y + tl.program_id(0) * 81
    tl.store(out + rows, tl.sum(block, 1))
    tl.store(out + 16 + columns, tl.sum(block, 0))
    tl.store(out + 80, tl.max(tl.reshape(block, 1024)) + tl.sum(block))


def test_so_is_one_that_is_read_in_another_shape():
    x = np.random.default_rng(0).integers(-9999, 9999, (2, 16, 64), np.int32)
    inputs = [x, np.zeros((2, 81), np.int32)]
    loops = sums.warmup(*inputs, grid=(2,)).asm["loops"]
    assert "memref.alloc() : memref<16x64xi32>" in loops
    report = hx.run(hx.apply(loops, "loops-to-a5{ub_bytes=4096}"), inputs, grid=2)
    expected = np.c_[x.sum(2), x.sum(1), x.max((1, 2)) + x.sum((1, 2))]
    np.testing.assert_array_equal(report.outputs["arg1"], expected)


KEPT = """func.func @main(%x: memref<?xf32>, %y: memref<?xf32>, %a: i32, %b: i32, %c: i32, %d: i32,
                %e: i32, %f: i32) attributes {{global_kernel = "local"}} {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %filled = arith.constant {filled} : index
  %all = arith.constant 4096 : index
  %kept = memref.alloc() : memref<4096xf32>
  scf.for %i = %zero to %filled step %one {{
    %v = memref.load %x[%i] : memref<?xf32>
    memref.store %v, %kept[%i] : memref<4096xf32>
  }}
  scf.for %i = %zero to %all step %one {{
    %v = memref.load %kept[%i] : memref<4096xf32>
    %j = arith.addi %i, %one : index
    memref.store %v, {target}[%j] : memref<?xf32>
  }}
  return
}}"""


def test_a_load_stays_if_its_source_is_written_or_more_is_read_than_was_loaded():
    hx.apply(KEPT.format(filled=4096, target="%y"), pipeline := "loops-to-a5{ub_bytes=8192}")
    for filled, target in ((4096, "%x"), (4095, "%y")):
        with pytest.raises(hx.CompileError, match="these buffers are live"):
            hx.apply(KEPT.format(filled=filled, target=target), pipeline)


def test_a_kept_load_may_index_itself():
    text = KEPT.format(filled=4096, target="%y").replace("f32", "i32")
    twice = """%u = memref.load %kept[%i] : memref<4096xi32>
    %k = arith.index_cast %u : i32 to index
    %v = memref.load %kept[%k]"""
    text = text.replace("%v = memref.load %kept[%i]", twice)
    x = np.random.default_rng(0).permutation(4096).astype(np.int32)
    report = hx.run(hx.apply(text, "loops-to-a5{ub_bytes=8192}"), [x, np.zeros(4097, np.int32)])
    np.testing.assert_array_equal(report.outputs["arg1"][1:], x[x])
