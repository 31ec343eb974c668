"""Calls a function as its convention says: once, on each core, or at each point of a grid."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import scf
from xdsl.dialects.builtin import MemRefType, NoneAttr, ShapedType
from xdsl.ir import Operation

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.endless import check_grid, has_limits
from hfusion_xdsl.execution.common.memrefs import allocate
from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine import adapter
from hfusion_xdsl.execution.engine.closures import Engine, Grid
from hfusion_xdsl.execution.engine.dtypes import Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.signature import Parameter, Signature, returns_of, sizes_function
from hfusion_xdsl.execution.engine.values import Tensor, defined, first_index
from hfusion_xdsl.execution.engine.watching import WriteLog

__all__ = ["Grid", "element_name", "extended", "launch"]

_ALLOCATED = ("result", "workspace")


def launch(
    engine: Engine,
    signature: Signature,
    inputs: Mapping[str, Array],
    grid: Grid,
    programs: Sequence[int] | None = None,
) -> dict[str, Array]:
    """Run to the end. Returns the results, and what each memref input then holds.

    `programs` are the numbers of those that run, if not all do.
    """
    try:
        return _Launch(engine, signature, grid).run(inputs, programs)
    except Fault as fault:
        raise CompileError(str(fault), signature.function) from None


class _Launch:
    def __init__(self, engine: Engine, signature: Signature, grid: Grid):
        self.engine = engine
        self.signature = signature
        self.grid = grid
        self.logs: dict[Parameter, WriteLog] = {}
        if not signature.has_grid and grid != (1, 1, 1):
            raise Fault(f"@{signature.name} is no Triton kernel, so it takes no grid")
        if signature.cores < 1 or (signature.cores > 1 and grid != (1, 1, 1)):
            raise Fault(f"@{signature.name} cannot run on {signature.cores} cores with this grid")

    def run(self, inputs: Mapping[str, Array], programs: Sequence[int] | None) -> dict[str, Array]:
        engine, signature = self.engine, self.signature
        values = {p: self._argument(p, inputs) for p in signature.parameters}
        sizes = self._sizes([v for p, v in values.items() if p.role not in _ALLOCATED])
        engine.grid = self.grid
        engine.block_count = math.prod(self.grid) * signature.cores
        if has_limits(signature.function):
            check_grid(engine.block_count, engine.meter)
        engine.meter.expect(engine.block_count)
        for parameter in signature.parameters:
            if parameter.role in _ALLOCATED:
                shape = [size if size >= 0 else next(sizes) for size in parameter.shape]
                values[parameter] = allocate(parameter.type, shape, parameter.name, engine.meter)
            if parameter.is_memref and parameter.role != "runtime":
                allocation = values[parameter].allocation
                log = WriteLog(allocation, engine, self._name, exclusive=signature.cores > 1)
                allocation.watcher = self.logs[parameter] = log
        passed = values | {
            p: engine.memory.map(view.allocation, inputs[p.key])
            for p, view in values.items()
            if isinstance(p.type, tt.PointerType)
        }
        returned: list[Any] = []
        try:
            for index in programs or range(engine.block_count):
                self._enter(index)
                point = engine.program = self._point(index)
                given = [point[p.number] if p.role == "program" else v for p, v in passed.items()]
                returned = engine.launch(signature.function, given)
        except CompileError as error:
            op = error.diagnostic.op
            if signature.has_grid and adapter.may_ignore_a_mask(op):
                raise extended(error, adapter.HINT) from None
            if isinstance(op, scf.WhileOp) and any(map(adapter.read_after_swap, op.walk())):
                raise extended(error, f"; {adapter.LATE_READ}") from None
            raise
        finally:
            for parameter in self.logs:
                values[parameter].allocation.watcher = None
        outputs = self._results(returned)
        for parameter in self.logs:
            if parameter.role in ("input", "result"):
                array = self._contents(parameter, values[parameter])
                given = inputs.get(parameter.key, array)
                array = array.view(given.dtype) if parameter.is_pointer else array
                outputs[parameter.key] = array.reshape(given.shape)
        results_first = sorted(outputs, key=lambda key: (key in inputs, len(key), key))
        return {key: outputs[key] for key in results_first}

    def _point(self, index: int) -> Grid:
        x, y, _ = self.grid
        return index % x, index // x % y, index // (x * y)

    def _name(self, index: int) -> str:
        return f"core {index}" if self.signature.cores > 1 else f"program {self._point(index)}"

    def _enter(self, index: int) -> None:
        self.engine.block_index = index
        self.engine.ordering.enter(index)
        if self.signature.has_grid or self.signature.cores > 1:
            self.engine.context = f", in {self._name(index)}" if index >= 0 else ""

    def _argument(self, parameter: Parameter, inputs: Mapping[str, Array]) -> Any:
        meter, name, type = self.engine.meter, parameter.name, parameter.held_type
        if parameter.role == "grid":
            return self.grid[parameter.number]
        if parameter.role == "runtime" and isinstance(parameter.type, ShapedType):
            if (locks := self._locks(parameter)) is not None:
                return MemRef.holding(locks.view(parameter.dtype), "the locks", meter)
            shape = [max(size, 0) for size in parameter.shape]
            if parameter.is_memref:
                return allocate(type, shape, name, meter)
            return Tensor.empty(shape, parameter.dtype)
        if parameter.role != "input":
            return 0
        array = inputs[parameter.key]
        # Lowering may give a pointer another element type, of any width.
        array = (array.ravel() if parameter.is_pointer else array).view(dtype_of(type))
        if not parameter.is_memref:
            return (
                Tensor(array) if isinstance(parameter.type, ShapedType) else Tensor(array).scalar()
            )
        if array.ndim != len(parameter.shape):
            array = array.reshape([max(size, -1) for size in parameter.shape])
        if isinstance(cast(MemRefType, type).layout, NoneAttr):
            return MemRef.holding(array, name, meter)
        view = allocate(type, array.shape, name, meter)
        view.write(Tensor(array))
        return view

    def _locks(self, parameter: Parameter) -> Array | None:
        """What the launcher passes for locks, if this is that argument and the module says."""
        engine, kernel = self.engine, self.signature.function
        added = convention.launch_arguments(kernel)
        hosts = [engine.symbols.get(name) for name, _ in convention.lock_functions(kernel)]
        if not added or added.runtime.get(convention.LOCK) != parameter.number or None in hosts:
            return None
        host = Engine(engine.module, CORE, engine.meter)
        numbers = [defined(n) for each in filter(None, hosts) for n in host.launch(each, [])]
        if len(numbers) != 2 or numbers[0] < 0:
            raise Fault("the host functions must give the number of locks, and their first value")
        engine.meter.make_room(8 * numbers[0])
        return np.full(int(numbers[0]), int(numbers[1]), np.int64)

    def _sizes(self, arguments: list[Any]) -> Iterator[int]:
        """Each `?` of the arguments that the caller allocates."""
        allocated = [p for p in self.signature.parameters if p.role in _ALLOCATED]
        if not (count := sum(size < 0 for parameter in allocated for size in parameter.shape)):
            return iter(())
        function = self.engine.symbols.get(sizes_function(self.signature.function) or "")
        if function is None:
            raise Fault("a result or workspace has a `?` size, but no function gives it")
        sizes = Engine(self.engine.module, CORE, self.engine.meter).launch(function, arguments)
        if len(sizes) != count:
            raise Fault(f"{count} sizes are needed, but the function for them gives {len(sizes)}")
        return map(defined, sizes)

    def _results(self, returned: list[Any]) -> dict[str, Array]:
        keys = self.signature.returned_keys(len(returned))
        terminator = next(iter(returns_of(self.signature.function)), None)
        results: dict[str, Array] = {}
        for key, value, of in zip(keys, returned, terminator.operands if terminator else ()):
            tensor = (
                value.read() if isinstance(value, MemRef) else Tensor.of(value, dtype_of(of.type))
            )
            if tensor.undefined is not None and tensor.undefined.any():
                raise self._undefined(key, first_index(tensor.undefined), terminator)
            if not tensor.data.flags.owndata:
                self.engine.meter.make_room(tensor.data.nbytes)
            results[key] = np.array(tensor.data, order="C")
        return results

    def _contents(self, parameter: Parameter, view: MemRef) -> Array:
        data, undefined = view.read(copy=False)
        if undefined is not None:
            index = first_index(undefined)
            op, program = self.logs[parameter].writer(view, view.locate(index, "read"))
            self._enter(program)
            if program < 0:
                raise Fault(f"{element_name(parameter.name, index)} is never written")
            raise self._undefined(parameter.name, index, op or self.signature.function)
        return np.asarray(data, order="C").view(parameter.dtype)

    def _undefined(self, key: str, index: tuple[int, ...], op: Operation | None) -> CompileError:
        where = element_name(key, index)
        return self.engine.error(f"an uninitialised or undefined value reaches {where}", op)


def extended(error: CompileError, ending: str) -> CompileError:
    """The same error, with more at the end of its message."""
    old = error.diagnostic
    return CompileError(old.message + ending, old.op, old.location, notes=old.notes)


def element_name(key: str, index: tuple[int, ...]) -> str:
    return f"{key}{list(index)}" if index else key
