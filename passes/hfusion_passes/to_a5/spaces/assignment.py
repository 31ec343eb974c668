"""Give each memref its address space, and the function the attributes of a kernel."""

from dataclasses import dataclass, replace
from math import prod
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import affine, builtin, func, memref, scf
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import (
    I1,
    I8,
    I64,
    Element,
    Scalar,
    UnsupportedError,
    apply,
    compare,
    index_of,
    resize,
)
from hfusion_xdsl.algebra.index import Index, as_index, interval_of, product
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import annotation, hacc, hivm
from hfusion_xdsl.levels import modules_in
from hfusion_xdsl.target.record import target_of
from hfusion_xdsl.text.writer import vendor_name

from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.views import VIEW_OPS, is_memref, memref_type, root_of, users_of, view_of
from ...support.cleanup import clean, is_basic
from ...support.func import (
    append_argument,
    argument_attributes,
    bodies,
    cores_of,
    kernels,
    lowering,
    set_signature,
    sizes_function,
)
from ...support.liveness import Lifetime, Lifetimes, byte_size
from ...support.options import buffer_bytes, planned_ub_bytes
from ...support.sizes import publish_sizes
from ...support.slots import INDEPENDENT
from ..tuning import Tuning
from .debugging import Debugging, lower_debugging
from .entry import make_entry
from .kept_loads import drop_kept_loads

_TILE_REGISTERS = 4
"""However small UB is, this many registers' worth of it is left for tiles."""
_ACCESSES = (memref.LoadOp, memref.StoreOp, affine.LoadOp, affine.StoreOp)
_ON_BYTES = {
    **dict.fromkeys(("arith.andi", "arith.muli", "arith.minui", "arith.maxsi"), "arith.andi"),
    **dict.fromkeys(("arith.ori", "arith.maxui", "arith.minsi"), "arith.ori"),
    **dict.fromkeys(("arith.xori", "arith.addi"), "arith.xori"),
}
"""What each associative op on i1 does to bytes of 0 and 1. As a signed number, true is -1."""
KNOWN = (
    *_ACCESSES,
    memref.CopyOp,
    hivm.CopyOp,
    hivm.GetBlockIdxOp,
    linalg.FillOp,
    linalg.YieldOp,
    scf.ForOp,
    scf.IfOp,
    scf.WhileOp,
    scf.ConditionOp,
    scf.YieldOp,
    affine.ForOp,
    affine.YieldOp,
    func.ReturnOp,
    memref.DeallocOp,
    annotation.MarkOp,
)


@dataclass(frozen=True)
class AssignSpaces(ModulePass):
    """Arguments and constants are in GM. A buffer is in UB, unless it has to be a workspace."""

    name = "a5-assign-spaces"
    tuning: ClassVar[Tuning] = Tuning()

    ub_bytes: int | None = None

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        functions, entries = bodies(op), kernels(op)
        for function in functions:
            _check(function)
        for function in entries:
            self._plan_for_ub_bytes(function)
            lower_debugging(function)
            self._choose_workspaces(function)
            make_entry(function)
        for function in dict.fromkeys([*functions, *filter(None, map(sizes_function, entries))]):
            _retype(function)
        for module in modules_in(op):
            for table in module.ops:
                if isinstance(table, memref.GlobalOp):
                    _retype_global(table)
            core_type = hivm.ModuleCoreTypeAttr(hivm.ModuleCoreType.AIV)
            module.attributes.setdefault("hacc.target", hacc.TargetAttr(target_of(module).chip))
            module.attributes["hivm.module_core_type"] = core_type

    def _plan_for_ub_bytes(self, kernel: func.FuncOp) -> None:
        target = target_of(kernel)
        asked = self.ub_bytes or target.ub_bytes
        if asked > target.ub_bytes:
            remark(f"ub_bytes={asked} is taken as the target's {target.ub_bytes}", kernel)
        elif asked < target.ub_bytes and is_triton_kernel(kernel):
            room = buffer_bytes(asked, target, kernel) * self.tuning.resident_share
            drop_kept_loads(kernel, room)

    def _choose_workspaces(self, function: func.FuncOp) -> None:
        """Part of UB may hold whole buffers; the rest is for tiles. Triton's launcher cannot pass
        another argument, so in a Triton kernel all buffers stay in UB."""
        target = target_of(function)
        room = min(
            planned_ub_bytes(self.ub_bytes, target, function) * self.tuning.resident_share,
            buffer_bytes(self.ub_bytes, target, function) - _TILE_REGISTERS * target.register_bytes,
        )
        for op in list(function.walk()):
            if isinstance(op, memref.AllocOp) and op.dynamic_sizes and _must_be_in_ub(op, function):
                _allocate_upper_bound(op)
        kept: list[Lifetime] = []
        for life in Lifetimes(function).all:
            buffer, size = life.alloc.memref, byte_size(life.alloc.memref)
            space = memref_type(buffer).memory_space
            kept = [other for other in kept if other.overlaps(life)]
            used = sum(byte_size(other.alloc.memref) or 0 for other in kept)
            fits = size is not None and used + size <= room
            fixed = _must_be_in_ub(life.alloc, function)
            with lowering(life.alloc):
                if fixed and size is None:
                    raise UnsupportedError(
                        "a buffer in UB needs a static shape, or sizes with bounds"
                    )
                if not isinstance(memref_type(buffer).layout, builtin.NoneAttr):
                    raise UnsupportedError("an allocation must be dense")
                if fixed or (fits and space != hivm.GM):
                    kept.append(life)
                    continue
                _move_to_workspace(life.alloc, function)


def has_choice(function: func.FuncOp) -> bool:
    """Whether a kernel has a buffer that may be either in UB or a workspace."""
    allocs = (op for op in function.walk() if isinstance(op, memref.AllocOp))
    return any(not (op.dynamic_sizes or _must_be_in_ub(op, function)) for op in allocs)


def _must_be_in_ub(alloc: memref.AllocOp, function: func.FuncOp) -> bool:
    return alloc.memref.type.memory_space == hivm.UB or is_triton_kernel(function)


def _move_to_workspace(alloc: memref.AllocOp, function: func.FuncOp) -> None:
    """If the function runs on several cores, the workspace has a first dim for the core."""
    type, cores, sizes = memref_type(alloc.memref), cores_of(function), list(alloc.dynamic_sizes)
    if cores > 1:
        shape = [cores, *type.get_shape()]
        type = builtin.MemRefType(type.element_type, shape, memory_space=type.memory_space)
    workspace = append_argument(function, type, convention.WORKSPACE, builtin.UnitAttr())
    workspace.name_hint = "workspace"
    try:
        publish_sizes(function, sizes, alloc)
    except UnsupportedError as reason:
        raise CompileError(f"this needs a temporary buffer in GM: {reason}", alloc) from None
    for op in function.walk():  # All iterations of a loop share a workspace.
        op.attributes.pop(INDEPENDENT, None)
    emitter, known = Emitter(InsertPoint.before(alloc), alloc), view_of(alloc.memref)
    if cores > 1:
        core = index_of(Scalar(I64, emitter.insert(hivm.GetBlockIdxOp()).result))
        return _rebase(alloc, workspace, core * product(known.sizes))
    if sizes:  # Keep what the program knows of the sizes.
        view = emitter.memref(replace(known, root=workspace, value=None))
        workspace = emitter.insert(memref.CastOp.get(view, type)).dest
    Rewriter.replace_op(alloc, (), [workspace])


def _rebase(alloc: memref.AllocOp, root: SSAValue, start: Index) -> None:
    """Put a buffer at an offset in another. Its views are made anew, as their types change."""
    for op, old in list(users_of(alloc.memref)):
        view = view_of(old)
        view = replace(view, root=root, offset=view.offset + start, value=None)
        new = Emitter(InsertPoint.before(op), op).memref(view)
        op.operands = [new if operand is old else operand for operand in op.operands]


def _allocate_upper_bound(alloc: memref.AllocOp) -> None:
    """Where each size is proved to have a bound, allocate for those, and view the start."""
    type, emitter = memref_type(alloc.memref), Emitter(InsertPoint.before(alloc), alloc)
    if not isinstance(type.layout, builtin.NoneAttr):
        return
    view = view_of(alloc.memref)
    bounds = [min(Domain().upper(size), interval_of(size).high) for size in view.sizes]
    if max(bounds) <= target_of(alloc).ub_bytes:
        length = as_index(prod(max(int(bound), 1) for bound in bounds))
        root = emitter.alloc(view.kind, [length], type.memory_space)
        dense = emitter.memref(replace(view, root=root, value=None))
        Rewriter.replace_op(alloc, (), [emitter.insert(memref.CastOp.get(dense, type)).dest])


def _check(function: func.FuncOp) -> None:
    for op in list(function.body.walk()):
        for space in (memref_type(value).memory_space for value in op.results if is_memref(value)):
            if space not in (builtin.NoneAttr(), hivm.UB, hivm.GM):
                raise CompileError(f"the vector core has no access to {space}", op)
        if isinstance(op, annotation.MarkOp | memref.DeallocOp) and is_memref(op.operands[0]):
            Rewriter.erase_op(op)
        elif not (is_basic(op) or isinstance(op, (*KNOWN, Debugging))):
            raise CompileError(f"cannot lower '{vendor_name(op)}' to the A5", op)
        elif not isinstance(op, VIEW_OPS):
            with lowering(op):
                for value in filter(is_memref, op.operands):
                    if isinstance(op, func.ReturnOp | scf.YieldOp | scf.ConditionOp):
                        raise UnsupportedError("it passes a memref on; write into one instead")
                    if (kind := view_of(root_of(value)).kind).bits not in (1, 8, 16, 32, 64):
                        raise UnsupportedError(f"the A5 has no elements of {kind}")
    clean(function)


def _in_space(type: builtin.MemRefType, space: Attribute) -> builtin.MemRefType:
    element = builtin.i8 if type.element_type == builtin.i1 else type.element_type
    return builtin.MemRefType(element, type.shape, type.layout, space)


def _retype(function: func.FuncOp) -> None:
    attributes = argument_attributes(function)
    for argument, marks in zip(function.args, attributes):
        if is_memref(argument):
            type = memref_type(argument)
            if type.memory_space not in (builtin.NoneAttr(), hivm.GM):
                raise CompileError(f"the arguments of a kernel are in GM, not {type}", function)
            if type.element_type == builtin.i1:
                marks[convention.ELEMENT_TYPE] = builtin.i1
            Rewriter.replace_value_with_new_type(argument, _in_space(type, hivm.GM))
    widened: dict[SSAValue, SSAValue] = {}
    for op in list(function.body.walk()):
        if isinstance(op, memref.MemorySpaceCastOp):
            Rewriter.replace_op(op, (), [op.source])
        elif op.results and is_memref(result := op.results[0]):
            space = hivm.UB if isinstance(op, memref.AllocOp) else hivm.GM
            if isinstance(op, VIEW_OPS):
                space = memref_type(op.operands[0]).memory_space
            Rewriter.replace_value_with_new_type(result, _in_space(memref_type(result), space))
        elif isinstance(op, (*_ACCESSES, linalg.FillOp)):
            _widen(op, widened)
    set_signature(function, attributes)
    clean(function)


def _widen(op: Operation, widened: dict[SSAValue, SSAValue]) -> None:
    """DMA moves no i1, so memory holds a byte for each. `widened` has the bytes of loaded ones."""
    if op.results and op.results[0].type == builtin.i1:
        byte = Rewriter.replace_value_with_new_type(op.results[0], builtin.i8)
        users = [use.operation for use in byte.uses]
        flag = Emitter(InsertPoint.after(op), op).value(compare("ne", Scalar(I8, byte), 0))
        byte.replace_uses_with_if(flag, lambda use: use.operation in users)
        widened[flag] = byte
    elif not op.results and (flag := op.operands[0]).type == builtin.i1:
        emitter = Emitter(InsertPoint.before(op), op)
        byte = widened.get(flag) or emitter.value(_as_byte(flag, widened))
        if isinstance(op, linalg.FillOp):
            emitter.insert(linalg.FillOp([byte], list(op.outputs), []))
            Rewriter.erase_op(op)
        else:
            op.operands[0] = byte


def _as_byte(flag: SSAValue, widened: dict[SSAValue, SSAValue]) -> Element:
    """An update of a loaded i1 is done on its byte, so that a reduction is still seen as one."""

    def byte(flag: SSAValue) -> Element:
        if flag in widened:
            return Scalar(I8, widened[flag])
        return resize(Scalar(I1, flag), I8, signed=False)

    op = flag.owner
    if isinstance(op, Operation) and op.name in _ON_BYTES and widened.keys() & set(op.operands):
        return apply(_ON_BYTES[op.name], *map(byte, op.operands))
    return byte(flag)


def _retype_global(table: memref.GlobalOp) -> None:
    type = table.type
    table.properties["type"] = _in_space(type, hivm.GM)
    dense = table.initial_value
    if type.element_type == builtin.i1 and isinstance(dense, builtin.DenseIntOrFPElementsAttr):
        flags = [int(bool(byte)) for byte in dense.data.data]
        whole = builtin.TensorType(builtin.i8, type.get_shape())
        table.properties["initial_value"] = builtin.DenseIntOrFPElementsAttr.from_list(whole, flags)
