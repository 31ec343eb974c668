"""What Triton means by its marks and attributes, against NumPy, at each level and through text."""

import itertools

import numpy as np
import pytest

import hfusion_xdsl as hx

KERNEL = 'attributes {global_kernel = "local"}'
SATURATE = '{overflow_mode = "saturate"}'
FLOATS = [0, 2.7, -2.7, 127.9, 128, -129, 255.5, 300.7, -300.7, 40000, -40000, 65000]


def dtype(name):
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def signless(name):
    return name.replace("u", "i")


def check(text, inputs, *expected):
    """The text gives these results, and so does what the conversion and the lowering print."""
    named = hx.to_mlir(hx.apply(text, "convert-triton-to-hfusion"))
    loops = hx.to_mlir(hx.compile(text, "loops"))
    for program, level in ((text, "tensor"), (named, "tensor"), (loops, "loops"), (loops, "a5")):
        outputs = hx.run(program, inputs, level).outputs
        for number, want in enumerate(expected):
            got = outputs[f"result{number}"].view(want.dtype).reshape(want.shape)
            np.testing.assert_array_equal(got, want, f"{level}:\n{program}")


def cast(form, op, source, result, count, marks=(), attributes=KERNEL):
    """A cast of each element: on the tensor, as a named op, in a region, or in a scalar loop."""
    a, b = signless(source), signless(result)

    def marked(type):
        return "\n".join(f"annotation.mark %y {mark} : {type}" for mark in marks)

    scalar = f"%y = {op} %v : {a} to {b}\n{marked(b)}"
    body = {
        "tensor": f"%y = {op} %x : !a to !b\n{marked('!b')}\nreturn %y : !b",
        "named": f"""%y = hfusion.cast {{round_mode = #hfusion.round_mode<truncwithoverflow>,
              cast = #hfusion.type_fn<cast_{"un" * (op == "arith.fptoui")}signed>}}
              ins(%x : !a) outs(%e : !b) -> !b
            {marked("!b")}
            return %y : !b""",
        "loop": f"""%c0 = arith.constant 0 : index
            %c1 = arith.constant 1 : index
            %n = arith.constant {count} : index
            %m = memref.alloc() : memref<{count}x{b}>
            scf.for %i = %c0 to %n step %c1 {{
              %v = tensor.extract %x[%i] : !a
              {scalar}
              memref.store %y, %m[%i] : memref<{count}x{b}>
            }}
            %r = bufferization.to_tensor %m restrict : memref<{count}x{b}>
            return %r : !b""",
    }[form]
    return f"""!a = tensor<{count}x{a}>
        !b = tensor<{count}x{b}>
        func.func @f(%x: !a) -> !b {attributes} {{
          %e = tensor.empty() : !b
          {body}
        }}"""


def clipped(values, result):
    limits = np.iinfo(dtype(result))
    return np.array([min(max(int(v), limits.min), limits.max) for v in values], dtype(result))


INTEGER_CASTS = ["i32-i8", "i16-u8", "i64-i32", "u32-u16", "i8-u8", "u32-i32"]
FLOAT_CASTS = ["f16-i8", "f32-u8", "f32-i16"]


def in_each_form(casts):
    """A named op differs from a plain one only in how it is recognised, so two of those do."""
    return [*itertools.product(casts, ["tensor", "loop"]), *((each, "named") for each in casts[:2])]


@pytest.mark.parametrize(("types", "form"), in_each_form(INTEGER_CASTS))
def test_a_marked_integer_cast_saturates(types, form):
    source, result = types.split("-")
    limits = np.iinfo(dtype(source))
    x = clipped([0, 1, -1, 100, 127, 128, -129, 256, 70000, limits.min, limits.max] * 2, source)
    marks = [SATURATE]
    if "u" in types:
        marks += [f"{{saturate_src_unsigned = {str('u' in source).lower()}}}"]
        marks += [f"{{saturate_dst_unsigned = {str('u' in result).lower()}}}"]
    op = "arith.bitcast" if source[1:] == result[1:] else "arith.trunci"
    check(cast(form, op, source, result, len(x), marks), [x], clipped(x, result))


@pytest.mark.parametrize(("types", "form"), in_each_form(FLOAT_CASTS))
def test_a_float_wraps_in_a_kernel_unless_it_is_marked(types, form):
    source, result = types.split("-")
    x, op = np.array(FLOATS * 2, dtype(source)), f"arith.fpto{'u' if 'u' in result else 's'}i"
    check(cast(form, op, source, result, len(x)), [x], x.astype(np.int32).astype(dtype(result)))
    check(cast(form, op, source, result, len(x), [SATURATE]), [x], clipped(x, result))


def test_a_float_keeps_its_sign_whatever_a_mark_says():
    x, marks = np.float32(FLOATS), [SATURATE, "{saturate_src_unsigned = true}"]
    check(cast("loop", "arith.fptosi", "f32", "i8", len(x), marks), [x], clipped(x, "i8"))


def test_other_casts_stay_as_they_are():
    x = np.float32(FLOATS)
    check(cast("tensor", "arith.fptosi", "f32", "i8", len(x), (), ""), [x], clipped(x, "i8"))
    x, marks = x.astype(np.int32), ['{overflow_mode = "trunc"}']
    check(cast("tensor", "arith.trunci", "i32", "i8", len(x), marks), [x], x.astype(np.int8))


def test_marks_whose_cast_was_folded_away_get_a_warning():
    text = f"""func.func @f(%x: tensor<4xi8>) -> tensor<4xi8> {{
      annotation.mark %x {{saturate_src_unsigned = false}} : tensor<4xi8>
      annotation.mark %x {{saturate_dst_unsigned = true}} : tensor<4xi8>
      annotation.mark %x {SATURATE} : tensor<4xi8>
      return %x : tensor<4xi8>
    }}"""
    (warning,) = hx.run(text, level="loops").remarks
    assert "2:7: warning: no cast is left for this mark" in str(warning)


def shaped(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def arg_reduction(form, shape, axis, element, kind, left):
    """Its seed beats every value, and its position is -1."""
    kept, type = shape[:axis] + shape[axis + 1 :], signless(element)
    order = {"max": "gt", "min": "lt"}[kind]
    test = "cmpf o" if "f" in element else f"cmpi {element[0].replace('i', 's')}"
    seed = {"f32": "1.0e30", "i32": "1000", "u8": "-1"}[element] if kind == "max" else None
    seed = seed or {"f32": "-1.0e30", "i32": "-1000", "u8": "0"}[element]
    operands = "outs(%seed, %nowhere : !v, !p) dimensions = " + f"[{axis}]"
    reduction = f"""linalg.reduce ins(%x, %at : !x, !at) {operands}
        {{reduce_mode = "{kind}_with_index", tie_break_left = "{left}"}}
        (%a: {type}, %i: i32, %b: {type}, %j: i32) {{
          %wins = arith.{test}{order}, %a, %b : {type}
          %v = arith.select %wins, %a, %b : {type}
          %p = arith.select %wins, %i, %j : i32
          linalg.yield %v, %p : {type}, i32
        }}"""
    if form != "adapter":
        inputs = "%x : !x" if form == "counted" else "%x, %at : !x, !at"
        unsigned = str("u" in element).lower()
        reduction = f"""hfusion.reduce_with_index
            {{tie_break_left = {left}, unsigned_src = {unsigned}}} <{kind}>
            ins({inputs}) {operands} -> !v, !p"""
    return f"""!x = {shaped(shape, type)}
        !at = {shaped(shape, "i32")}
        !v = {shaped(kept, type)}
        !p = {shaped(kept, "i32")}
        func.func @f(%x: !x, %at: !at) -> (!v, !p) {{
          %seed = arith.constant dense<{seed}> : !v
          %nowhere = arith.constant dense<-1> : !p
          %r:2 = {reduction}
          return %r#0, %r#1 : !v, !p
        }}"""


@pytest.mark.parametrize("left", [True, False])
@pytest.mark.parametrize(
    ("form", "shape", "axis", "element", "kind"),
    [
        ("adapter", (100,), 0, "i32", "min"),
        ("adapter", (5, 70), 1, "f32", "max"),
        ("adapter", (20, 8), 0, "u8", "max"),
        ("named", (2, 9, 4), 1, "u8", "min"),
        ("counted", (5, 70), 1, "f32", "min"),
    ],
)
def test_argmax_ignores_its_seed_and_nans(form, shape, axis, element, kind, left):
    x = (np.random.default_rng(0).integers(-2, 3, shape) * 50 + 3).astype(dtype(element))
    ranked = x
    if element == "f32":
        x[:, 0] = x[:, -1] = x[2] = np.nan
        ranked = np.where(np.isnan(x), np.float32(-np.inf if kind == "max" else np.inf), x)
    find = getattr(np, f"arg{kind}")
    at = find(ranked, axis) if left else shape[axis] - 1 - find(np.flip(ranked, axis), axis)
    text = arg_reduction(form, shape, axis, element, kind, str(left).lower())
    inputs = [x, np.indices(shape, np.int32)[axis]]
    check(text, inputs, np.asarray(getattr(np, kind)(ranked, axis)), np.asarray(at, np.int32))


def custom_reduction(shape, axis, attributes=KERNEL):
    kept = shape[:axis] + shape[axis + 1 :]
    return f"""!x = {shaped(shape, "i32")}
        !r = {shaped(kept, "i32")}
        func.func @f(%x: !x) -> (!r, !r, !r) {attributes} {{
          %e = tensor.empty() : !r
          %r:2 = linalg.reduce ins(%x, %x : !x, !x) outs(%e, %e : !r, !r) dimensions = [{axis}]
            (%a: i32, %b: i32, %first: i32, %sum: i32) {{
              %s = arith.addi %b, %sum : i32
              linalg.yield %first, %s : i32, i32
            }}
          %xor = linalg.reduce {{ arith.xori }} ins(%x : !x) outs(%e : !r) dimensions = [{axis}]
          return %r#0, %r#1, %xor : !r, !r, !r
        }}"""


@pytest.mark.parametrize(
    ("shape", "axis"), [((70,), 0), ((1,), 0), ((4, 16), 0), ((4, 16), 1), ((2, 1, 8), 1)]
)
def test_a_reduction_into_an_empty_tensor_starts_from_the_first_element(shape, axis):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int32)
    expected = x.take(0, axis), x.sum(axis, np.int32), np.bitwise_xor.reduce(x, axis)
    check(custom_reduction(shape, axis), [x], *map(np.asarray, expected))


def test_outside_a_kernel_an_empty_init_is_a_fault():
    with pytest.raises(hx.CompileError, match="undefined value reaches result0"):
        hx.run(custom_reduction((8,), 0, ""), level="tensor")


ATOMIC = """linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%m : !m) outs(%m : !m) attrs = {GenericAtomicRMW = "fadd"} {
    ^bb0(%a: f32, %b: f32):
      linalg.yield %a : f32
    }
    %y = tensor.empty() : !t"""
NOT_IMPLEMENTED = {
    "tl.cumsum": "%y = call @triton_cumsum_0(%x) : (!t) -> !t",
    "tl.atomic_add": ATOMIC,
}


@pytest.mark.parametrize("name", NOT_IMPLEMENTED)
def test_an_error_names_the_function_that_the_author_wrote(name):
    text = f"""!t = tensor<4x4xf32>
    !m = memref<4xf32>
    func.func private @triton_cumsum_0(!t) -> !t
    func.func @f(%x: !t, %m: !m) -> !t {KERNEL} {{
      {NOT_IMPLEMENTED[name]}
      return %y : !t
    }}"""
    for action in (hx.run, hx.compile):
        with pytest.raises(hx.CompileError, match=f"5:7: error: in {name}: "):
            action(text)
    with pytest.raises(hx.CompileError) as error:
        hx.run(text.replace(KERNEL, ""))
    assert name not in str(error.value)


def test_a_mark_on_a_scalar_counts_in_a_function_with_no_tensors():
    text = """func.func @f(%x: i32) -> i8 {
      %r = arith.trunci %x : i32 to i8
      annotation.mark %r {overflow_mode = "saturate"} : i8
      return %r : i8
    }"""
    assert hx.run(hx.compile(text), [300]).outputs["result0"] == 127
