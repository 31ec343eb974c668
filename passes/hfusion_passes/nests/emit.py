"""Write indices, elements and nests as `arith`, `memref` and `scf` ops."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeVar, cast

from xdsl.dialects import arith, builtin, memref, scf
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import (
    INDEX,
    Apply,
    Constant,
    Element,
    Kind,
    Position,
    Read,
    Scalar,
    Symbol,
    Undefined,
    UnsupportedError,
    Where,
    apply,
    bitcast,
    compare,
    index_of,
    known,
    may_trap,
    position,
    signless,
    without_sign,
)
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Axis,
    Extreme,
    Index,
    Quotient,
    Size,
    Wrapped,
    as_index,
    wrap,
)
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.algebra.ops import PREDICATES, SCALAR_OPS
from hfusion_xdsl.text import float_attr

from .masks import masked
from .nest import Nest, Store
from .views import View, memref_type, source_of, view_of

Op = TypeVar("Op", bound=Operation)

_INDEX = builtin.IndexType()


@dataclass
class _Scope:
    point: InsertPoint
    sealed: bool
    """Whether nothing may be hoisted out of it."""
    values: dict[Node | View, SSAValue] = field(default_factory=lambda: {})


class Emitter:
    """Builds ops at a point, each expression once, in the outermost loop that can hold it."""

    def __init__(self, point: InsertPoint, origin: Operation):
        self.location = origin.location
        self._scopes = [_Scope(point, sealed=True)]

    @property
    def point(self) -> InsertPoint:
        return self._scopes[-1].point

    def insert(self, op: Op, depth: int = -1) -> Op:
        op.location = self.location
        Rewriter.insert_op(op, self._scopes[depth].point)
        return op

    def bind(self, node: Node, value: SSAValue) -> None:
        """Say that `value`, which is visible here, holds `node`."""
        self._scopes[-1].values[node] = value

    def value(self, node: Element | Index) -> SSAValue:
        order = walk([node], self)
        if not any(isinstance(part, Where) for part in order):
            for part in order:  # Children first, so that a long chain needs no deep recursion.
                if isinstance(part, Apply):
                    self._emit(part)
        return self._emit(node)[0]

    def mixed(self, indices: Sequence[Index]) -> list[SSAValue | int]:
        return [self.value(i) if i.constant is None else i.offset for i in indices]

    def memref(self, view: View) -> SSAValue:
        """A memref with the layout of `view`."""
        if view.value is not None:
            return view.value
        if view_of(view.root) == replace(view, value=view.root):
            return view.root
        if found := self._find(view):
            return found[0]
        root = memref_type(view.root)
        layout = builtin.StridedLayoutAttr(
            [stride.constant for stride in view.strides], view.offset.constant
        )
        lengths = [builtin.DYNAMIC_INDEX if n.constant is None else n.offset for n in view.sizes]
        type = builtin.MemRefType(root.element_type, lengths, layout, root.memory_space)
        parts = [self.mixed(part) for part in ([view.offset], view.sizes, view.strides)]
        op = memref.ReinterpretCastOp.from_dynamic(view.root, parts[0], parts[1], parts[2], type)
        depth = max(
            [self._floor(), *(self._depth(i) for i in (view.offset, *view.sizes, *view.strides))]
        )
        self._scopes[depth].values[view] = result = self.insert(op, depth).result
        result.name_hint = "view"
        return result

    def alloc(self, kind: Kind, sizes: Sequence[Index], space: Attribute | None = None) -> SSAValue:
        lengths = [builtin.DYNAMIC_INDEX if n.constant is None else n.offset for n in sizes]
        type = builtin.MemRefType(kind.type, lengths, memory_space=space or builtin.NoneAttr())
        dynamic = [self.value(n) for n in sizes if n.constant is None]
        result = self.insert(memref.AllocOp(dynamic, [], type)).memref
        result.name_hint = "buffer"
        return result

    @contextmanager
    def loop(
        self,
        end: Index,
        number: int | None = None,
        start: Index = ZERO,
        step: Index = ONE,
        carried: Sequence[SSAValue] = (),
    ) -> Generator[scf.ForOp]:
        """An `scf.for`. With a `number` its counter is that axis, and invariants are hoisted."""
        bounds = [self.value(bound) for bound in (start, end, step)]
        body = Block(arg_types=[_INDEX, *(value.type for value in carried)])
        op = self.insert(scf.ForOp(bounds[0], bounds[1], bounds[2], carried, body))
        body.args[0].name_hint = "tile" if number is None else "ijklmn"[number % 6]
        with self._inside(op, body, sealed=number is None):
            if number is not None:
                self.bind(Axis(number), body.args[0])
            yield op

    @contextmanager
    def guard(self, margins: Sequence[Index]) -> Generator[None]:
        """Run where no margin is negative. One that divides is computed under those before it."""
        groups: list[list[Index]] = []
        for margin in margins:
            if not groups or any(map(may_trap, walk([margin], self))):
                groups.append([])
            groups[-1].append(margin)
        with ExitStack() as stack:
            for group in groups:
                stack.enter_context(self._branch(self.condition(group)))
            yield

    def nest(self, nest: Nest) -> None:
        with ExitStack() as stack:
            stack.enter_context(self.guard(nest.guards))
            # A nest of no loops gets one, which keeps its reads and stores together.
            for number, extent in enumerate(nest.extents or (ONE,)):
                stack.enter_context(self.loop(extent, number))
            self.stores(nest)

    def stores(self, nest: Nest) -> None:
        """One iteration of a nest. What it loads is not reused later, since it may be stale."""
        earlier = dict(self._scopes[-1].values)
        loaded = [self._operands(store) for store in nest.stores]
        for store, (value, target, *index) in zip(nest.stores, loaded):
            with nullcontext() if store.mask is None else self.branch(store.mask):
                self.insert(memref.StoreOp.get(value, target, index))
        self._scopes[-1].values = earlier

    def _operands(self, store: Store) -> list[SSAValue]:
        if (mask := store.mask) is None:
            return [self.value(store.value), *self._place(store.target)]
        self.value(mask)
        parts = store.value, *map(position, store.target.index)
        value, *index = (self.value(masked(mask, part, Undefined(part.kind))) for part in parts)
        return [value, self.memref(source_of(store.target)), *index]

    def branch(self, condition: Element) -> AbstractContextManager[None]:
        """Run where an i1 is true."""
        return nullcontext() if known(condition) else self._branch(self.value(condition))

    @contextmanager
    def _branch(self, condition: SSAValue) -> Generator[None]:
        body = Block()
        with self._inside(self.insert(scf.IfOp(condition, [], Region(body))), body, sealed=True):
            yield

    def __contains__(self, node: object) -> bool:
        return any(node in scope.values for scope in self._scopes)

    @contextmanager
    def _inside(self, op: Operation, body: Block, sealed: bool) -> Generator[None]:
        outer = self._scopes[-1]
        after, outer.point = outer.point, InsertPoint.before(op)
        body.add_op(end := scf.YieldOp())
        end.location = self.location
        self._scopes.append(_Scope(InsertPoint.before(end), sealed))
        yield
        self._scopes.pop()
        outer.point = after

    def condition(self, margins: Sequence[Index]) -> SSAValue:
        """Whether no margin is negative."""
        first, *rest = (compare("sge", position(margin), 0) for margin in margins)
        for test in rest:
            first &= test
        return self.value(first)

    def _place(self, access: Read) -> list[SSAValue]:
        return [self.memref(source_of(access)), *(self._emit(i)[0] for i in access.index)]

    def _floor(self) -> int:
        return max(depth for depth, scope in enumerate(self._scopes) if scope.sealed)

    def _find(self, key: Node | View) -> tuple[SSAValue, int] | None:
        for depth in reversed(range(len(self._scopes))):
            if (value := self._scopes[depth].values.get(key)) is not None:
                return value, depth
        return None

    def _depth(self, node: Node) -> int:
        return self._emit(node)[1] if node.axes or node.children else 0

    def _emit(self, node: Node) -> tuple[SSAValue, int]:
        """The value of a node, and the depth of the scope that holds it."""
        if found := self._find(node):
            return found
        value, depth = self._build(node)
        self._scopes[depth].values[node] = value
        return value, depth

    def _build(self, node: Node) -> tuple[SSAValue, int]:
        here = len(self._scopes) - 1
        match node:
            case Index():
                return self._sum(node)
            case Position() | Symbol() | Wrapped():
                return self._emit(node.children[0])
            case Scalar():
                return node.value, self._floor()
            case Constant(kind) | Undefined(kind) if signless(kind) is not kind:
                return self._sign_cast(Constant(signless(kind), known(node) or 0), kind)
            case Apply(kind, "arith.bitcast", _, (source,)) if signless(kind) is not kind:
                return self._sign_cast(bitcast(source, signless(kind)), kind)
            case Apply(kind, "arith.bitcast", _, (source,)) if without_sign(source) is not source:
                if kind.is_float:
                    return self._op(node.name, kind.type, [without_sign(source)])
                return self._sign_cast(source, kind)
            case Constant():
                return self._constant(node.kind.type, node.bits)
            case Undefined():
                return self._constant(node.kind.type, 0)
            case Size():
                dim = self._emit(as_index(node.dim))[0]
                op = memref.DimOp(node.value, dim)
                return self.insert(op, self._floor()).result, self._floor()
            case Quotient():
                return self._op("arith.floordivsi", _INDEX, node.children, risky=may_trap(node))
            case Extreme():
                name = "arith.maxsi" if node.greater else "arith.minsi"
                return self._op(name, _INDEX, node.children)
            case Apply():
                risky = may_trap(node)
                return self._op(node.name, node.kind.type, node.operands, node.predicate, risky)
            case Read():
                source, *index = self._place(node)
                return self.insert(memref.LoadOp.get(source, index)).res, here
            case Where():
                return self._choose(node), here
            case _:
                raise AssertionError(f"no loop counts {node}")

    def _sign_cast(self, source: Element, kind: Kind) -> tuple[SSAValue, int]:
        value, depth = self._emit(source)
        depth, op = (
            max(depth, self._floor()),
            builtin.UnrealizedConversionCastOp.get([value], [kind.type]),
        )
        return self.insert(op, depth).results[0], depth

    def _choose(self, node: Where) -> SSAValue:
        blocks = Block(), Block()
        condition = self.condition(node.margins)
        op = self.insert(
            scf.IfOp(condition, [node.kind.type], Region(blocks[0]), Region(blocks[1]))
        )
        for block, side in zip(blocks, (node.then, node.otherwise)):
            with self._inside(op, block, sealed=True):
                finish(block, [self._emit(side)[0]])
        return op.results[0]

    def _sum(self, index: Index) -> tuple[SSAValue, int]:
        if index.constant is not None:
            return self._constant(_INDEX, wrap(index.offset, 64))
        if (atom := index.atom) is not None:
            return self._emit(atom)
        if len(index.terms) == 1:
            ((monomial, factor),) = index.terms
            if factor != 1:
                return self._op("arith.muli", _INDEX, [Index(((monomial, 1),)), as_index(factor)])
            last = max(monomial, key=lambda atom: max(atom.axes, default=-1))
            return self._op("arith.muli", _INDEX, [index.split(last)[0], last])
        # The term of the innermost loop is added last, so that the rest can be hoisted.
        monomial, factor = max(
            index.terms,
            key=lambda t: (max((k for a in t[0] for k in a.axes), default=-1), t[1] < 0, not t[0]),
        )
        term = Index(((monomial, factor),))
        if factor < 0:
            return self._op("arith.subi", _INDEX, [index - term, -term])
        return self._op("arith.addi", _INDEX, [index - term, term])

    def _constant(self, type: Attribute, bits: int) -> tuple[SSAValue, int]:
        if isinstance(type, builtin.AnyFloat):
            op = arith.ConstantOp(float_attr(bits % 2**type.bitwidth, type))
        elif isinstance(type, builtin.IntegerType | builtin.IndexType):
            op = arith.ConstantOp(builtin.IntegerAttr(bits, cast(builtin.IntegerType, type)))
        else:
            raise UnsupportedError(f"{type} has no constants")
        return self.insert(op, 0).result, 0

    def _op(
        self,
        name: str,
        type: Attribute,
        operands: Sequence[Node],
        predicate: str = "",
        risky: bool = False,
    ) -> tuple[SSAValue, int]:
        """`risky` ops may trap, so they stay in loops that may not run."""
        found = [self._emit(operand) for operand in operands]
        depth = len(self._scopes) - 1 if risky else max(self._floor(), *(d for _, d in found))
        properties: dict[str, Attribute] = {}
        if predicate:
            properties["predicate"] = builtin.IntegerAttr(PREDICATES[name].index(predicate), 64)
        op = SCALAR_OPS[name].op_class.create(
            operands=[value for value, _ in found], result_types=[type], properties=properties
        )
        return self.insert(op, depth).results[0], depth


def finish(body: Block, values: Sequence[SSAValue]) -> None:
    """Make a region of `Emitter.loop` yield these values."""
    assert body.last_op is not None
    body.last_op.operands = values


def opaque(name: str, a: Index, b: Index | int) -> Index:
    """`arith.divui` or `arith.remui`, kept as one value in the sums that it goes into."""
    if as_index(b) is ONE:
        return a if name == "arith.divui" else ZERO
    return index_of(apply(name, position(a), position(b)))


def counter_of(loop: scf.ForOp) -> Index:
    """The counter of a loop that has no axis number."""
    return as_index(Symbol(Scalar(INDEX, loop.body.block.args[0])))
