"""MLIR's rules for xDSL's own ops, where xDSL checks too little or too much."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerType,
    ShapedType,
    StridedLayoutAttr,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.traits import SymbolTable
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import Shape, element_of, product, shape_of, show

_Check = Callable[[Any], None]
_CHECKS: dict[str, tuple[_Check, bool]] = {}


def check(op: Operation) -> None:
    """Verify one op, but not those in its regions."""
    if is_shaped_scalar_op(op):
        return _elementwise(op)
    if op.name == "linalg.index":
        return _index(op)
    rule, replaces = _CHECKS.get(op.name, (None, False))
    if replaces:
        _declared_types(op)
    else:
        op.verify_()
    if rule:
        rule(op)


def _rule(*names: str, replaces: bool = False) -> Callable[[_Check], _Check]:
    """Register a check that follows xDSL's, or `replaces` all but the op's declared types."""

    def register(rule: _Check) -> _Check:
        _CHECKS.update(dict.fromkeys(names, (rule, replaces)))
        return rule

    return register


def _declared_types(op: Any) -> None:
    op.get_irdl_definition().verify(op)


def _known(*values: int) -> bool:
    return DYNAMIC_INDEX not in values


def _static(op: Any, name: str, count: int, dynamic: str | None = None) -> tuple[int, ...]:
    """The list `static_<name>`, checked against its length and its operands."""
    values: tuple[int, ...] = op.properties[f"static_{name}"].get_values()
    shapes.expect_count(name.replace("_", " ") + " values", len(values), count)
    operands = getattr(op, dynamic or name)
    shapes.expect_count(f"operands for its {name}", len(operands), values.count(DYNAMIC_INDEX))
    return values


# arith and math


def is_shaped_scalar_op(op: Operation) -> bool:
    """Whether this is an `arith` or `math` op that works on each element of tensors or vectors."""
    return (
        op.name.startswith(("arith.", "math."))
        and len(op.operands) > 0
        and any(isinstance(type, ShapedType) for type in (*op.operand_types, *op.result_types))
    )


def scalar_twin(op: Operation, operands: Sequence[SSAValue]) -> Operation:
    """The same op on single elements."""
    return op.create(
        operands=operands,
        result_types=[element_of(type) for type in op.result_types],
        properties=dict(op.properties),
        attributes=dict(op.attributes),
    )


def _elementwise(op: Operation) -> None:
    """An op on tensors or vectors is valid if the shapes agree and its scalar twin is valid."""
    types = [*op.operand_types, *op.result_types]
    if op.name == "arith.select" and types[0] == i1:
        types = types[1:]
    if len({(type.name, shape_of(type)) for type in types}) > 1 or types[0].name == "memref":
        found = ", ".join(map(str, types))
        raise VerifyException(f"needs tensors or vectors of one shape, but has {found}")
    check(scalar_twin(op, Block(arg_types=map(element_of, op.operand_types)).args))


@_rule("arith.cmpi", "arith.cmpf")
def _comparison(op: Any) -> None:
    shapes.expect_types("the operand types", op.operand_types, [op.lhs.type] * 2)
    if not 0 <= op.predicate.value.data < (10 if op.name == "arith.cmpi" else 16):
        raise VerifyException(f"has no predicate number {op.predicate.value.data}")


@_rule("arith.extf", "arith.truncf")
def _float_resize(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    if op.attributes.get("roundingmode"):
        raise VerifyException("has a rounding mode, which is not supported; use hfusion.cast")
    change = "wider" if op.name == "arith.extf" else "narrower"
    if (result.bitwidth - source.bitwidth) * (1 if change == "wider" else -1) <= 0:
        raise VerifyException(f"needs a result {change} than {source}, but has {result}")


# Slices and views


def _slice(op: Any, whole: Attribute, part: Attribute) -> list[int]:
    """Check a window of `whole`, and return the dims that `part` may have kept."""
    shape = shape_of(whole)
    offsets, sizes, strides = (_static(op, n, len(shape)) for n in ("offsets", "sizes", "strides"))
    shapes.expect_element("the slice", part, "the whole", whole)
    for dim, (length, offset, size, stride) in enumerate(zip(shape, offsets, sizes, strides)):
        if any(_known(value) and value < 0 for value in (offset, size)):
            raise VerifyException(f"has a negative offset or size in dim {dim}")
        if not _known(length) or size == 0:
            continue
        # A value that is known only at run time is taken at its most harmless.
        reach = (size - 1) * stride if _known(size, stride) else 0
        if _known(offset):
            ends = (offset, offset + reach) if _known(size) else (max(offset - 1, 0),)
        else:
            ends = (abs(reach),) if _known(size) else ()
        for end in ends:
            if not 0 <= end < length and (_known(size) or offset > length):
                raise VerifyException(
                    f"reaches index {end if _known(size) else offset} of dim {dim}, which has "
                    f"size {length} (offset {_one(offset)}, size {_one(size)}, "
                    f"stride {_one(stride)})"
                )
    kept: list[int] = []
    wanted = shape_of(part)
    for dim, size in enumerate(sizes):
        if wanted[len(kept) : len(kept) + 1] == (size,):
            kept.append(dim)
    if len(kept) < len(wanted) or any(s != 1 for d, s in enumerate(sizes) if d not in kept):
        raise VerifyException(
            f"the slice must have shape {show(sizes)} (its sizes, less any of 1), "
            f"but has {show(wanted)}"
        )
    return kept


def _one(value: int) -> str:
    return show([value])[1:-1]


@_rule("tensor.extract_slice", replaces=True)
def _extract_slice(op: Any) -> None:
    _slice(op, op.source.type, op.result.type)


@_rule("tensor.insert_slice", replaces=True)
def _insert_slice(op: Any) -> None:
    _slice(op, op.dest.type, op.source.type)


def _layout(type: Any) -> tuple[int, list[int]] | None:
    """The offset and strides of a memref, unless its layout is an affine map."""
    if isinstance(type.layout, StridedLayoutAttr):
        offset, *strides = (
            DYNAMIC_INDEX if value is None else value
            for value in (type.layout.get_offset(), *type.layout.get_strides())
        )
        return offset, strides
    if type.layout.name == "none":
        shape = shape_of(type)
        return 0, [product(shape[dim + 1 :]) for dim in range(len(shape))]
    return None


def _expect_same_space(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    shapes.expect_element("the result", result, "the source", source)
    if source.memory_space != result.memory_space:
        raise VerifyException(f"cannot change the memory space, as from {source} to {result}")


def _expect_layout(type: Attribute, offset: int, strides: Shape) -> None:
    """Check that a view's type claims nothing but what follows from its operands."""
    if (claimed := _layout(type)) is None or 0 in shape_of(type):
        return
    pairs = [(offset, claimed[0])]
    pairs += [pair for *pair, size in zip(strides, claimed[1], shape_of(type)) if size != 1]
    if any(_known(actual, claim) and actual != claim for actual, claim in pairs):
        raise VerifyException(
            f"the result must have strides {show(strides)} and offset {_one(offset)}, but is {type}"
        )


def _explain_as_buffer_view(op: Any) -> None:
    """For a view that a kernel's author made, the buffer rules say more about bad bounds."""
    from hfusion_xdsl.dialects.buffer import is_user_view, view_of

    rank = len(shape_of(op.source.type))
    for name in ("offsets", "sizes", "strides"):
        _static(op, name, rank)
    if is_user_view(op) and (broken := view_of(op).violation()) and broken.rule in (1, 2, 3):
        raise VerifyException(str(broken))


@_rule("memref.subview", replaces=True)
def _subview(op: Any) -> None:
    try:
        kept = _slice(op, op.source.type, op.result.type)
    except VerifyException:
        _explain_as_buffer_view(op)
        raise
    _expect_same_space(op)
    if (layout := _layout(op.source.type)) is None:
        return
    start, strides = layout
    offsets, steps = op.static_offsets.get_values(), op.static_strides.get_values()
    terms = [start, *(product(pair) for pair in zip(offsets, strides) if pair[0] != 0)]
    offset = sum(terms) if _known(*terms) else DYNAMIC_INDEX
    _expect_layout(op.result.type, offset, [product((strides[d], steps[d])) for d in kept])


@_rule("memref.reinterpret_cast", replaces=True)
def _reinterpret_cast(op: Any) -> None:
    rank = len(shape_of(op.result.type))
    _expect_same_space(op)
    shapes.expect_shape("the result", op.result.type, _static(op, "sizes", rank), "its sizes")
    _expect_layout(op.result.type, *_static(op, "offsets", 1), _static(op, "strides", rank))


@_rule("memref.cast", "tensor.cast", replaces=True)
def _cast(op: Any) -> None:
    source, result = op.operand_types[0], op.result_types[0]
    shapes.expect_element("the result", result, "the source", source)
    if isinstance(source, ShapedType) and isinstance(result, ShapedType):
        shapes.expect_shape("the result", op.result_types[0], source.get_shape(), "the source's")
        if op.name == "memref.cast":
            _expect_same_space(op)
            if layout := _layout(source):
                _expect_layout(op.result_types[0], *layout)


@_rule("memref.copy", replaces=True)
def _copy(op: Any) -> None:
    shapes.expect_alike("the destination", op.destination.type, "the source", op.source.type)


# Reshapes


def _reassociation(op: Any, collapsed: Attribute, expanded: Attribute) -> None:
    groups = [[dim.value.data for dim in group] for group in op.reassociation]
    narrow, wide = shape_of(collapsed), shape_of(expanded)
    shapes.expect_element("the result", op.result.type, "the source", op.src.type)
    shapes.expect_count("groups, one for each collapsed dim", len(groups), len(narrow))
    if not groups:
        shapes.expect_shape("the expanded type", expanded, [1] * len(wide), "one element")
    elif [dim for group in groups for dim in group] != list(range(len(wide))) or not all(groups):
        raise VerifyException(f"groups {groups} must name each of the {len(wide)} dims, in order")
    products = [product([wide[dim] for dim in group]) for group in groups]
    if list(narrow) != products:
        raise VerifyException(
            f"groups {groups} of shape {show(wide)} make {show(products)}, not {show(narrow)}"
        )


@_rule("tensor.collapse_shape", "memref.collapse_shape", replaces=True)
def _collapse_shape(op: Any) -> None:
    _reassociation(op, op.result.type, op.src.type)


@_rule("tensor.expand_shape", "memref.expand_shape", replaces=True)
def _expand_shape(op: Any) -> None:
    _reassociation(op, op.src.type, op.result.type)
    dynamic = "dynamic_output_shape" if op.name == "tensor.expand_shape" else None
    sizes = _static(op, "output_shape", len(shape_of(op.result.type)), dynamic)
    shapes.expect_shape("the result", op.result.type, sizes, "its output_shape")


@_rule("tensor.reshape", replaces=True)
def _reshape(op: Any) -> None:
    shapes.expect_reshape(op.source.type, op.result.type, op.shape.type)


# Other tensor and memref ops


@_rule("tensor.pad", replaces=True)
def _pad(op: Any) -> None:
    source = shape_of(op.source.type)
    sums = zip(_static(op, "low", len(source)), source, _static(op, "high", len(source)))
    shape = [sum(terms) if _known(*terms) else DYNAMIC_INDEX for terms in sums]
    shapes.expect_shape("the result", op.result.type, shape, "low + size + high")
    shapes.expect_element("the result", op.result.type, "the source", op.source.type)
    block = op.region.block
    shapes.expect_types("the region's arguments", block.arg_types, [IndexType()] * len(source))
    shapes.expect_types(
        "the yielded types", block.last_op.operand_types, [element_of(op.source.type)]
    )


@_rule("tensor.concat", replaces=True)
def _concat(op: Any) -> None:
    axis, shape = op.dim.value.data, list(shape_of(op.result.type))
    shapes.expect_axis("dim", axis, len(shape))
    shape[axis] = DYNAMIC_INDEX
    for number, type in enumerate(op.operand_types):
        shapes.expect_shape(f"input {number}", type, shape, f"the others', but for dim {axis}")
        shape = [a if _known(a) else b for a, b in zip(shape, shape_of(type))]
        shape[axis] = DYNAMIC_INDEX
    lengths = [shape_of(type)[axis] for type in op.operand_types]
    shape[axis] = sum(lengths) if _known(*lengths) else DYNAMIC_INDEX
    shapes.expect_shape("the result", op.result.type, shape, f"joining lengths {show(lengths)}")


@_rule("tensor.empty", "memref.alloc", "memref.alloca")
def _allocation(op: Any) -> None:
    unknown = shape_of(op.result_types[0]).count(DYNAMIC_INDEX)
    shapes.expect_count("sizes, one for each '?'", len(op.dynamic_sizes), unknown)


@_rule("tensor.extract", "tensor.insert")
def _element_access(op: Any) -> None:
    whole, element = op.operand_types[0], op.result_types[0]
    if op.name == "tensor.insert":
        whole, element = op.operand_types[1], whole
    shapes.expect_count("indices", len(op.indices), len(shape_of(whole)))
    shapes.expect_types("the element types", [element], [element_of(whole)])


@_rule("tensor.from_elements")
def _from_elements(op: Any) -> None:
    shapes.expect_count("elements", len(op.operands), product(shape_of(op.result_types[0])))


@_rule("memref.global")
def _global(op: Any) -> None:
    if not _known(*shape_of(op.type)):
        raise VerifyException(f"needs a static shape, but has {op.type}")
    if op.initial_value.name == DenseIntOrFPElementsAttr.name:
        shapes.expect_alike("the value", op.initial_value.type, "the global", op.type)


@_rule("memref.get_global")
def _get_global(op: Any) -> None:
    target = SymbolTable.lookup_symbol(op, op.name_)
    if target is None or target.name != "memref.global":
        raise VerifyException(f"names {op.name_}, which is no memref.global")
    shapes.expect_types("the result types", op.result_types, [target.properties["type"]])


# linalg


def _one_output(op: Any, inputs: int) -> tuple[Attribute, Attribute]:
    shapes.expect_count("operands", len(op.operands), inputs + 1)
    structured.verify_destinations(op, op.operands[-1:])
    return op.operand_types[0], op.operand_types[-1]


@_rule("linalg.transpose", replaces=True)
def _transpose(op: Any) -> None:
    source, init = _one_output(op, 1)
    order, shape = op.permutation.get_values(), shape_of(source)
    if sorted(order) != list(range(len(shape))):
        raise VerifyException(f"permutation {list(order)} must name each of {len(shape)} dims once")
    shapes.expect_shape("the output", init, [shape[dim] for dim in order], "the input's, permuted")
    shapes.expect_element("the output", init, "the input", source)


@_rule("linalg.broadcast", replaces=True)
def _broadcast(op: Any) -> None:
    source, init = _one_output(op, 1)
    added = op.dimensions.get_values()
    shapes.expect_axes("dimension", added, len(shape_of(init)))
    kept = [size for dim, size in enumerate(shape_of(init)) if dim not in added]
    shapes.expect_shape("the input", source, kept, f"the output's without dims {list(added)}")
    shapes.expect_element("the output", init, "the input", source)


@_rule("linalg.fill", replaces=True)
def _fill(op: Any) -> None:
    value, _ = _one_output(op, 1)
    if not isinstance(value, AnyFloat | IntegerType | IndexType):
        raise VerifyException(f"fills with an integer or a float, not with {value}")


@_rule("linalg.copy", replaces=True)
def _linalg_copy(op: Any) -> None:
    source, init = _one_output(op, 1)
    shapes.expect_shape("the output", init, shape_of(source), "the input's")


@_rule(
    *(f"linalg.{n}" for n in ("add", "sub", "mul", "max", "min", "exp", "log", "sqrt", "select"))
)
def _named(op: Any) -> None:
    _one_output(op, {"select": 3, "exp": 1, "log": 1, "sqrt": 1}.get(op.name.partition(".")[2], 2))
    _generic(op)


@_rule("linalg.generic")
def _generic(op: Any) -> None:
    structured.verify_destinations(op, op.outputs)
    elements = [element_of(type) for type in op.outputs.types]
    shapes.expect_types("the yielded types", op.body.block.last_op.operand_types, elements)


def _index(op: Any) -> None:
    """xDSL's own verifier takes this op only within `linalg.generic`."""
    shapes.expect_types("the types", [*op.operand_types, *op.result_types], [IndexType()])
    parent = op.parent_op()
    if parent.name == "linalg.generic":
        loops = len(parent.iterator_types)
    elif parent.name in ("upstream.map", "upstream.reduce"):
        loops = len(shape_of(parent.operand_types[0]))
    else:
        raise VerifyException("must be in the region of a linalg op")
    shapes.expect_axis("dim", op.dim.value.data, loops)


# Functions and control flow


@_rule("func.func", "tt.func")
def _function(op: Any) -> None:
    if op.sym_visibility and op.sym_visibility.data not in ("public", "private", "nested"):
        raise VerifyException(f"has the unknown visibility {op.sym_visibility}")
    type = op.function_type
    for dictionaries, types in ((op.arg_attrs, type.inputs), (op.res_attrs, type.outputs)):
        if dictionaries is not None:
            shapes.expect_count("attribute dictionaries", len(dictionaries), len(types))


@_rule("scf.if")
def _if(op: Any) -> None:
    for region in op.regions:
        if region.blocks:
            shapes.expect_types(
                "the yielded types", region.block.last_op.operand_types, op.result_types
            )
        elif op.results:
            raise VerifyException("has results, so it needs an else region")


@_rule("affine.load", "affine.store")
def _affine_access(op: Any) -> None:
    map = op.map.data
    shapes.expect_count("subscripts", len(map.results), len(shape_of(op.memref.type)))
    shapes.expect_count("operands for its map", len(op.indices), map.num_dims + map.num_symbols)


@_rule("affine.for")
def _affine_for(op: Any) -> None:
    if (step := op.step.value.data) <= 0:
        raise VerifyException(f"needs a positive step, but has {step}")


@_rule("affine.if")
def _affine_if(op: Any) -> None:
    condition = op.condition.data
    shapes.expect_count("operands", len(op.args), condition.num_dims + condition.num_symbols)
    _if(op)


@_rule("scf.for")
def _for(op: Any) -> None:
    shapes.expect_types("the result types", op.result_types, op.iter_args.types)
