"""Turns each op into a closure once, then runs the closures on a list of slots."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
from xdsl.dialects import cf
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, ModuleOp, StringAttr, TensorType
from xdsl.ir import Block, Operation, Region, SSAValue

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.engine.addresses import AddressSpace
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import defined
from hfusion_xdsl.levels import modules_in
from hfusion_xdsl.text.writer import vendor_name

Grid: TypeAlias = tuple[int, int, int]
Slots: TypeAlias = list[Any]
Step: TypeAlias = Callable[[Slots], None]
Build: TypeAlias = Callable[[Any, "Builder"], Step | None]
"""Makes an op's closure, or `None` if the op has nothing to do at run time."""
Function: TypeAlias = Callable[[Sequence[Any]], list[Any]]
Static: TypeAlias = DenseArrayBase[Any] | Sequence[int] | None
"""An op's sizes, offsets or strides, with `?` for each that an operand gives."""
BuildT = TypeVar("BuildT", bound=Build)

MAX_CALL_DEPTH = 64


class Table:
    """Closure builders by op class or op name. A table overrides its parents."""

    def __init__(self, *parents: "Table"):
        self._parents = parents
        self._builders: dict[type[Operation] | str, Build] = {}

    def register(self, *keys: type[Operation] | str) -> Callable[[BuildT], BuildT]:
        def add(build: BuildT) -> BuildT:
            self._builders.update(dict.fromkeys(keys, build))
            return build

        return add

    def lookup(self, op_class: type[Operation]) -> Build | None:
        for key in (op_class.name, *op_class.__mro__):
            if key in self._builders:
                return self._builders[key]
        return next(filter(None, (parent.lookup(op_class) for parent in self._parents)), None)


def merged(dynamic: list[int], static: Static, known: Callable[[int], int] = int) -> list[int]:
    """`dynamic` in the `?` places of `static`, and `known` of each other entry."""
    if static is None:
        return dynamic
    entries = static.get_values() if isinstance(static, DenseArrayBase) else static
    if sum(entry == DYNAMIC_INDEX for entry in entries) != len(dynamic):
        raise Fault("the op needs one operand for each dynamic size, offset and stride")
    rest = iter(dynamic)
    return [next(rest) if entry == DYNAMIC_INDEX else known(entry) for entry in entries]


def symbol_name(op: Operation) -> str | None:
    name = op.get_attr_or_prop("sym_name")
    return name.data if isinstance(name, StringAttr) else None


def _symbols(module: ModuleOp) -> list[tuple[str, Operation]]:
    return [(name, op) for op in module.ops if (name := symbol_name(op))]


class Ordering:
    """Which programs may be ordered by a lock or a counter. It errs on the side of order."""

    def __init__(self) -> None:
        self.released: set[int] = set()
        """The programs that have run an atomic, which others may have waited for."""
        self.has_acquired = False
        """Whether the running program has looked at what an atomic, or a volatile load, gave."""
        self._program = 0

    def enter(self, program: int) -> None:
        self._program, self.has_acquired = program, False

    def acquire(self) -> None:
        self.has_acquired = True

    def release(self) -> None:
        self.released.add(self._program)


class Engine:
    """Runs the functions of one module."""

    check_subviews = True
    """Whether a subview must lie inside its source, even where nothing is accessed."""

    def __init__(self, module: ModuleOp, table: Table, meter: Meter | None = None):
        self.module = module
        self.table = table
        self.lookup = cache(table.lookup)
        self.meter = meter or Meter()
        self.symbols = {
            name: op for each in reversed([*modules_in(module)]) for name, op in _symbols(each)
        }
        """By name. Where nested modules repeat a name, that of the running function wins."""
        self.globals: dict[str, MemRef] = {}
        self.block_index = 0
        """Which program or core is running, counted over the whole grid."""
        self.block_count = 1
        self.grid: Grid = (1, 1, 1)
        self.program: Grid = (0, 0, 0)
        self.memory = AddressSpace()
        """What Triton's pointers point into."""
        self.ordering = Ordering()
        self.in_order = False
        """Whether Triton's reductions, scans and dots take one element at a time."""
        self.halves_above: int | None = None
        """If set, a combiner is applied to pairs: in a scan, until so many elements are left."""
        self.context = ""
        """Ends each error message, to say which program or core met it."""
        self.printed: list[str] = []
        """What each print that has run wrote."""
        self.echo: IO[str] | None = None
        """Where prints also go, at once, so that those before a fault are seen."""
        self._functions: dict[Operation, Function] = {}
        self.regions = 0
        """How many regions are around the calls that are under way."""
        self._depth = 0

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        """Run an entry function once, as program or core `block_index`."""
        if function not in self._functions and isinstance(home := function.parent_op(), ModuleOp):
            self.symbols.update(_symbols(home))
        with np.errstate(all="ignore"):
            try:
                return self.function(function)(arguments)
            except Fault as fault:
                raise self.error(fault, function) from None

    def function(self, function: Operation) -> Function:
        """A function of the module, built on first use."""
        if function not in self._functions:
            self._functions[function] = self._build_function(function)
        return self._functions[function]

    def build(self, op: Operation, builder: "Builder") -> Step | None:
        """The closure for one op. Every op passes through here."""
        if (build := self.lookup(type(op))) is None:
            raise Fault(f"'{vendor_name(op)}' can be read but not run")
        return build(op, builder)

    def block(self, block: Block, body: "Body", builder: "Builder") -> "Body":
        """Every block passes through here, once it is built."""
        return body

    def print(self, text: str) -> None:
        self.meter.reserve(sys.getsizeof(text))
        self.printed.append(text)
        if self.echo is not None:
            print(text, end="", file=self.echo, flush=True)

    def error(self, fault: Fault | str, op: Operation | None) -> CompileError:
        notes = fault.notes if isinstance(fault, Fault) else ()
        return CompileError(f"{fault}{self.context}", op, notes=notes)

    def _build_function(self, function: Operation) -> Function:
        blocks = function.regions[0].blocks
        if not blocks:
            raise Fault(f"@{symbol_name(function)} has no body, so it cannot be run")
        builder = Builder(self)
        run, template = builder.region(function.regions[0]), builder.template

        def call(arguments: Sequence[Any]) -> list[Any]:
            if self._depth == MAX_CALL_DEPTH:
                raise Fault(f"calls are nested more than {MAX_CALL_DEPTH} deep")
            self._depth += 1
            try:
                return run(template.copy(), arguments)
            finally:
                self._depth -= 1

        return call


class Body:
    """A block, ready to run. Its terminator only names the slots of its results."""

    def __init__(self, run: Step, arguments: list[int], results: list[int], cost: int):
        self.run = run
        self.arguments = arguments
        self.results = results
        self.cost = cost

    def __call__(self, slots: Slots, arguments: Iterable[Any] = ()) -> list[Any]:
        for slot, value in zip(self.arguments, arguments):
            slots[slot] = value
        self.run(slots)
        return [slots[slot] for slot in self.results]


class Builder:
    """Gives the values of one function their slots, and builds its blocks."""

    def __init__(self, engine: Engine):
        self.engine = engine
        self.template: Slots = []
        """The slots at the start of a call: constants, and `None` elsewhere."""
        self.depth = 0
        """How many blocks are being built."""
        self._slots: dict[SSAValue, int] = {}

    def slot(self, value: SSAValue) -> int:
        if value not in self._slots:
            self._slots[value] = self.literal(None)
        return self._slots[value]

    def slots(self, values: Iterable[SSAValue]) -> list[int]:
        return [self.slot(value) for value in values]

    def literal(self, content: Any) -> int:
        """A new slot that starts with `content`."""
        self.template.append(content)
        return len(self.template) - 1

    def constant(self, value: SSAValue, content: Any) -> None:
        self.template[self.slot(value)] = content

    def integers(
        self, values: Iterable[SSAValue], static: Static = None
    ) -> Callable[[Slots], list[int]]:
        """A reader of integers that must be defined. `values` fill the `?` places of `static`."""
        places = merged(self.slots(values), static, self.literal)

        def read(slots: Slots) -> list[int]:
            found = [slots[place] for place in places]
            if None in found:
                defined(None)
            return found

        return read

    def assign(self, result: SSAValue, compute: Callable[[Slots], Any]) -> Step:
        """A step that gives `result` what `compute` returns."""
        out = self.slot(result)

        def step(slots: Slots) -> None:
            slots[out] = compute(slots)

        return step

    def region(self, region: Region) -> Callable[[Slots, Sequence[Any]], list[Any]]:
        """A region whose blocks may branch to each other. It charges for each block that runs."""
        engine, entry = self.engine, region.blocks[0]
        blocks: dict[Block, tuple[Body, Any]] = {}
        pending = [entry]
        while pending:
            if (block := pending.pop()) not in blocks:
                end = block.last_op if block.last_op and block.last_op.successors else None
                if not isinstance(end, cf.BranchOp | cf.ConditionalBranchOp | None):
                    raise CompileError(f"'{end.name}' can be read but not run", end)
                blocks[block] = self.body(block), end
                pending += end.successors if end else ()

        def run(slots: Slots, values: Sequence[Any]) -> list[Any]:
            body, end = blocks[entry]
            while True:
                engine.meter.spend(body.cost)
                values = body(slots, values)
                if end is None:
                    return values
                taken = 0
                if isinstance(end, cf.ConditionalBranchOp):
                    if values[0] is None:
                        raise engine.error("an undefined value is used as a condition", end)
                    taken, split = int(not values[0]), 1 + len(end.then_arguments)
                    values = values[split:] if taken else values[1:split]
                body, end = blocks[end.successors[taken]]

        return run

    def step(self, op: Operation) -> Step | None:
        return self.engine.build(op, self)

    def body(self, block: Block) -> Body:
        engine, ops = self.engine, list(block.ops)
        results = self.slots(ops.pop().operands) if ops else []
        dying = _last_uses(block)
        owners: dict[Step, Operation] = {}
        steps: list[Step] = []
        self.depth += 1
        for op in ops:
            try:
                step = self.step(op)
            except Fault as fault:
                raise CompileError(str(fault), op) from None
            if step is not None:
                steps.append(step)
                owners[step] = op
            dead = [slot for slot in self.slots(dying.get(op, ())) if self.template[slot] is None]
            if dead:
                steps.append(_forget(dead))
        self.depth -= 1

        def run(slots: Slots) -> None:
            for step in steps:
                try:
                    step(slots)
                except Fault as fault:
                    raise engine.error(fault, owners[step]) from None

        return engine.block(block, Body(run, self.slots(block.args), results, len(ops) + 1), self)


def _last_uses(block: Block) -> dict[Operation, list[SSAValue]]:
    """The tensors made in a block that are dead after each op, so that memory does not pile up."""
    is_alone = block.next_block is None and block.prev_block is None
    last: dict[SSAValue, Operation] = {
        result: op
        for op in block.ops
        for result in op.results
        if isinstance(result.type, TensorType)
        if is_alone or all(block.is_ancestor(use.operation) for use in result.uses)
    }
    dying: dict[Operation, list[SSAValue]] = {}
    if last:
        for op in block.ops:
            last.update((v, op) for inner in op.walk() for v in inner.operands if v in last)
        for value, op in last.items():
            dying.setdefault(op, []).append(value)
    return dying


def _forget(dead: list[int]) -> Step:
    def step(slots: Slots) -> None:
        for slot in dead:
            slots[slot] = None

    return step
