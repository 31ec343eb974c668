"""Splits each pointer into a root and integer offsets, and gives each access to its root."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from xdsl.dialects import arith, scf, tensor, ub
from xdsl.dialects.builtin import TensorType, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.utils.hints import isa

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import annotation, tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of, with_element

from .accesses import Place, load, store
from .atomics import Update, atomic
from .build import Builder, uniform
from .movement import ramp
from .provenance import Provenance, block_of, is_address, is_relative, pointee_bytes, provenances
from .slots import Carrier, Slot, slots_of

_DERIVING = (
    *(tt.SplatOp, tt.BitcastOp, tt.AddPtrOp),
    *(tt.MakeTensorPtrOp, tt.MakeTensorDescOp, tt.AdvanceOp),
)
"""They make a pointer from their first operand, with the same roots."""
_MOVES = (
    *(tt.BroadcastOp, tt.ExpandDimsOp, tt.ReshapeOp, tt.TransOp, tt.FlipOp, tt.UnsplatOp),
    *(tt.JoinOp, tt.SplitOp, tt.CatOp, tt.GatherOp, arith.SelectOp),
    *(tensor.ExtractOp, tensor.ExtractSliceOp, tensor.InsertSliceOp, tensor.ConcatOp),
)
"""Each lane of their results is a lane of an operand."""
_ORIGIN = 2**61
"""Stands for an argument's address where that cancels. No address near it is null or negative."""


@dataclass(frozen=True)
class _Pointer:
    """`base + lanes` units from the start of a root. Offsets are i64, as addresses are."""

    of: Provenance
    base: SSAValue
    lanes: SSAValue | None = None
    """`None` if all are 0."""
    selector: SSAValue | None = None
    """Which root, if there are several: an i32, or a tensor of them if `of.by_lane`."""
    window: tuple[SSAValue, ...] = ()
    """For a block: the array's sizes, then its strides in elements, then the block's position."""

    def offsets(self, new: Builder, like: Attribute) -> SSAValue:
        total = self.base if self.lanes is None else new.plus(self.base, self.lanes)
        return new.spread(total, like)

    def seen_as(self, new: Builder, of: Provenance, type: Attribute) -> "_Pointer":
        """The same addresses, in the terms of a provenance that includes this one."""
        scale, selector = self.of.unit // of.unit, self.selector
        if len(of.roots) > 1:
            selector = selector or new.constant(min(self.of.roots, default=0), i32)
            selector = new.spread(selector, type) if of.by_lane else selector
        lanes = self.lanes and new.times(self.lanes, scale)
        return _Pointer(of, new.times(self.base, scale), lanes, selector, self.window)

    def parts(self, new: Builder, type: Attribute) -> list[SSAValue]:
        """The values to carry."""
        lanes = self.lanes
        if lanes is None and isa(type, TensorType):
            lanes = new.constant(0, with_element(type, i64))
        return [part for part in (self.base, lanes, self.selector, *self.window) if part]


def _part_types(of: Provenance, type: Attribute) -> list[Attribute]:
    lanes = [with_element(type, i64)] * isa(type, TensorType)
    selector = [with_element(type, i32) if of.by_lane else i32] * (len(of.roots) > 1)
    return [i64, *lanes, *selector, *[i64] * (3 * len(shape_of(block_of(type) or i64)))]


def _from_parts(of: Provenance, type: Attribute, parts: Sequence[SSAValue]) -> _Pointer:
    rest = iter(parts)
    base, lanes = next(rest), next(rest) if isa(type, TensorType) else None
    return _Pointer(of, base, lanes, next(rest) if len(of.roots) > 1 else None, tuple(rest))


class PointerSplitter:
    """Rewrites the accesses of a kernel. The ops and slots that made pointers are left unused."""

    def __init__(self, body: Block, roots: dict[int, SSAValue]):
        """`roots` has the memref for the position of each pointer argument."""
        self.roots, self.provenance = roots, provenances(body)
        self.pointers: dict[SSAValue, _Pointer] = {}
        casts = (op for op in body.walk() if isinstance(op, tt.PtrToIntOp))
        self.relative = {op for op in casts if is_relative(op, self.provenance)}
        assert body.first_op is not None
        zero = Builder.before(body.first_op).constant(0, i64)
        for argument in (body.args[position] for position in roots):
            self.pointers[argument] = _Pointer(self.provenance[argument], zero)
        self._visit(body)

    def _visit(self, block: Block) -> None:
        for op in list(block.ops):
            if isinstance(op, Carrier):
                self._carry(op)
            elif isinstance(op, scf.YieldOp | scf.ConditionOp):
                continue
            elif any(map(is_address, (*op.operand_types, *op.result_types))):
                self._rewrite(op, Builder.before(op))
            else:
                for inner in (inner for region in op.regions for inner in region.blocks):
                    self._visit(inner)

    def _carry(self, op: Operation) -> None:
        added: dict[Slot, list[Slot]] = {}
        for slot in (slot for slot in slots_of(op) if is_address(slot.type)):
            of = self.provenance[slot.receivers[0]]
            added[slot] = [slot.beside(type) for type in _part_types(of, slot.type)]
            for receiver, *parts in zip(slot.receivers, *(s.receivers for s in added[slot])):
                self.pointers[receiver] = _from_parts(of, slot.type, parts)
        for block in (block for region in op.regions for block in region.blocks):
            self._visit(block)
        for slot, parts in added.items():
            of = self.provenance[slot.receivers[0]]
            for old, *senders in zip(slot.senders, *(part.senders for part in parts)):
                new = Builder.before(old.op)
                pointer = self.pointers[old.value].seen_as(new, of, slot.type)
                for sender, value in zip(senders, pointer.parts(new, slot.type), strict=True):
                    sender.send(value)

    def _rewrite(self, op: Operation, new: Builder) -> None:
        match op:
            case tt.LoadOp() | tt.DescriptorLoadOp() if not is_address(op.result.type):
                new.finish([self._load(op, new)])
            case tt.StoreOp() if not is_address(op.value.type):
                self._store(op, op.value, new)
            case tt.DescriptorStoreOp():
                self._store(op, op.src, new)
            case tt.AtomicRMWOp() | tt.AtomicCASOp() if not is_address(op.result.type):
                new.finish(self._atomic(op, new))
            case tt.DescriptorReduceOp():
                self._atomic(op, new)
                new.finish([])
            case tt.PtrToIntOp() if op in self.relative:
                pointer = self.pointers[op.operands[0]]
                distance = new.times(pointer.offsets(new, op.results[0].type), pointer.of.unit)
                new.finish([new.plus(distance, new.constant(_ORIGIN, i64))])
            case annotation.MarkOp() | tt.AnnotationOp():
                Rewriter.erase_op(op)
            case _ if isinstance(op, _MOVES):
                self._move(op, new)
            case _:
                self.pointers[op.results[0]] = self._derive(op, new)

    def _derive(self, op: Operation, new: Builder) -> _Pointer:
        if isinstance(op, ub.PoisonOp):
            of, type = self.provenance[op.result], op.result.type
            return _from_parts(of, type, [new.constant(0, t) for t in _part_types(of, type)])
        if not isinstance(op, _DERIVING):
            raise CompileError(_refusal(op), op)
        (result,), type = op.results, op.results[0].type
        pointer = self.pointers[op.operands[0]].seen_as(new, self.provenance[result], type)
        if isinstance(op, tt.AddPtrOp):
            scalar = uniform(op.offset)
            step = new.resize(scalar or op.offset, i64)
            step = new.times(step, pointee_bytes(type) // pointer.of.unit)
            if scalar is not None:
                return replace(pointer, base=new.plus(pointer.base, step))
            return replace(pointer, lanes=new.plus(pointer.lanes, step) if pointer.lanes else step)
        numbers = [new.resize(number, i64) for number in op.operands[1:]]
        if isinstance(op, tt.AdvanceOp):
            array, position = pointer.window[: 2 * len(numbers)], pointer.window[2 * len(numbers) :]
            return replace(pointer, window=(*array, *map(new.plus, position, numbers)))
        if isinstance(op, tt.MakeTensorDescOp):
            numbers += [new.constant(0, i64)] * len(op.shape)
        return replace(pointer, window=tuple(numbers))

    def _move(self, op: Operation, new: Builder) -> None:
        """Move the offsets as the op moves the pointers, and the selectors if they differ."""
        of = self.provenance[op.results[0]]
        addresses = [value for value in op.operands if is_address(value.type)]
        whole = of._replace(by_lane=(len(of.roots) > 1 and len(addresses) > 1) or of.by_lane)
        given = {v: self.pointers[v].seen_as(new, whole, v.type) for v in addresses}

        def moved(part: Callable[[_Pointer], SSAValue | None], element: Attribute):
            operands = [
                new.spread(part(given[v]) or v, v.type) if v in given else v for v in op.operands
            ]
            return new.like(op, operands, [with_element(t, element) for t in op.result_types])

        first, nothing = given[addresses[0]], [None] * len(op.results)
        if len(addresses) > 1:
            base, lanes = new.constant(0, i64), moved(lambda p: p.offsets(new, i64), i64)
        else:
            base, lanes = first.base, moved(lambda p: p.lanes, i64) if first.lanes else nothing
        differs = first.selector is not None and isa(first.selector.type, TensorType)
        selectors = moved(lambda p: p.selector, i32) if differs else [first.selector] * len(lanes)
        for result, offsets, selector in zip(op.results, lanes, selectors):
            if offsets is None or isa(result.type, TensorType):
                self.pointers[result] = _Pointer(of, base, offsets, selector)
            else:
                self.pointers[result] = _Pointer(of, new.plus(base, offsets), None, selector)

    def _reach(self, op: Operation, new: Builder) -> tuple[_Pointer, SSAValue, SSAValue | None]:
        """An access's pointer, the offset of each lane, and the mask if it has one."""
        pointer, type = self.pointers[op.operands[0]], op.operands[0].type
        if (block := block_of(type)) is None:
            has_mask = isinstance(op, tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp)
            return pointer, pointer.offsets(new, type), op.mask if has_mask else None
        shape, scale = block.get_shape(), pointee_bytes(type) // pointer.of.unit
        rank, window = len(shape), pointer.window
        sizes, strides, position = window[:rank], window[rank : 2 * rank], window[2 * rank :]
        if isinstance(op, tt.DescriptorLoadOp | tt.DescriptorStoreOp | tt.DescriptorReduceOp):
            position, checked = [new.resize(each, i64) for each in op.indices], range(rank)
        else:
            assert isinstance(op, tt.LoadOp | tt.StoreOp)
            checked = op.boundary_check.get_values()
        at = [new.plus(position[dim], ramp(new, shape, dim, element=i64)) for dim in range(rank)]
        steps = (new.times(each, new.times(stride, scale)) for each, stride in zip(at, strides))
        tests = [
            new.compare(predicate, at[dim], new.spread(bound, block))
            for dim in checked
            for predicate, bound in (("sge", new.constant(0, i64)), ("slt", sizes[dim]))
        ]
        offsets = new.spread(reduce(new.plus, steps, pointer.base), block)
        return pointer, offsets, reduce(new.both, tests, None)

    def _load(self, op: tt.LoadOp | tt.DescriptorLoadOp, new: Builder) -> SSAValue:
        pointer, offsets, mask = self._reach(op, new)
        paddings = {op.padding} if isinstance(op, tt.LoadOp) else pointer.of.paddings
        is_nan = {padding == tt.PaddingOption.attr("nan") for padding in paddings}
        if len(is_nan) > 1:
            raise CompileError("cannot lower a choice of descriptors that differ in padding", op)
        type = with_element(offsets.type, element_of(op.result.type))
        other = op.other if isinstance(op, tt.LoadOp) else None
        other = other or new.constant(float("nan") if True in is_nan else 0, type)
        (value,) = self._at_each_root(
            new, pointer, offsets, mask, [other], lambda at, place, old: [load(at, place, *old)]
        )
        return new.reshape(value, shape_of(op.result.type)) if type != op.result.type else value

    def _store(self, op: Operation, value: SSAValue, new: Builder) -> None:
        pointer, offsets, mask = self._reach(op, new)
        if shape_of(value.type) != shape_of(offsets.type):
            value = new.reshape(value, shape_of(offsets.type))

        def access(at: Builder, place: Place, _: Sequence[SSAValue]) -> list[SSAValue]:
            store(at, place, value)
            return []

        self._at_each_root(new, pointer, offsets, mask, [], access)
        new.finish([])

    def _atomic(self, op: Update, new: Builder) -> Sequence[SSAValue]:
        pointer, offsets, mask = self._reach(op, new)
        zeros = new.constant(0, with_element(offsets.type, element_of(op.operands[1].type)))
        return self._at_each_root(
            new, pointer, offsets, mask, [zeros], lambda at, to, old: [atomic(at, to, op, *old)]
        )

    def _at_each_root(
        self,
        new: Builder,
        pointer: _Pointer,
        offsets: SSAValue,
        mask: SSAValue | None,
        values: Sequence[SSAValue],
        access: Callable[[Builder, Place, Sequence[SSAValue]], Sequence[SSAValue]],
    ) -> Sequence[SSAValue]:
        """`access` takes the values that masked-off lanes keep, and gives the new ones."""
        selector = pointer.selector

        def place(root: int, mask: SSAValue | None = mask) -> Place:
            return Place(self.roots[root], pointer.of.unit, offsets, mask)

        def is_chosen(at: Builder, root: int) -> SSAValue:
            assert selector is not None
            return at.compare("eq", selector, at.constant(root, selector.type))

        def one_of(at: Builder, root: int, *others: int) -> Sequence[SSAValue]:
            if not others:
                return access(at, place(root), values)
            return at.branch(
                is_chosen(at, root), lambda at: one_of(at, root), lambda at: one_of(at, *others)
            )

        if pointer.of.roots and not pointer.of.by_lane:
            return one_of(new, *sorted(pointer.of.roots))
        for root in sorted(pointer.of.roots):
            values = access(new, place(root, new.both(mask, is_chosen(new, root))), values)
        return values


def _refusal(op: Operation) -> str:
    if isinstance(op, tt.IntToPtrOp | tt.LoadOp):
        return "cannot lower a pointer that is made from data: it must derive from an argument"
    if isinstance(op, tt.PtrToIntOp | tt.StoreOp):
        return "cannot lower a pointer that is used as data: arguments have no fixed address"
    if isinstance(op, tt.IndexedOperation):
        return f"cannot lower '{op.name}': it is for the SIMT unit, which is not modelled"
    return f"cannot lower '{op.name}' on pointers"
