"""Loads, stores and atomics: where most taints arise, and where they are reported."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.diagnostics import CompileError, Diagnostic
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.engine.addresses import AddressSpace
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault, Meter
from hfusion_xdsl.execution.engine.memory import Allocation
from hfusion_xdsl.execution.engine.signature import Parameter, Signature
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import Operands
from hfusion_xdsl.execution.reference.tt import memory
from hfusion_xdsl.execution.sanitizer.logs import AccessLog
from hfusion_xdsl.execution.sanitizer.order import MOST_ADDRESSES, Order
from hfusion_xdsl.execution.sanitizer.plan import Access, Plan, acquires, element_size, lacks_other
from hfusion_xdsl.execution.sanitizer.tainting import Tainting, warning
from hfusion_xdsl.execution.sanitizer.taints import (
    CLEAN,
    Kind,
    Reader,
    Taint,
    has,
    is_offset,
    joined,
    kind_of,
    without,
)

_Taints: TypeAlias = dict[SSAValue | None, Array]

_MAX_OVERRUN = 2**24
"""In bytes. A read that is further past the end of an argument counts as wild."""


class Argument(NamedTuple):
    parameter: Parameter
    size: int
    starts: tuple[int, ...]
    """Its address, and that of the caller's array, which leads there too."""
    log: AccessLog | None


class _Lanes(NamedTuple):
    """Of one access. Each array has its shape."""

    addresses: Array
    active: Array
    unknown: Array
    """The lanes that may be active, and whose address or mask is undefined."""
    is_block: bool = False
    """Whether they are a block pointer's, whose offsets also decide which are active."""

    def possible(self, taint: Taint) -> Array:
        """Of the lanes that may be active."""
        return CLEAN if taint is None else np.asarray(taint * (self.active | self.unknown))

    def addressed(self, taint: Taint) -> Array:
        """Of the lanes in which the pointer's taint matters."""
        return np.broadcast_to(
            joined(taint) if self.is_block else self.possible(taint), self.active.shape
        )


class _Memory(AddressSpace):
    def __init__(self, mapped: Callable[[Allocation, tuple[int, ...]], None]):
        super().__init__()
        self._mapped = mapped

    def map(self, allocation: Allocation, origin: Array) -> int:
        address = super().map(allocation, origin)
        starts = (address, origin.ctypes.data) if origin.flags.c_contiguous else (address,)
        self._mapped(allocation, starts)
        return address


class Sanitizer(Tainting):
    """Races are found only with `earlier`: a run on the same inputs, and its writes."""

    def __init__(
        self,
        module: ModuleOp,
        new_meter: Callable[[], Meter],
        signature: Signature,
        plan: Plan,
        *,
        thorough: bool = False,
        earlier: "Sanitizer | None" = None,
    ):
        super().__init__(module, new_meter(), plan, thorough=thorough)
        self.memory = _Memory(self._watch)
        self.arguments: list[Argument] = []
        self.overruns: dict[str, int] = {}
        """By key, how many bytes past an argument's end were read."""
        self.wild: Operation | None = None
        """An access that lowered code cannot follow: one elsewhere outside the arguments, or at
        an address that is undefined or has wrapped."""
        self._pointers = [p for p in signature.parameters if isinstance(p.type, tt.PointerType)]
        self._earlier, self._order = earlier, Order()

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        self._order.enter(self.block_index)
        return super().launch(function, arguments)

    def logs(self) -> Iterator[tuple[str, AccessLog]]:
        return ((each.parameter.key, each.log) for each in self.arguments if each.log)

    def is_suspect(self) -> bool:
        """Whether a thorough run may find more."""
        return self.has_wrong_offsets or self._got_nan()

    def is_contended(self) -> bool:
        return any(log.is_contended() for _, log in self.logs())

    def findings(self) -> list[Diagnostic]:
        """The warnings of a finished run. A NaN that was overwritten draws none."""
        found = self.warnings.items()
        return [each for (_, kind), each in found if kind is not Kind.NAN or self._got_nan()]

    def _got_nan(self) -> bool:
        return self.has_cast_nan or any(log.got_nan() for _, log in self.logs())

    def _watch(self, allocation: Allocation, starts: tuple[int, ...]) -> None:
        parameter, log = self._pointers[len(self.arguments)], None
        ops = self.plan.accesses[parameter.value]
        if not all(isinstance(op, tt.LoadOp) for op in ops):
            allocation.watcher = log = AccessLog(self, self._order, parameter, allocation, ops)
        self.arguments.append(Argument(parameter, allocation.size, starts, log))

    def nearest(self, address: int) -> tuple[Argument, int]:
        """The argument that an address is meant to be in, and the offset."""
        found = ((each, address - start) for each in self.arguments for start in each.starts)
        return min(found, key=lambda pair: max(-pair[1], pair[1] - pair[0].size + 1))

    def _name(self, address: int) -> str:
        return self.nearest(address)[0].parameter.name if self.arguments else "memory"

    def build(self, op: Operation, builder: Builder) -> Step | None:
        step = super().build(op, builder)
        if step is None or not isinstance(op, Access) or op not in self.plan.signals:
            return step
        order, places = self._order, {value: builder.slot(value) for value in op.operands}
        waits, releases = acquires(op), not isinstance(op, tt.LoadOp)
        pointer = places[op.ptr]
        mask = None if isinstance(op, tt.AtomicCASOp) or op.mask is None else places[op.mask]

        def addresses_in(slots: Slots) -> list[int]:
            if isinstance(address := slots[pointer], int):
                return [address] if mask is None or slots[mask] else []
            lanes = _lanes_of(op, Operands(self, places, slots))
            return lanes.addresses[lanes.active][: MOST_ADDRESSES + 1].tolist()

        def signal(slots: Slots) -> None:
            if not (addresses := addresses_in(slots)):
                return step(slots)
            order.meet(addresses, acquires=waits)
            step(slots)
            if releases:
                order.release()

        return signal

    def follow(self, op: Operation, builder: Builder, step: Step) -> Step:
        if not isinstance(op, Access):
            return super().follow(op, builder, step)
        places = {value: builder.slot(value) for value in op.operands}
        taints, out = self.taints, builder.slot(op.results[0]) if op.results else -1
        mask = Reader.of(op.operands[1], builder) if lacks_other(op) else None

        def is_padded(slots: Slots) -> bool:
            if mask is None or np.count_nonzero(active := mask(slots)) == active.size:
                return False
            return (op, Kind.PADDING) not in self.warnings

        def followed(slots: Slots) -> None:
            found: _Taints = {v: taints[at] for v, at in places.items() if at in taints}
            if not (self.thorough or found or is_padded(slots)):
                taints.pop(out, None)
                return step(slots)
            given = Operands(self, places, slots)
            lanes = _lanes_of(op, given)
            if isinstance(op, tt.LoadOp):
                self.put(out, self._load(op, given, lanes, found, step, out), lanes.active.shape)
            else:
                self._update(op, slots, lanes, found, step)

        return followed

    def _load(
        self, op: tt.LoadOp, given: Operands, lanes: _Lanes, found: _Taints, step: Step, out: int
    ) -> Array:
        address = lanes.addressed(found[op.ptr]) if op.ptr in found else CLEAN
        taint = joined(address, found.get(op.mask))
        if op.other in found:
            taint = joined(taint, without(found[op.other], lanes.active))
        if lacks_other(op) and not lanes.active.all():
            first = int(lanes.addresses.flat[0])
            words = "a masked load has no `other`: its masked-off lanes of {} hold 0, and one"
            cause = self.causes.add(
                Kind.PADDING, lambda _: warning(words.format(self._name(first)), op)
            )
            taint = joined(taint, np.where(lanes.active, CLEAN, cause))
        if not self.thorough:
            step(given.slots)
            return taint
        inside, races = self._locate(op, lanes)
        missed = (lanes.active & ~inside) | lanes.unknown
        misread = self._misread(op, lanes, address * ~missed)
        taint = joined(without(taint, is_offset(taint)), misread, races)
        if not missed.any():
            step(given.slots)
            return taint
        padding = memory.filler(dtype_of(op.result.type), op.padding)
        other = memory.optional(given, op.other) or padding
        loaded = memory.Access(lanes.addresses, np.asarray(inside)).load(given, other)
        loaded = Tensor(loaded.data, np.asarray(loaded.mask() | missed))
        given.slots[out] = loaded if isinstance(op.result.type, TensorType) else loaded.scalar()
        strays = self._strays(op, lanes, np.asarray(missed), np.broadcast_to(address, missed.shape))
        return joined(taint, strays)

    def _misread(self, op: tt.LoadOp, lanes: _Lanes, address: Array) -> Taint:
        if not (wrong := has(address, Kind.OFFSET)).any():
            return None

        def explain(lane: int) -> Diagnostic:
            cause = self.causes.explain(int(address.flat[lane]))
            name = self._name(int(lanes.addresses.flat[lane]))
            message = f"{cause.message} reaches an address in {name}, and the value read there"
            return replace(cause, message=message, notes=(Diagnostic("note", "read here", op),))

        self.wild = self.wild or op
        return self.causes.taint(Kind.MISREAD, wrong, explain)

    def _strays(self, op: tt.LoadOp, lanes: _Lanes, missed: Array, address: Array) -> Array:
        """The taint of lanes that could not be read. Each is an error if it is used."""

        def explain(lane: int) -> Diagnostic:
            if lanes.unknown.flat[lane]:
                return warning("an undefined value is used as an address or a mask", op)
            fault = self._fault(op, int(lanes.addresses.flat[lane]))
            taint = int(address.flat[lane])
            return self._blame(taint, op, fault) if taint else warning(fault, op)

        outside = lanes.addresses[missed & ~lanes.unknown]
        if outside.size and (op, Kind.STRAY) not in self.warnings:
            fault = self._fault(op, int(outside[0])) + self.context
            message = f"{fault}; the value is never used, or only multiplied by 0"
            self.warnings[op, Kind.STRAY] = warning(message, op)
        is_wild = lanes.unknown.any() or has(address, Kind.OFFSET).any()
        if is_wild or not self._is_overrun(outside, element_size(op)):
            self.wild = self.wild or op
        return self.causes.taint(Kind.STRAY, missed, explain)

    def _blame(self, taint: int, op: Access, fault: str) -> Diagnostic:
        """A fault of an access, at the cause of its address's taint."""
        cause = self.causes.explain(taint)
        if kind_of(taint) is Kind.STRAY:
            return cause
        note = Diagnostic("note", "read here" if isinstance(op, tt.LoadOp) else "written here", op)
        message = f"{cause.message} reaches an address: {fault}"
        return replace(cause, message=message, notes=(*cause.notes, note))

    def _is_overrun(self, addresses: Array, size: int) -> bool:
        """Whether all are just past the end of one argument. If so, it notes how far."""
        low, high = int(addresses.min()), int(addresses.max())
        if not self.arguments:
            return False
        argument, offset = self.nearest(low)
        key, beyond = argument.parameter.key, offset + high - low + size - argument.size
        if offset < 0 or beyond > _MAX_OVERRUN:
            return False
        self.overruns[key] = max(self.overruns.get(key, 0), beyond)
        return True

    def _fault(self, op: tt.LoadOp, address: int) -> str:
        """What the address space says of a read outside the arguments."""
        try:
            self.memory.read(np.array([address]), dtype_of(op.result.type))
        except Fault as fault:
            return str(fault)
        raise AssertionError("the address is in an argument")

    def _update(self, op: Access, slots: Slots, lanes: _Lanes, found: _Taints, step: Step) -> None:
        """A store or an atomic."""
        mask = found.pop(getattr(op, "mask", None), None)
        taint = joined(mask, lanes.possible(joined(*found.values())))
        address = lanes.addressed(found[op.ptr]) if op.ptr in found else CLEAN
        inside, races = lanes.active, None
        if self.thorough:
            inside, races = self._locate(op, lanes)
            self._check_offsets(op, lanes, address)
        if np.count_nonzero(taint := joined(taint, races)):
            self.reaches(taint, op, self._name(int(lanes.addresses.flat[np.argmax(taint)])))
        try:
            step(slots)
        except Fault as fault:
            if not self.thorough:
                raise
            if (outside := lanes.active & ~inside).any():
                culprit = int(np.broadcast_to(address, outside.shape)[outside][0])
            else:
                culprit = int(without(address, has(address, Kind.MIXED)).max())
            error = self.error(fault, op).diagnostic
            if culprit:
                cause = self._blame(culprit, op, error.message)
                error = replace(cause, notes=(*cause.notes, *error.notes))
            elif raced := int(np.max(taint * has(taint, Kind.RACE))):
                read = self.causes.explain(raced)
                note = Diagnostic("note", "the value comes from this read", read.op)
                error = replace(error, notes=(note, *read.notes))
            raise CompileError(error.message, error.op, notes=error.notes) from None

    def _check_offsets(self, op: Access, lanes: _Lanes, address: Array) -> None:
        if (wrong := np.asarray(address * has(address, Kind.OFFSET))).any():
            name = self._name(int(lanes.addresses.flat[np.argmax(wrong)]))
            self.report(int(wrong.max()), op, f"an address in {name}")
            self.wild = self.wild or op

    def _locate(self, op: Access, lanes: _Lanes) -> tuple[Array, Taint]:
        """The active lanes that are in an argument, and the taint of those whose read races."""
        inside, size, races = np.zeros(lanes.active.shape, BOOL), element_size(op), None
        before = self._earlier.arguments if self._earlier and op.results else ()
        for argument, earlier in zip_longest(self.arguments, before):
            for start in argument.starts:
                offsets = np.asarray(lanes.addresses - start)
                here = np.asarray(lanes.active & (offsets >= 0) & (offsets <= argument.size - size))
                inside |= here
                if earlier and earlier.log and argument.log and here.any():
                    stamps = np.zeros(here.shape, np.uint32)
                    stamps[here] = earlier.log.rivals(offsets[here], size, op, argument.log)
                    if stamps.any():
                        explain = partial(_race, op, earlier, offsets // size, stamps)
                        races = joined(races, self.causes.taint(Kind.RACE, stamps != 0, explain))
        return inside, races


def _race(op: Access, argument: Argument, elements: Array, stamps: Array, lane: int) -> Diagnostic:
    assert argument.log is not None
    write = argument.log.write(int(stamps.flat[lane]))
    message = (
        f"race: element {elements.flat[lane]} of {argument.parameter.name} is read here while "
        f"program {write.point} writes it, and the value"
    )
    return warning(
        message, op, Diagnostic("note", f"program {write.point} writes it here", write.op)
    )


def _lanes_of(op: Access, given: Operands) -> _Lanes:
    if isinstance(op, tt.LoadOp | tt.StoreOp) and tt.is_block_pointer(op.ptr.type):
        addresses, active = memory.accessor(op)(given)
        none = np.zeros(addresses.shape, BOOL)
        return _Lanes(
            addresses, np.asarray(~none) if active is None else active, none, is_block=True
        )
    pointers, mask = given[op.ptr], memory.optional(given, getattr(op, "mask", None))
    mask = mask or Tensor(np.ones(pointers.shape, BOOL))
    if pointers.undefined is None and mask.undefined is None:
        return _Lanes(pointers.data, mask.data, np.zeros(pointers.shape, BOOL))
    unknown = np.asarray(mask.mask() | (mask.data & pointers.mask()))
    return _Lanes(pointers.data, np.asarray(mask.data & ~unknown), unknown)
