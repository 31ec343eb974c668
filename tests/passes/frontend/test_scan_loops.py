"""The loops that Triton's adapter writes for `tl.associative_scan`."""

import numpy as np
import pytest

import hfusion_xdsl as hx

COMBINERS = {
    "max": "%r0 = arith.maxsi %a0, %b0 : !e\n%r1 = arith.xori %b1, %a1 : !e",
    "affine": """%r0 = arith.muli %a0, %b0 : !e
        %p = arith.muli %a1, %b0 : !e
        %r1 = arith.addi %p, %b1 : !e""",
    "difference": "%r0 = arith.subi %a0, %b0 : !e\n%r1 = arith.addi %a1, %b1 : !e",
    "counted": """%r0 = arith.addi %a0, %b0 : !e
        %n = arith.index_cast %k : index to !e
        %r1 = arith.addi %a1, %n : !e""",
}
COMBINERS["floats"] = COMBINERS["affine"].replace("muli", "mulf").replace("addi", "addf")
MEANINGS = {
    "max": lambda a, b, k: (np.maximum(a[0], b[0]), a[1] ^ b[1]),
    "affine": lambda a, b, k: (a[0] * b[0], a[1] * b[0] + b[1]),
    "difference": lambda a, b, k: (a[0] - b[0], a[1] + b[1]),
    "counted": lambda a, b, k: (a[0] + b[0], a[1] + k),
}
MEANINGS["floats"] = MEANINGS["affine"]


def dump(combiner, shape, axis, reverse, end):
    """It scans `x` and `y`, and leaves the second result in `y`."""

    def both(line):
        return "\n".join(line.replace("#", str(n)) for n in (0, 1))

    def at(k):
        return ", ".join(k if dim == axis else "%row" for dim in range(len(shape)))

    dims = "x".join(map(str, shape))
    return f"""!e = {"f32" if combiner == "floats" else "i32"}
    !m = memref<{dims}x!e>
    !t = tensor<{dims}x!e>
    func.func @f(%x0: !m, %x1: !m) attributes {{global_kernel = "local"}} {{
      {both("%c# = arith.constant # : index")}
      %end = arith.constant {end} : index
      %rows = arith.constant {shape[-1 - axis]} : index
      %first = arith.constant {shape[axis] - 1 if reverse else 0} : index
      {both("%t# = bufferization.to_tensor %x# restrict : !m")}
      {both("%s# = memref.alloc() : !m")}
      {"scf.for %row = %c0 to %rows step %c1 {" * (len(shape) - 1)}
      {both(f"%f# = tensor.extract %t#[{at('%first')}] : !t")}
      {both(f"memref.store %f#, %s#[{at('%first')}] : !m")}
      scf.for %k = %c1 to %end step %c1 {{
        %here = arith.{"subi" if reverse else "addi"} %first, %k : index
        %last = arith.{"addi" if reverse else "subi"} %here, %c1 : index
        {both(f"%a# = memref.load %s#[{at('%last')}] : !m")}
        {both(f"%b# = tensor.extract %t#[{at('%here')}] : !t")}
        {COMBINERS[combiner]}
        {both(f"memref.store %r#, %s#[{at('%here')}] : !m")}
      }}
      {"}" * (len(shape) - 1)}
      %y = bufferization.to_tensor %s1 restrict : !m
      bufferization.materialize_in_destination %y in writable %x1 : (!t, !m) -> ()
      return
    }}"""


@pytest.mark.parametrize(
    ("combiner", "shape", "axis", "reverse", "is_regrouped"),
    [
        ("max", (3, 7), 1, False, True),
        ("affine", (5, 8), 0, True, True),
        ("affine", (6,), 0, False, True),
        ("difference", (3, 7), 1, True, False),
        ("counted", (6,), 0, False, False),
        ("floats", (9,), 0, True, False),
    ],
)
def test_only_an_associative_loop_is_regrouped(combiner, shape, axis, reverse, is_regrouped):
    x = np.random.default_rng(0).integers(-(2**31), 2**31, (2, *shape), np.int32)
    x = np.float32(x / 2**30) if combiner == "floats" else x
    expected = x.copy()
    rows = np.moveaxis(expected, axis + 1, 1)[:, :: -1 if reverse else 1, ..., None]
    for k in range(1, shape[axis]):
        rows[:, k] = MEANINGS[combiner](rows[:, k - 1], rows[:, k], k)
    report = hx.run(dump(combiner, shape, axis, reverse, shape[axis]), list(x))
    np.testing.assert_array_equal(report.outputs["arg1"], expected[1])
    assert report.matches
    # In order, a step loads at most two terms, and stores only the total that is used.
    most = 0 if is_regrouped else 3 * x[0].size * hx.A5.scalar_access_cycles
    assert report.statistics.cycles.scalar <= most


def test_a_loop_that_stops_early_is_no_scan():
    assert "tt.scan" not in hx.to_mlir(
        hx.apply(dump("max", (6,), 0, False, 5), "hfusion-promote-allocs")
    )


def test_a_scalar_loop_loads_each_element_of_a_scan_once():
    text = """func.func @f(%x: memref<64xi32>, %y: memref<256xi32>) attributes {global_kernel = "local"} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c64 = arith.constant 64 : index
      %t = bufferization.to_tensor %x restrict : memref<64xi32>
      %s = hfusion.cumsum %t : tensor<64xi32> cum_dims = [0] reverse = false -> tensor<64xi32>
      scf.for %i = %c0 to %c64 step %c1 {
        %v = tensor.extract %s[%i] : tensor<64xi32>
        %at = arith.index_cast %v : i32 to index
        memref.store %v, %y[%at] : memref<256xi32>
      }
      return
    }"""
    x, y = np.arange(64, dtype=np.int32) % 4, np.zeros(256, np.int32)
    report = hx.run(text, [x, y.copy()])
    y[x.cumsum()] = x.cumsum()
    np.testing.assert_array_equal(report.outputs["arg1"], y)
    assert report.statistics.instructions["memref.load"] == 64
