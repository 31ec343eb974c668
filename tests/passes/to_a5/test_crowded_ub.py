"""A temporary that would leave no room for the tiles goes to a workspace."""

import numpy as np

import hfusion_xdsl as hx
from differential.case import Case
from hfusion_xdsl.diagnostics import collect_remarks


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
