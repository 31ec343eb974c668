"""A target as plain data, in a file or on the module that is compiled for it (docs/targets.md).

Both hold only what differs from the A5. An added instruction is held as the name of its op.
"""

import tomllib
import weakref
from collections.abc import Mapping
from dataclasses import fields, replace
from difflib import get_close_matches
from os import PathLike, fspath
from typing import Any, cast

from xdsl.dialects.builtin import (
    ArrayAttr,
    DictionaryAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    f64,
    i64,
)
from xdsl.ir import Attribute, Operation

from hfusion_xdsl import convention, text
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.levels import levels_in, modules_in
from hfusion_xdsl.text.source import normalise

from .define import definitions_of
from .description import A5, Target
from .instructions import Instruction, Timing

_NUMBERS = [each.name for each in fields(Target) if each.name not in ("timings", "instructions")]


def differences(target: Target) -> dict[str, Any]:
    """How a target differs from the A5, with the keys of a target file."""
    found = {key: value for key in _NUMBERS if (value := getattr(target, key)) != getattr(A5, key)}
    added = {entry.op.name: entry.timing for entry in target.added}
    # An added instruction's timing is kept too, so that stored text does not change its cost.
    timings = {name: timing for name, timing in added.items() if isinstance(timing, Timing)}
    timings |= {key: value for key, value in target.timings.items() if value != A5.timings.get(key)}
    kept = {entry.op for entry in target.instructions if entry in A5.instructions}
    rest = {
        "instructions": list(added),
        "without": [op.name for op in A5.instruction_set.by_op if op not in kept],
        "timings": {
            key: {port: n for port, n in timing._asdict().items() if n or port == "latency"}
            for key, timing in timings.items()
        },
    }
    return found | {key: value for key, value in rest.items() if value}


def _from_differences(data: Mapping[str, Any]) -> Target:
    keys = [*_NUMBERS, "instructions", "without", "timings"]
    for key in data.keys() - keys:
        near = "".join(f"; did you mean '{name}'?" for name in get_close_matches(key, keys, 1))
        raise CompileError(f"a target has no '{key}'{near}")
    added = [entry for name in _names(data, "instructions") for entry in _entries(name)]
    target = A5.without(*_names(data, "without")).with_instructions(*added)
    timings = data.get("timings", {})
    if not isinstance(timings, dict):
        raise CompileError(f"'timings' is a table, not {timings!r}")
    timings = {key: _timing(key, value) for key, value in cast(dict[str, Any], timings).items()}
    return replace(target, timings=timings, **{key: data[key] for key in _NUMBERS if key in data})


def _names(data: Mapping[str, Any], key: str) -> list[str]:
    names: Any = data.get(key, [])
    if not isinstance(names, list) or not all(isinstance(n, str) for n in cast(list[Any], names)):
        raise CompileError(f"'{key}' is a list of the names of ops, not {names!r}")
    return cast(list[str], names)


def _entries(name: str) -> list[Instruction]:
    op = text.make_context().get_optional_op(name)  # This loads a plug-in that defines it.
    if op is None or not (entries := definitions_of(op)):
        raise CompileError(
            f"the target has an instruction '{name}' that is not defined here: install its "
            "plug-in, or define it and register its dialect first"
        )
    return entries


def _timing(key: str, ports: Any) -> Timing:
    try:
        return Timing(**ports)
    except TypeError:
        rest = ", ".join(Timing._fields[1:])
        message = f"the timing of '{key}' is a table of latency and any of {rest}, not {ports!r}"
        raise CompileError(message) from None


def read_target(path: str | PathLike[str]) -> Target:
    """The target that a TOML file describes."""
    source = normalise(text.read_source(path))
    try:
        return _from_differences(tomllib.loads(source))
    except tomllib.TOMLDecodeError as error:
        raise CompileError(f"the target file '{fspath(path)}' is not TOML: {error}") from None
    except CompileError as error:
        raise CompileError(f"in '{fspath(path)}': {error.diagnostic.message}") from None


def _as_attribute(data: Any) -> Attribute:
    match data:
        case dict():
            items = sorted(cast(dict[str, Any], data).items())
            return DictionaryAttr({key: _as_attribute(value) for key, value in items})
        case list():
            return ArrayAttr(map(_as_attribute, cast(list[Any], data)))
        case str():
            return StringAttr(data)
        case _:
            return FloatAttr(data, f64) if isinstance(data, float) else IntegerAttr(data, i64)


def _as_data(attribute: Attribute) -> Any:
    match attribute:
        case DictionaryAttr():
            return {key: _as_data(value) for key, value in attribute.data.items()}
        case ArrayAttr():
            return [_as_data(each) for each in attribute]
        case StringAttr():
            return attribute.data
        case IntegerAttr() | FloatAttr():
            return attribute.value.data
        case _:
            return attribute


_by_attribute: dict[int, Target] = {}
"""By the identity of an attribute, which a module shares with its clones. Equal attributes may
stand for different targets, as when a notebook defines an instruction again."""


def _remember(attribute: Attribute, target: Target) -> None:
    _by_attribute[id(attribute)] = target
    weakref.finalize(attribute, _by_attribute.pop, id(attribute))


def target_of(op: Operation) -> Target:
    """The target that the module around an op records, or else the A5."""
    if (attribute := convention.recorded_target(op)) is None:
        return A5
    if id(attribute) not in _by_attribute:
        try:
            if not isinstance(attribute, DictionaryAttr):
                raise CompileError(f"expected a dictionary, not {attribute}")
            _remember(attribute, _from_differences(_as_data(attribute)))
        except CompileError as error:
            raise CompileError(f"in {convention.TARGET}: {error.diagnostic.message}", op) from None
    return _by_attribute[id(attribute)]


def record_target(module: ModuleOp, target: Target) -> None:
    """Make `target` that of a module, and of the modules in it."""
    if not isinstance(target, Target):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise CompileError(f"expected a Target, not a {type(target).__name__}")
    for function, level in levels_in(module).items():
        if level == "a5" and (width := target_of(function).register_bytes) != target.register_bytes:
            raise CompileError(
                f"this code is for registers of {width} bytes, and the target's have "
                f"{target.register_bytes}: compile it again from an earlier level",
                function,
            )
    for each in modules_in(module):
        each.attributes.pop(convention.TARGET, None)
    if data := differences(target):
        module.attributes[convention.TARGET] = attribute = _as_attribute(data)
        _remember(attribute, target)
