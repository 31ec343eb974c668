"""TTIR kernels for tests, with the pointer arithmetic written for them."""

import numpy as np

import hfusion_xdsl as hx

_TYPES = {
    "bool": "i1",
    "bfloat16": "bf16",
    **{f"{sign}int{bits}": f"i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
}


def element(array):
    return _TYPES[array.dtype.name]


def tensor(shape, of):
    return f"tensor<{'x'.join(map(str, shape))}x{of}>"


def type_of(array):
    return tensor(array.shape, element(array)) if array.shape else element(array)


def kernel(body, arrays, helpers=""):
    """A kernel with a pointer `%NAME_ptr` for each array, which it loads as `%NAME`. `%NAME_all`
    points to its elements. `!NAME` and `!NAME_all` are their types."""
    aliases, arguments, lines = [], [], []
    for name, array in arrays.items():
        pointer, size = f"!tt.ptr<{element(array)}>", array.size
        every = tensor(array.shape, pointer) if array.shape else pointer
        aliases += [f"!{name} = {type_of(array)}", f"!{name}_all = {every}"]
        arguments.append(f'%{name}_ptr: {pointer} {{hfusion.name = "{name}"}}')
        if array.shape:
            offsets = tensor(array.shape, "i32")
            lines.append(f"""
            %{name}_r = tt.make_range {{start = 0 : i32, end = {size} : i32}} : tensor<{size}xi32>
            %{name}_at = tt.reshape %{name}_r : tensor<{size}xi32> -> {offsets}
            %{name}_base = tt.splat %{name}_ptr : {pointer} -> {every}
            %{name}_all = tt.addptr %{name}_base, %{name}_at : {every}, {offsets}""")
        else:
            lines.append(f"%{name}_all = tt.bitcast %{name}_ptr : {pointer} -> {pointer}")
        lines.append(f"%{name} = tt.load %{name}_all : {every}")
    head = f"tt.func public @k({', '.join(arguments)}) {{"
    return "\n".join([*aliases, head, *lines, body, "tt.return", "}", helpers])


def run(body, helpers="", *, grid=1, max_steps=2**30, **arrays):
    """What each array holds after the kernel has run in the reference, by name."""
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    text = kernel(body, arrays, helpers)
    report = hx.run(text, arrays, "tensor", grid=grid, max_steps=max_steps)
    return {
        name: out.view(arrays[name].dtype) for name, out in zip(arrays, report.outputs.values())
    }


def result(body, like, helpers="", **arrays):
    """The `%r` of `body`, whose type `!out` is that of the array `like`."""
    store = "\ntt.store %out_all, %r : !out_all"
    return run(body + store, helpers, out=np.zeros_like(like), **arrays)["out"]


def assert_gives(body, expected, helpers="", **arrays):
    expected = np.asarray(expected)
    np.testing.assert_array_equal(result(body, expected, helpers, **arrays), expected, strict=True)


def combining(kind, body, arrays, axis, reverse=False):
    """`%r` is the last result. The region has `%aN` and `%bN`, and gives `%cN`."""
    types, count = [element(array) for array in arrays.values()], len(arrays)
    arguments = ", ".join(f"%{side}{n}: {t}" for side in "ab" for n, t in enumerate(types))
    returned = ", ".join(f"%c{n}" for n in range(count))
    shape = next(iter(arrays.values())).shape
    shape = shape if kind == "scan" else shape[:axis] + shape[axis + 1 :]
    results = [f"tensor<{'x'.join(map(str, shape))}x{t}>" if shape else t for t in types]
    direction = f", reverse = {str(reverse).lower()}" if kind == "scan" else ""
    return f"""{"%first, " * (count - 1)}%r = "tt.{kind}"({", ".join(f"%{a}" for a in arrays)})
        <{{axis = {axis} : i32{direction}}}> ({{ ^bb0({arguments}):
      {body}
      tt.{kind}.return {returned} : {", ".join(types)}
    }}) : ({", ".join(f"!{name}" for name in arrays)}) -> ({", ".join(results)})"""
