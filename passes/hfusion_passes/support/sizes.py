"""The function that tells a caller how large the results and workspaces of a kernel are."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects import builtin, func, memref, scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import (
    I1,
    INDEX,
    Element,
    Scalar,
    UnsupportedError,
    compare,
    index_of,
    kind_of,
    may_trap,
)
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import ZERO, maximum
from hfusion_xdsl.algebra.nodes import walk
from hfusion_xdsl.dialects.effects import own_effects

from ..nests.emit import Emitter
from ..nests.views import root_of
from .aliasing import may_alias
from .cleanup import is_basic
from .func import argument_attributes, fresh_symbol, set_signature, sizes_function

_REFUSAL = "the caller must allocate for it, so its size must follow from the arguments alone"


def publish_sizes(
    function: func.FuncOp, sizes: Sequence[SSAValue], user: Operation | None = None
) -> None:
    """Let the caller work out the `?` dims of the arguments that were appended last.

    The kernel needs them only if it gets as far as `user`.
    """
    if not sizes:
        return
    marks = {convention.RESULT, convention.WORKSPACE}
    attributes = argument_attributes(function)
    given = [arg for arg, marked in zip(function.args, attributes) if not marks & marked.keys()]
    if (helper := sizes_function(function)) is None:
        module, name = function.parent_op(), f"{function.sym_name.data}_sizes"
        assert module is not None and function.parent is not None
        body = Block([func.ReturnOp()], arg_types=[arg.type for arg in given])
        helper = func.FuncOp(fresh_symbol(module, name), (body.arg_types, ()), Region(body))
        helper.location = function.location
        function.parent.insert_op_after(helper, function)
        function.attributes[convention.SIZES] = builtin.SymbolRefAttr(helper.sym_name)
    body = helper.body.block
    end = body.last_op
    assert end is not None
    copier = _Copier(function, dict(zip(given, body.args)))
    end.operands = [
        *end.operands,
        *copier.guarded(sizes, _regions_around(user) if user else (), end),
    ]
    set_signature(helper, argument_attributes(helper))


def _regions_around(op: Operation) -> list[Region]:
    """The regions of the branches and loops that `op` is in, from the outside in."""
    found: list[Region] = []
    while (parent := op.parent_op()) and not isinstance(parent, func.FuncOp):
        found.insert(0, cast(Region, op.parent_region()))
        op = parent
    return found


class _Copier:
    """Copies the slice of a kernel that computes some values from its arguments."""

    def __init__(self, kernel: func.FuncOp, copies: dict[SSAValue, SSAValue]):
        self.kernel, self.copies = kernel, copies
        self.order = {op: number for number, op in enumerate(kernel.walk())}

    def guarded(
        self, sizes: Sequence[SSAValue], regions: Sequence[Region], end: Operation
    ) -> Sequence[SSAValue]:
        """The sizes if the kernel enters all these regions, and else zeros."""
        if not regions:
            return self.copy(sizes, end)
        emitter = Emitter(InsertPoint.before(end), self.kernel)
        try:
            entered = emitter.value(self._enters(regions[0], end))
        except UnsupportedError:
            # The caller cannot evaluate the condition. If the sizes can be speculated, it
            # allocates whether or not the region is entered.
            inside = (op for op in self._slice(sizes) if regions[0].is_ancestor(op))
            if not all(map(_is_speculatable, inside)):
                raise
            found = self.copy(sizes, end)
            return [emitter.value(maximum(index_of(Scalar(INDEX, size)), 0)) for size in found]
        taken, skipped = scf.YieldOp(), scf.YieldOp(*[emitter.value(ZERO)] * len(sizes))
        types = [size.type for size in sizes]
        branch = emitter.insert(scf.IfOp(entered, types, [taken], [skipped]))
        taken.operands = self.guarded(sizes, regions[1:], taken)
        return branch.results

    def _enters(self, region: Region, end: Operation) -> Element:
        op = region.parent
        if isinstance(op, scf.IfOp):
            condition = Scalar(I1, self.copy([op.cond], end)[0])
            return condition if region is op.true_region else ~condition
        if isinstance(op, scf.ForOp):
            start, stop = (Scalar(kind_of(v.type), v) for v in self.copy([op.lb, op.ub], end))
            return compare("slt", start, stop)
        raise UnsupportedError(_REFUSAL)

    def copy(self, values: Sequence[SSAValue], end: Operation) -> list[SSAValue]:
        for op in self._slice(values):
            Rewriter.insert_op(op.clone(self.copies), InsertPoint.before(end))
        return [self.copies[value] for value in values]

    def _slice(self, values: Sequence[SSAValue]) -> list[Operation]:
        """The ops that compute `values` and have not been copied yet, in order."""
        needed: set[Operation] = set()
        work = list(values)
        while work:
            value = work.pop()
            op = value.owner
            if value in self.copies or op in needed:
                continue
            if not isinstance(op, Operation) or isinstance(op, memref.AllocOp):
                raise UnsupportedError(_REFUSAL)
            if not (is_basic(op) or (isinstance(op, memref.LoadOp) and self._is_fresh(op))):
                raise UnsupportedError(_REFUSAL)
            needed.add(op)
            work += op.operands
        return sorted(needed, key=self.order.__getitem__)

    def _is_fresh(self, load: memref.LoadOp) -> bool:
        """Whether a load gives what the caller put there: nothing may write its buffer before."""
        loops = [r for r in _regions_around(load) if not isinstance(r.parent, scf.IfOp)]
        earlier = list(self.order)[1 : self.order[load]]
        if loops and loops[0].parent is not None:
            earlier += loops[0].parent.walk()
        return not any(_may_write(op, root_of(load.memref)) for op in earlier)


def _may_write(op: Operation, root: SSAValue) -> bool:
    effects = own_effects(op)
    return effects.is_unknown or any(may_alias(root_of(v), root) for v in effects.writes)


def _is_speculatable(op: Operation) -> bool:
    meaning = Scalars().meaning(op)
    return is_basic(op) and not (meaning is not None and any(map(may_trap, walk([meaning]))))
