"""The attributes by which a lowered function says how to call it (docs/architecture.md)."""

from typing import Any, NamedTuple

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i32
from xdsl.ir import Attribute, Operation

RESULT = "hfusion.result"
"""On a memref argument, an i64 `k`: the caller allocates it, and it holds result `k` afterwards."""

WORKSPACE = "hfusion.workspace"
"""On a memref argument, a unit: the caller allocates it, and its contents mean nothing."""

ELEMENT_TYPE = "hfusion.element_type"
"""On a memref argument, the type that its elements had as written: i1, held as bytes 0 and 1."""

SIZES = "hfusion.sizes"
"""On a function, the symbol of one that gives each `?` of its result and workspace arguments, in
order. That function takes the other arguments."""

CORES = "hfusion.cores"
"""On a function, an i64: it runs once on each of that many cores, each with its block index."""

NAME = "hfusion.name"
"""On an argument, a string: what the kernel's source calls it. Messages use that name."""

ADDED = "hfusion.added"
"""On a function, an i64: lowering put that many arguments first, which keys do not count."""

NO_OTHER = "hfusion.no_other"
"""On a masked `tt.load`, a unit: the source gives no `other`, so the zeros are Triton's default."""

WATCHED = "hfusion.watched"
"""On a `tt.print`, a unit: it prints nothing, and marks a value that a report was asked for."""

GUARDED = "hfusion.guarded"
"""On an `scf.for`: it must touch only the memory that it does as written, so it is not taken for a
nest, whose accesses may be clamped or made unconditional. A string says why, for remarks."""

ATOMIC = "hfusion.atomic"
"""On a `memref.store`, a unit: no other program comes between it and the load of that element."""

ONLY_TEXT = "hfusion.only_text"
"""On a `hivm.hir.debug`, a unit: it prints only its prefix, and its operand is a dummy."""

OVERFLOW_MODE = "overflow_mode"
"""On an `annotation.mark` of a cast's result, "saturate": the cast stops at the type's limits."""

DMA_STORES = "hfusion.dma_stores"
"""On a kernel, a unit: it writes GM only by DMA, so a scalar store to GM is a fault."""

TARGET = "hfusion.target"
"""On a module, a dictionary: how the machine that it is for differs from the A5."""

NEXT_PASS = "hfusion.next_pass"
"""On a kernel between `a5-assign-spaces` and `a5-synchronise`: the name of the pass that is due."""

GLOBAL_KERNEL = "global_kernel"
"""On a Triton kernel as Triton's adapter writes it. The vendor's compiler removes it."""

DYNAMIC_MEMREFS = "func_dyn_memref_args"
"""On a Triton kernel that is ready to launch: for each argument, whether it is a memref with a `?`.
Such a kernel works out its program id from the block index."""

ARG_TYPE = "hacc.arg_type"
"""On an argument that the vendor's runtime supplies, what it is for."""

LOCK = "sync_block_lock"
"""The `ARG_TYPE` of the bytes that hold a kernel's locks."""

RUNTIME_PLACES = {LOCK: "SyncBlockLockArgIdx", "workspace": "WorkspaceArgIdx"}
"""By `ARG_TYPE`, the attribute of a Triton kernel that gives the position of that argument."""

TRITON_MARKS = (*RUNTIME_PLACES.values(), GLOBAL_KERNEL, DYNAMIC_MEMREFS)
"""Any of these on a function says that Triton's runtime launches it, which fixes its arguments."""

_FFTS = "ffts_base_address"


def is_triton_kernel(function: Operation) -> bool:
    return any(mark in function.attributes for mark in TRITON_MARKS)


def recorded_target(op: Operation | None) -> Attribute | None:
    """The `TARGET` of the nearest module around an op that has one."""
    while op is not None and not (isinstance(op, ModuleOp) and TARGET in op.attributes):
        op = op.parent_op()
    return None if op is None else op.attributes[TARGET]


def lock_functions(kernel: Operation) -> list[tuple[str, str]]:
    """The name and the `hacc.host_func_type` of the two functions that Triton's launcher looks for.
    They give the number of i64 in the `LOCK` argument, and then the value that each starts with."""
    name = getattr(kernel.get_attr_or_prop("sym_name"), "data", "")
    purposes = (f"infer_{LOCK}_{what}_function" for what in ("num", "init"))
    return [(f"{name}_{purpose}", purpose) for purpose in purposes]


class LaunchArguments(NamedTuple):
    """The positions of the arguments that Triton adds to a kernel's own."""

    runtime: dict[str, int]
    """By `ARG_TYPE`."""
    grid: range
    program: range
    """Empty where the program id comes from the block index."""


def launch_arguments(function: Operation) -> LaunchArguments | None:
    """`None`, unless this is a Triton kernel whose arguments end in the i32 of a launch."""
    if not is_triton_kernel(function):
        return None
    own, types = function.attributes, function.regions[0].blocks[0].arg_types
    marks: Any = function.properties.get("arg_attrs")
    attributes: list[Any] = [each.data for each in marks or ()]
    kinds = [str(getattr(each.get(ARG_TYPE), "data", "")) for each in attributes]
    end = len(types) - sum(RESULT in each or WORKSPACE in each for each in attributes)
    start = end - (3 if _FFTS in kinds or DYNAMIC_MEMREFS in own else 6)
    if start < 0 or any(type != i32 for type in types[start:end]):
        return None
    marked = {kind: kinds.index(kind) for kind in (_FFTS, *RUNTIME_PLACES) if kind in kinds}
    places: dict[str, Any] = {kind: own.get(name) for kind, name in RUNTIME_PLACES.items()}
    numbered = {
        kind: place.value.data
        for kind, place in places.items()
        if isinstance(place, IntegerAttr) and 0 <= place.value.data < start
    }
    return LaunchArguments(marked or numbered, range(start, start + 3), range(start + 3, end))
