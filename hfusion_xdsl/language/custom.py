"""Calls of any IRDL op from a kernel, so that an op of your own needs no wrapper."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from xdsl.dialects.builtin import (
    BoolAttr,
    DenseArrayBase,
    FloatAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    TensorType,
    f32,
    f64,
    i32,
    i64,
)
from xdsl.dialects.tensor import ExtractOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import IRDLOperation, OpDef, OperandDef, VariadicDef, VerificationContext
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.algebra.index import as_index
from hfusion_xdsl.rules.registry import rule_for

from . import dtypes
from .carrying import leaves
from .casts import to_index
from .tracing import checked, fail, value_of
from .values import Shape, as_list, as_shape, as_tensor, tensor


def call_op(
    op_class: type[IRDLOperation],
    /,
    *arguments: object,
    result_shape: Sequence[int] | None = None,
    result_dtype: dtypes.dtype | None = None,
    **keywords: object,
) -> Any:
    """Add an op to the kernel. Gives its result, a tuple of several, or `None`.

    A class with a constructor of its own gets the arguments, with IR values for the tensors.
    For any other, the arguments are its operands and the keywords its properties.
    """
    if not _is_op_class(op_class):
        fail(f"call_op needs the class of an op, made by @irdl_op_definition, not {op_class!r}")
    shape = None if result_shape is None else as_shape(result_shape)
    dtype = None if result_dtype is None else dtypes.as_dtype(result_dtype)
    scalars_last = sorted(_tensors_in([*arguments, *keywords.values()]), key=lambda x: not x.shape)
    likely = ([dtype] if dtype else []) + [each.dtype for each in scalars_last]
    if op_class.__init__ is IRDLOperation.__init__:
        op = _build(op_class, arguments, keywords, shape, likely[0] if likely else None)
    else:
        named = {key: _with_handles(value) for key, value in keywords.items()}
        op = cast(Any, op_class)(*map(_with_handles, arguments), **named)
    results = [_as_result(op, value, likely) for value in checked(op).results]
    gives = f"'{op.name}' gives {', '.join(map(str, results)) or 'nothing'}"
    if shape is not None and shape not in [result.shape for result in results]:
        fail(f"result_shape is {list(shape)}, but {gives}")
    if dtype is not None and dtype not in [result.dtype for result in results]:
        fail(f"result_dtype is {dtype}, but {gives}")
    return results[0] if len(results) == 1 else tuple(results) or None


def _is_op_class(value: object) -> bool:
    return isinstance(value, type) and "get_irdl_definition" in vars(value)


def _tensors_in(value: object) -> list[tensor]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, tensor)]


def _with_handles(value: object) -> object:
    if isinstance(value, list | tuple) and _tensors_in(cast(object, value)):
        return [_with_handles(each) for each in cast(list[object], value)]
    return value.handle if isinstance(value, tensor) else cast(object, value)


def _build(
    op_class: type[IRDLOperation],
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    shape: Shape | None,
    dtype: dtypes.dtype | None,
) -> Operation:
    """An op that has no constructor, from its IRDL definition."""
    definition = op_class.get_irdl_definition()
    if definition.regions or any(isinstance(each, VariadicDef) for _, each in definition.results):
        fail(f"'{op_class.name}' has a region or a variadic result, so it needs a constructor")
    if len(arguments) != len(definition.operands):
        names = ", ".join(name for name, _ in definition.operands)
        fail(f"'{op_class.name}' takes the operands ({names}), but is given {len(arguments)}")
    operands = [_operands(*entry, value) for entry, value in zip(definition.operands, arguments)]
    entries = _entries(definition, keywords)

    def build(result_types: Sequence[Attribute]) -> Operation:
        return op_class.build(
            operands=operands,
            result_types=result_types,
            properties={key: entries[key] for key in entries if key in definition.properties},
            attributes={key: entries[key] for key in entries if key in definition.attributes},
        )

    implied = _implied_types(definition, operands)
    if None not in implied:
        return build(cast(list[Attribute], implied))
    if dtype is None:
        fail(f"nothing shows the element type of '{op_class.name}': give result_dtype=")
    if shape is None:
        # A rule's `shape=` is a function of the op, so it gets one whose results have no shape.
        draft = build([type or TensorType(dtype.ir, ()) for type in implied])
        shape = _shape_by_rule(draft)
        draft.drop_all_references()
    return build([type or TensorType(dtype.ir, shape) for type in implied])


def _operands(name: str, definition: OperandDef, given: object) -> list[SSAValue]:
    """The values of one operand. A scalar becomes an `index` if the op takes only that."""

    def operand(value: object) -> SSAValue:
        x = as_tensor(value)
        is_integer = x.dtype.is_int() and not x.shape
        fits = definition.constr.verifies
        if is_integer and not fits([x.handle.type]) and fits([IndexType()]):
            return to_index(x)
        return x.handle

    if not isinstance(definition, VariadicDef) or isinstance(given, tensor | dtypes.Number):
        return [operand(given)]
    return [] if given is None else [operand(each) for each in as_list(given, f"'{name}'")]


def _entries(definition: OpDef, keywords: Mapping[str, object]) -> dict[str, Attribute]:
    """Each keyword as a property or attribute, of the first type that the op accepts."""
    entries: dict[str, Attribute] = {}
    for keyword, value in keywords.items():
        if keyword not in definition.accessor_names:
            names = ", ".join(definition.accessor_names) or "none"
            fail(f"'{definition.name}' has no property '{keyword}' (it has {names})")
        key = definition.accessor_names[keyword][0]
        accepts = {**definition.attributes, **definition.properties}[key].constr.verifies
        if isinstance(value, tensor):
            fail(f"'{keyword}' must be a constant (tl.constexpr), not a runtime {value}")
        if (attribute := next(filter(accepts, _attributes(value)), None)) is None:
            fail(f"'{definition.name}' does not take {value!r} as '{keyword}'")
        entries[key] = attribute
    return entries


def _attributes(value: object) -> Iterator[Attribute]:
    """The attributes that a Python value may stand for."""
    if isinstance(value, Attribute):
        yield value
    elif isinstance(value, bool):
        yield BoolAttr.from_bool(value)
    elif isinstance(value, str):
        yield StringAttr(value)
    elif isinstance(value, list | tuple):
        for integer in (i64, i32):
            with suppress(VerifyException, ValueError, TypeError):
                yield DenseArrayBase.from_list(integer, cast(list[int], value))
    elif isinstance(value, int | float):
        for integer in (i64, i32, IndexType()) if isinstance(value, int) else ():
            with suppress(VerifyException):
                yield IntegerAttr(int(value), integer)
        yield from (FloatAttr(float(value), real) for real in (f64, f32))


def _implied_types(definition: OpDef, operands: list[list[SSAValue]]) -> list[Attribute | None]:
    """The type of each result whose constraint settles it, as a shared type variable does."""
    context = VerificationContext()
    for (name, operand), values in zip(definition.operands, operands):
        try:
            operand.constr.verify([value.type for value in values], context)
        except VerifyException as error:
            fail(f"'{definition.name}' does not take this as '{name}': {error}")
    return [
        result.constr.infer(context, length=1)[0]
        if result.constr.can_infer(context.attr_variables, length_known=True)
        else None
        for _, result in definition.results
    ]


def _shape_by_rule(op: Operation) -> Shape:
    rule = rule_for(type(op))
    if rule is not None and rule.shape is not None:
        sizes = [as_index(size).constant for size in rule.shape(op)]
        if None not in sizes:
            return as_shape(sizes)
    fail(
        f"nothing shows the shape of the result of '{op.name}': give result_shape=, "
        "or a constant shape= to its element rule"
    )


def _as_result(op: Operation, value: SSAValue, likely: Sequence[dtypes.dtype]) -> tensor:
    """IR integers have no sign, so a result takes the first `likely` type of its width."""
    element = value.type
    if isa(type := value.type, TensorType) and type.has_static_shape():
        element = type.element_type
        value = value if type.get_shape() else value_of(ExtractOp(value, [], element))
    dtype = next((each for each in (*likely, *dtypes.ALL) if each.ir == element), None)
    if dtype is None:
        fail(f"'{op.name}' gives {type}, which a kernel cannot hold")
    return tensor(value, dtype)
