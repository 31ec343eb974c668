"""The tensors of one function, each held as a formula over memory until it has to be stored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import cast

from xdsl.dialects import builtin, func, memref, tensor
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import (
    Apply,
    Element,
    Kind,
    Read,
    Scalar,
    Undefined,
    UnsupportedError,
    Where,
    shape,
)
from hfusion_xdsl.algebra.from_ir import scalar
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, Quotient, Size, as_index, axes
from hfusion_xdsl.algebra.nodes import N, Node, Rewrite, walk
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.rules.movement import kept_dims
from hfusion_xdsl.rules.registry import Definition
from hfusion_xdsl.target import target_of

from ..nests.bounds import upper_bound
from ..nests.emit import Emitter
from ..nests.nest import Nest, Store, reads_from, reads_in, substitution
from ..nests.overlap import has_distinct_dims
from ..nests.refine import is_plain, refine
from ..nests.simplify import simplify
from ..nests.views import View, address_of, dense_strides, is_memref, is_tensor, source_of, view_of
from ..support.liveness import byte_size
from .cases import by_cases, in_box, leaves, map_leaves
from .formulas import (
    as_view,
    bytes_of,
    in_memory,
    is_at_hand,
    is_dense,
    is_masked_box,
    is_move,
    is_repeated,
    tensors_read_by,
    without_unit_dims,
)
from .hazards import ProgramOrder, anchor
from .queue import Queue
from .rows import is_worth_staging, join_rows
from .tuning import Tuning
from .uses import flowing_into_addresses, flowing_into_reductions, held_scalars

_CROWDING_SHARES = 4.75
"""In units of `shared_share`: on the A5, three loads of 64 KiB, with room for tiles beside them. To
move a large tensor again costs more than a second slot saves."""


def as_type(buffer: SSAValue, type: builtin.MemRefType, emitter: Emitter) -> SSAValue:
    return buffer if buffer.type == type else emitter.insert(memref.CastOp.get(buffer, type)).dest


class Tensors:
    """The tensors of `scope`, which is a function or a single op.

    Without `fuses`, each is stored as soon as it is made, by nests of its own. With `may_crowd`,
    large loads are kept until they fill most of UB, and the caller must check that all fits.
    """

    def __init__(
        self, scope: Operation, tuning: Tuning, fuses: bool = True, may_crowd: bool = False
    ):
        self.scope, self.tuning, self.fuses, self.may_crowd = scope, tuning, fuses, may_crowd
        self.target = target_of(scope)
        self.in_triton = _is_in_triton_kernel(scope)
        self.order = ProgramOrder(scope)
        self.queue = Queue(tuning, joins=fuses)
        self.current = scope
        """The op being lowered."""
        self.homes: dict[SSAValue, SSAValue] = {}
        """The result arguments in which returned values are stored, if they have to be."""
        self.carried: dict[SSAValue, View] = {}
        """The buffer of each tensor that a loop or a branch carries."""
        self.loaded_sizes: dict[Index, SSAValue] = {}
        """The value of each size that a rule has taken from memory that is never written."""
        self._own_buffers: set[SSAValue] = set()
        self._definitions: dict[SSAValue, Definition] = {}
        self._readers: dict[SSAValue, dict[SSAValue, None]] = {}
        self._reduced = flowing_into_reductions(scope)
        self.addressing = flowing_into_addresses(scope)
        self.scalars = held_scalars(scope, self.addressing) if fuses else set[SSAValue]()
        """These are held as tensors of rank 0."""
        self._staged: dict[SSAValue, int] = {}
        """The bytes of each buffer that keeps a load for several users."""

    def __getitem__(self, value: SSAValue) -> Definition:
        if is_memref(value):
            return in_memory(view_of(value))
        if not self.holds(value):
            return Definition((), scalar(value))
        if value not in self._definitions:
            raise UnsupportedError(f"it uses a value of {value.type} that has no known source")
        return self._definitions[value]

    def __contains__(self, value: SSAValue) -> bool:
        return value in self._definitions

    def holds(self, value: SSAValue) -> bool:
        """Whether a value is a formula or a buffer here, and will be gone from the program."""
        return is_tensor(value) or value in self.scalars

    def owns(self, root: SSAValue) -> bool:
        """Whether a buffer was made to hold a tensor. No op of the program can write such a one."""
        return root in self._own_buffers

    def define(self, value: SSAValue, definition: Definition) -> None:
        self._definitions[value] = definition
        for read in reads_in([definition.element]):
            self._readers.setdefault(source_of(read).root, {})[value] = None

    def produce(self, result: SSAValue, definition: Definition) -> None:
        """Define a result of the current op, and store it now if its users should not fuse it."""
        self.define(result, definition)
        if self.fuses:
            is_shared = result in self._reduced and result.has_more_than_one_use()
            if is_shared and reads_in([definition.element]) and not self._shows_layout(result):
                self.share(result)
            return
        view = as_view(definition)
        is_stored = view is not None and self.owns(view.root)
        if not (
            is_stored or isinstance(definition.element, Undefined) or self._shows_layout(result)
        ):
            self.store_each([result])

    def _shows_layout(self, value: SSAValue) -> bool:
        """Whether a tensor goes into an offset or a mask, and says how lanes follow each other.
        Stored, it would be mere data, and the access would go element by element."""
        if value not in self.addressing:
            return False
        nodes = walk([self[value].element])
        loaded = frozenset[int]().union(*(node.axes for node in nodes if isinstance(node, Read)))
        is_short = sum(isinstance(n, Apply) for n in nodes) <= 2 * self.tuning.max_ops
        return is_short and not (loaded and self[value].element.axes <= loaded)

    def share(self, value: SSAValue) -> None:
        """Keep in UB what the users of a tensor would each load or compute: what it loads if the
        rest is little work, and else its elements. Neither is kept where it is masked off."""
        definition = self[value]
        shape, element = definition.shape, in_box(definition.element, definition.shape)
        tree = None if value in self.homes else by_cases(element)
        moving = frozenset(k for k, length in enumerate(shape) if length is not ONE)
        work = [
            node for node in walk(leaves(element if tree is None else tree)) if node.axes >= moving
        ]
        ops = [node.op for node in work if isinstance(node, Apply)]
        reads = [node for node in work if isinstance(node, Read)]
        is_light = len(ops) + len(reads) <= self.tuning.max_repeated_ops
        if tree is not None and is_light and not any(op.is_slow for op in ops):
            indices = set(walk(index for read in reads for index in read.index))
            for read in (r for r in reads if moving and not is_at_hand(r) and r not in indices):
                if self._has_room(size := bytes_of(Definition(shape, read))):
                    kept = self._keep(value, tree, read.kind, partial(_if_used, read))
                    self._staged[source_of(kept).root] = size or 0
                    element = Rewrite(given={read: kept})(element)
                    self.define(value, Definition(shape, element))
        elif not self._is_small(bytes_of(definition)) or isinstance(element, Read):
            return
        elif tree is None or not moving or not work:
            self.store_each([value])
        else:
            kept = self._keep(value, tree, element.kind, lambda x: x if x.axes >= moving else None)
            element = map_leaves(tree, lambda leaf: kept if leaf.axes >= moving else leaf)
            self.define(value, Definition(shape, element))

    def _keep(
        self, value: SSAValue, tree: Element, kind: Kind, part: Callable[[Element], Element | None]
    ) -> Read:
        """Store a part of each case of a tensor that has one."""

        def stored(leaf: Element) -> Element:
            return Undefined(kind) if (found := part(leaf)) is None else found

        definition = Definition(self[value].shape, map_leaves(tree, stored))
        return self._store(value, definition).read(axes(len(definition.shape)))

    def _is_small(self, size: int | None) -> bool:
        return size is not None and size <= self.tuning.shared_share * self.target.ub_bytes

    def _has_room(self, size: int | None) -> bool:
        """For one more load to be kept. Any other is loaded by each of its users."""
        self._staged = {
            root: taken
            for root, taken in self._staged.items()
            if any(self.order.is_live(v, self.current) for v in self._readers.get(root, ()))
        }
        return size is not None and size + sum(self._staged.values()) <= self.room_with(size)

    def room_with(self, size: int) -> float:
        """The bytes that the kept loads may take, once one of this size is among them."""
        shares = 3 if self._is_small(size) else _CROWDING_SHARES if self.may_crowd else 2
        return shares * self.tuning.shared_share * self.target.ub_bytes

    def allocated_bytes(self) -> int:
        """Of all buffers so far, live or not."""
        allocs = (op for op in self.scope.walk() if isinstance(op, memref.AllocOp))
        return sum(byte_size(op.memref) or 0 for op in allocs)

    def emitter(self) -> Emitter:
        return Emitter(InsertPoint.before(self.current), self.current)

    def expand(self, node: N) -> N:
        """Replace reads and sizes of tensors by their formulas. This is fusion."""

        def step(node: Node) -> Node:
            if isinstance(node, Size):
                return self[node.value].shape[node.dim]
            if isinstance(node, Scalar) and node.value in self.scalars:
                return self[node.value].element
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
        local = without_unit_dims(local)
        lengths = tuple(simplify(self.expand(length)) for length in local.shape)
        operands = [v for v in tensors_read_by([local.element]) if not self._shows_layout(v)]
        if self.addressing.isdisjoint(self.current.results):  # A row's offset is computed once.
            self.store_each(v for v in operands if is_repeated(self[v], lengths, self.tuning))
        fused = Definition(lengths, self.expand(local.element))
        # First store the operands that compute. If that is not enough, store the strided ones too.
        for is_cheap in (is_move, is_dense):
            if costly := [value for value in operands if not is_cheap(self[value])]:
                if self.is_simple(fused):
                    break
                self.store_each(costly)
                fused = Definition(lengths, self.expand(local.element))
        return fused

    def is_simple(self, definition: Definition) -> bool:
        """Whether a formula is small, and can be cut into a few pieces with linear indices."""
        nodes = walk([definition.element])
        ops = sum(isinstance(node, Apply | Where) for node in nodes)
        reads = sum(isinstance(node, Read) for node in nodes)
        if ops > self.tuning.max_ops or reads > self.tuning.max_reads:
            return False
        if not any(isinstance(node, Where | Quotient) for node in nodes):
            return True
        if is_masked_box(definition, nodes):
            return True
        lengths = definition.shape
        # A trial cut. Nothing is written, so any value can stand for the buffer.
        nowhere = View(self.current.operands[0], ZERO, lengths, dense_strides(lengths))
        target = Read(definition.element.kind, nowhere, axes(len(lengths)))
        limit = self.tuning.max_pieces
        if self.in_triton and self.is_large(definition):
            limit = self.tuning.max_pieces_in_triton
        pieces = refine(Nest(lengths, (Store(target, definition.element),)), limit)
        return pieces is not None and all(
            is_plain(piece) and _interleaved_stores(piece) <= self.tuning.max_interleaved_stores
            for piece in pieces
        )

    def is_large(self, definition: Definition, share: float | None = None) -> bool:
        share = self.tuning.large_share if share is None else share
        return (bytes_of(definition) or 0) > share * self.target.ub_bytes

    def store_each(self, values: Iterable[SSAValue]) -> None:
        """Compute tensors into buffers of their own, from which they are read from now on."""
        for value in list(values):
            definition = self[value]
            view = self._store(value, definition, self.home_of(value, definition))
            self.define(value, Definition(definition.shape, in_memory(view).element))

    def _store(self, value: SSAValue, definition: Definition, view: View | None = None) -> View:
        """Store a tensor or a part of it, by default in a new buffer. That is done in the block
        that defines the tensor, since its later users may be outside the current one."""
        place = anchor(self.current, value)
        origin = value.owner if isinstance(value.owner, Operation) else place
        emitter = Emitter(InsertPoint.before(place), origin)
        view = view or self.allocate(self._padded(value, definition), emitter)
        if place is self.current:
            self.queue.add_disjoint(self.pieces(definition, view), origin)
        else:
            for piece in self.pieces(definition, view):
                emitter.nest(piece)
        return view

    def home_of(self, value: SSAValue, like: Definition) -> View | None:
        """If a tensor is returned, its result argument, which is to hold it from now on."""
        if value not in self.homes:
            return None
        self._own_buffers.add(self.homes[value])
        return self.shaped(self.homes[value], like.shape)

    def _padded(self, value: SSAValue, definition: Definition) -> Definition:
        """A slice of unbounded size is no larger than what it is cut from, which may fit in UB."""
        whole = _sizes_around(value)
        if whole is None or not self.in_triton or bytes_of(definition) is not None:
            return definition
        padded = Definition(whole, definition.element)
        return definition if self.is_large(padded, share=1) or bytes_of(padded) is None else padded

    def allocate(self, like: Definition, emitter: Emitter | None = None) -> View:
        """A new buffer for a tensor. It may be larger than the tensor."""
        sizes = self._capacity(like)
        buffer = (emitter or self.emitter()).alloc(like.element.kind, sizes)
        self._own_buffers.add(buffer)
        return View(buffer, ZERO, sizes, dense_strides(sizes), buffer)

    def copy_to_memref(self, definition: Definition, type: builtin.MemRefType) -> SSAValue:
        """A new, dense memref of that type, which holds a tensor and which the program may use."""
        emitter, lengths = self.emitter(), definition.shape
        # A Triton kernel's buffers must all be in UB, where their sizes must be static.
        sizes = self._capacity(definition) if self.in_triton else lengths
        root = emitter.alloc(definition.element.kind, sizes, type.memory_space)
        view = self.shaped(root, lengths)
        self.write(definition, view)
        return as_type(emitter.memref(view), type, emitter)

    def _capacity(self, like: Definition) -> tuple[Index, ...]:
        """The greatest sizes that a tensor may have, if those fit in UB, and else its own."""
        if (size := bytes_of(like)) is None or size > self.target.ub_bytes:
            return like.shape
        return tuple(as_index(max(upper_bound(length) or 0, 0)) for length in like.shape)

    @staticmethod
    def shaped(root: SSAValue, lengths: tuple[Index, ...]) -> View:
        """The start of a buffer that is large enough, as a dense array of these sizes."""
        view = view_of(root)
        return view if view.sizes == lengths else View(root, ZERO, lengths, dense_strides(lengths))

    def pieces(self, definition: Definition, target: View) -> list[Nest]:
        store = Store(target.read(axes(len(definition.shape))), definition.element)
        return join_rows(self.cut(Nest(definition.shape, (store,))), self.target, self.tuning)

    def cut(self, nest: Nest) -> list[Nest]:
        pieces = refine(nest, self.tuning.max_pieces_of_one_op)
        return [nest] if pieces is None else pieces

    def write(self, definition: Definition, target: View, origin: Operation | None = None) -> None:
        """Store a tensor. One that reads other elements of the target goes by way of a buffer."""
        pieces = self.pieces(definition, target)
        roots = {root for piece in pieces for root in piece.read_roots}
        aliases = {root for root in roots if self.may_alias(root, target.root)}
        is_unsafe = aliases and not (
            aliases == {target.root}
            and has_distinct_dims(target, trusted=self.in_triton)
            and all(is_in_place(piece, target.root) for piece in pieces)
        )
        if is_unsafe or self.is_worth_staging(pieces, target.root):
            between = self.allocate(definition)
            copy = Definition(definition.shape, in_memory(between).element)
            self.queue.add_disjoint(self.pieces(definition, between), origin or self.current)
            pieces = self.pieces(copy, target)
        self.queue.add_disjoint(pieces, origin or self.current)

    def is_worth_staging(self, pieces: Sequence[Nest], root: SSAValue) -> bool:
        is_argument = isinstance(root, BlockArgument)
        if not is_argument or not is_worth_staging(pieces, self.target, self.tuning):
            return False
        # A Triton kernel's buffers all stay in UB. There must be room for this one, and for tiles.
        held = self.allocated_bytes() if self.in_triton else 0
        return held <= (1 - 2 * self.tuning.staged_share) * self.target.ub_bytes

    def may_alias(self, a: SSAValue, b: SSAValue) -> bool:
        """Of two roots. With calls inlined and each global fetched once, a buffer has one name."""
        return a is b

    def protect(self, roots: Iterable[SSAValue] | None) -> None:
        """The current op writes to `roots`, or with None to any memory. Store each live tensor
        whose formula reads them."""
        if roots is None:
            roots = [root for root in self._readers if not self.owns(root)]
        for root in roots:
            for value in self._readers.pop(root, {}):
                if self.order.is_live(value, self.current) and self.reads(value, root):
                    self.store_each([value])

    def readers(self, root: SSAValue) -> list[SSAValue]:
        """The tensors whose formulas read a buffer."""
        return [value for value in self._readers.get(root, {}) if self.reads(value, root)]

    def reads(self, value: SSAValue, root: SSAValue) -> bool:
        return reads_from(root, [self[value].element])

    def may_change(self, root: SSAValue) -> bool:
        """Whether a buffer may be written after the current op."""
        if self.owns(root):
            return any(view.root is root for view in self.carried.values())
        return self.order.is_written_from(self.current, root)


def _is_in_triton_kernel(op: Operation | None) -> bool:
    while op is not None and not isinstance(op, func.FuncOp):
        op = op.parent_op()
    return op is not None and is_triton_kernel(op)


def _sizes_around(value: SSAValue) -> tuple[Index, ...] | None:
    """If a tensor is a slice with no stride of 0, the dims that it is cut from."""
    op = value.owner.memref.owner if isinstance(value.owner, upstream.ToTensorOp) else value.owner
    if not isinstance(op, memref.SubviewOp | tensor.ExtractSliceOp):
        return None
    if any(step in (0, builtin.DYNAMIC_INDEX) for step in op.static_strides.get_values()):
        return None
    kept = kept_dims(op.static_sizes.get_values(), shape_of(value.type))
    return tuple(shape(op.source)[dim] for dim in kept)


def _interleaved_stores(piece: Nest) -> int:
    """How many stores skip elements along the last loop, as those at `2j` and `2j + 1` do."""
    last = len(piece.extents) - 1
    return sum(store.address.stride(last).constant not in (0, 1) for store in piece.stores)


def is_in_place(piece: Nest, root: SSAValue) -> bool:
    """Whether each iteration reads only those elements of a buffer that it writes itself."""
    written = {store.address for store in piece.stores}
    return all(address_of(r) in written for r in piece.reads if source_of(r).root is root)


def _if_used(read: Read, leaf: Element) -> Element | None:
    return read if read in walk([leaf]) else None
