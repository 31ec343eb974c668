"""The tensors of one function, each held as a formula over memory until it has to be stored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod
from typing import cast

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import Apply, Element, Read, UnsupportedError, Where
from hfusion_xdsl.algebra.index import ZERO, Index, Quotient, Size, as_index, axes
from hfusion_xdsl.algebra.nodes import N, Node, Rewrite, walk
from hfusion_xdsl.rules.registry import Definition
from hfusion_xdsl.target import UB_BYTES

from ..nests.bounds import is_linear, upper_bound
from ..nests.emit import Emitter
from ..nests.nest import Nest, Store, reads_in, substitution
from ..nests.overlap import has_distinct_dims
from ..nests.refine import is_plain, refine
from ..nests.simplify import simplify
from ..nests.views import View, address_of, dense_strides, is_memref, is_tensor, source_of, view_of
from ..support.func import is_triton_kernel
from .queue import Queue
from .rows import join_rows

_MAX_OPS = 64
"""In one fused formula. Past this, and the next three, the operands of an op are stored first."""
_MAX_READS = 16
_MAX_PIECES = 32
_MAX_TURNS = 4
_MAX_PIECES_OF_ONE_OP = 1024

_MIN_REUSE = 4
"""A slow formula is stored when its user would evaluate each element this many times."""


def in_memory(view: View) -> Definition:
    return Definition(view.sizes, view.read(axes(len(view.sizes))))


class Tensors:
    def __init__(self, function: func.FuncOp):
        self.function = function
        self.queue = Queue()
        self.current: Operation = function
        """The op being lowered."""
        self.homes: dict[SSAValue, SSAValue] = {}
        """The result arguments in which returned values are stored, if they have to be."""
        self._definitions: dict[SSAValue, Definition] = {}
        self._readers: dict[SSAValue, dict[SSAValue, None]] = {}
        self._order = {op: n for n, op in enumerate(function.walk(region_first=True))}

    def __getitem__(self, value: SSAValue) -> Definition:
        if is_memref(value):
            return in_memory(view_of(value))
        if value not in self._definitions:
            raise UnsupportedError(f"it uses a value of {value.type} that has no known source")
        return self._definitions[value]

    def define(self, value: SSAValue, definition: Definition) -> None:
        self._definitions[value] = definition
        for read in reads_in([definition.element]):
            self._readers.setdefault(source_of(read).root, {})[value] = None

    def emitter(self) -> Emitter:
        return Emitter(InsertPoint.before(self.current), self.current)

    def expand(self, node: N) -> N:
        """Replace reads and sizes of tensors by their formulas. This is fusion."""

        def step(node: Node) -> Node:
            if isinstance(node, Size):
                return self[node.value].shape[node.dim]
            if isinstance(node, Read) and not isinstance(node.source, View):
                element = self[cast(SSAValue, node.source)].element
                same = node.index == axes(len(node.index))
                return element if same else substitution(node.index)(element)
            return node

        return Rewrite(step)(node)

    def fuse(self, local: Definition) -> Definition:
        """A definition in terms of operands, as one in terms of memory.

        Operands are stored first where fusing them would repeat work or tangle the indices.
        """
        lengths = tuple(simplify(self.expand(length)) for length in local.shape)
        sources = (read.source for read in reads_in([local.element]))
        operands = [cast(SSAValue, source) for source in dict.fromkeys(sources)]
        operands = [value for value in operands if is_tensor(value)]
        self.store_each(v for v in operands if _is_repeated(self[v], lengths))
        fused = Definition(lengths, self.expand(local.element))
        for is_cheap in (is_move, _is_dense):
            if costly := [value for value in operands if not is_cheap(self[value])]:
                if self._is_simple(fused):
                    break
                self.store_each(costly)
                fused = Definition(lengths, self.expand(local.element))
        return fused

    def _is_simple(self, definition: Definition) -> bool:
        nodes = walk([definition.element])
        ops = sum(isinstance(node, Apply | Where) for node in nodes)
        if ops > _MAX_OPS or sum(isinstance(node, Read) for node in nodes) > _MAX_READS:
            return False
        if not any(isinstance(node, Where | Quotient) for node in nodes):
            return True
        lengths = definition.shape
        nowhere = View(self.current.operands[0], ZERO, lengths, dense_strides(lengths))
        target = Read(definition.element.kind, nowhere, axes(len(lengths)))
        large = (element_count(lengths) or 0) * definition.element.kind.bytes > UB_BYTES // 4
        # A Triton kernel has no workspace, so there a large tensor is worth many more pieces.
        limit = _MAX_PIECES * (8 if large and is_triton_kernel(self.function) else 1)
        pieces = refine(Nest(lengths, (Store(target, definition.element),)), limit)
        return pieces is not None and all(is_plain(p) and _turns(p) <= _MAX_TURNS for p in pieces)

    def store_each(self, values: Iterable[SSAValue]) -> None:
        """Compute tensors into buffers of their own, from which they are read from now on."""
        for value in list(values):
            definition = self[value]
            anchor = self._anchor(self.current, value)
            origin = value.owner if isinstance(value.owner, Operation) else anchor
            emitter = Emitter(InsertPoint.before(anchor), origin)
            if value in self.homes:
                view = self.shaped(self.homes[value], definition.shape)
            else:
                view = self.allocate(definition, emitter)
            if anchor is self.current:
                self.queue.add_disjoint(self.pieces(definition, view), origin)
            else:
                for piece in self.pieces(definition, view):
                    emitter.nest(piece)
            self.define(value, Definition(definition.shape, in_memory(view).element))

    def allocate(self, like: Definition, emitter: Emitter | None = None) -> View:
        """A new buffer. It gets the greatest size that it may have, if that lets it live in UB."""
        count, sizes = element_count(like.shape), like.shape
        if count is not None and count * like.element.kind.bytes <= UB_BYTES:
            sizes = [as_index(max(upper_bound(length) or 0, 0)) for length in like.shape]
        buffer = (emitter or self.emitter()).alloc(like.element.kind, sizes)
        return View(buffer, ZERO, tuple(sizes), dense_strides(sizes), buffer)

    @staticmethod
    def shaped(argument: SSAValue, lengths: tuple[Index, ...]) -> View:
        """A result argument, seen with the sizes that its caller was told."""
        view = view_of(argument)
        return (
            view if view.sizes == lengths else View(argument, ZERO, lengths, dense_strides(lengths))
        )

    def pieces(self, definition: Definition, target: View) -> list[Nest]:
        store = Store(target.read(axes(len(definition.shape))), definition.element)
        return join_rows(self.cut(Nest(definition.shape, (store,))))

    @staticmethod
    def cut(nest: Nest) -> list[Nest]:
        pieces = refine(nest, _MAX_PIECES_OF_ONE_OP)
        return [nest] if pieces is None else pieces

    def write(self, definition: Definition, target: View, origin: Operation | None = None) -> None:
        """Store a tensor. One that reads other elements of the target goes by way of a buffer."""
        pieces = self.pieces(definition, target)
        reads_target = any(target.root in piece.read_roots for piece in pieces)
        if reads_target and not (
            has_distinct_dims(target, trusted=is_triton_kernel(self.function))
            and all(_is_in_place(piece, target.root) for piece in pieces)
        ):
            between = self.allocate(definition)
            copy = Definition(definition.shape, in_memory(between).element)
            self.queue.add_disjoint(self.pieces(definition, between), origin or self.current)
            pieces = self.pieces(copy, target)
        self.queue.add_disjoint(pieces, origin or self.current)

    def protect(self, roots: Iterable[SSAValue]) -> None:
        """The current op writes to `roots`: store each tensor that reads them and outlives that."""
        now = self._order[self.current] + (not self.current.regions)
        for root in roots:
            for value in self._readers.pop(root, {}):
                if self._is_live(value, now) and self.reads(value, root):
                    self.store_each([value])

    def reads(self, value: SSAValue, root: SSAValue) -> bool:
        return any(source_of(read).root is root for read in reads_in([self[value].element]))

    def _is_live(self, value: SSAValue, now: int) -> bool:
        block = _block_of(value)
        if block is None or not block.is_ancestor(self.current):
            return False
        users = (self._anchor(use.operation, value) for use in value.uses)
        return any(self._order.get(user, -1) >= now for user in users)

    @staticmethod
    def _anchor(op: Operation, value: SSAValue) -> Operation:
        """`op`, or the op around it in the block that defines `value`."""
        block = _block_of(value)
        return (block and block.find_ancestor_op_in_block(op)) or op


def _block_of(value: SSAValue) -> Block | None:
    return value.owner.parent if isinstance(value.owner, Operation) else value.owner


def _turns(piece: Nest) -> int:
    """How many stores take turns in memory."""
    last = len(piece.extents) - 1
    return sum(store.address.stride(last).constant not in (0, 1) for store in piece.stores)


def _is_in_place(piece: Nest, root: SSAValue) -> bool:
    written = {store.address for store in piece.stores}
    return all(address_of(r) in written for r in piece.reads if source_of(r).root is root)


def is_move(definition: Definition) -> bool:
    """Whether a tensor is one value, or a strided view of memory."""
    element = definition.element
    if isinstance(element, Read):
        return all(is_linear(index) for index in element.index)
    return not element.axes and not element.children


def _is_dense(definition: Definition) -> bool:
    element = definition.element
    if isinstance(element, Read):
        strides = dense_strides(definition.shape)
        address = address_of(element)
        pairs = enumerate(zip(strides, definition.shape))
        return all(address.stride(k) is stride or n.constant == 1 for k, (stride, n) in pairs)
    return is_move(definition)


def element_count(lengths: Sequence[Index]) -> int | None:
    limits = [upper_bound(length) for length in lengths]
    return None if None in limits else prod(max(limit or 0, 0) for limit in limits)


def is_slow(element: Element) -> bool:
    return any(isinstance(node, Apply) and node.op.is_slow for node in walk([element]))


def _is_repeated(operand: Definition, result: Sequence[Index]) -> bool:
    if len(result) <= len(operand.shape) or not operand.element.axes:
        return False
    have, need = element_count(operand.shape), element_count(result)
    return bool(have and need and need >= _MIN_REUSE * have) and is_slow(operand.element)
