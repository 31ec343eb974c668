"""One description for the ops and calls that reach global memory by index or by stride.

`hfusion`, `tt`, `ascend` and Triton's dumps each spell these accesses, with operands in their own
order. The reference and the lowering both take the operands' roles from here.
"""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType, MemRefType, ShapedType
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ascend, hfusion, shapes, triton, tt
from hfusion_xdsl.dialects.shapes import element_of, shape_of


class Dim(NamedTuple):
    """At position `p` of the tile, the coordinate in memory is `start + p`, if below `end`."""

    start: SSAValue | None
    end: SSAValue | None
    stride: Sequence[SSAValue] | None
    """Its factors, so none for a stride of 1. `None` if this dim does not move the address."""


class Window(NamedTuple):
    """An element is at `offset` plus each coordinate times its stride."""

    dims: Sequence[Dim]
    offset: SSAValue | None = None
    picked: int | None = None
    """The dim whose coordinate an index gives."""
    bound: SSAValue | None = None
    """It is added to a negative index. One that is then not in `range(bound)` is skipped."""
    index_dims: Sequence[int] = ()
    """The dims of the tile that the indices have."""


class IndexedAccess(NamedTuple):
    memory: SSAValue
    tile: SSAValue
    """What a store writes. Of a load, its `outs` or else its result."""
    is_store: bool
    indices: SSAValue | None
    mask: SSAValue | None
    other: SSAValue | None
    """What a load gives for a skipped element, if not 0."""
    window: Window | None
    """Without one, the indices are the offsets."""


_GATHER = "memory indices bound dim [strides] [ends] [starts] ?other"
_SCATTER = "memory values indices bound dim [strides] [ends] [starts]"
_PUT = "memory rows values dim bound [ends] [starts] [strides]"
_PUT_IN_ARRAY = "memory rows values dim [sizes] [starts]"
_EMBEDDING = "memory ids bound block [starts] [ends]"

OPS: dict[type[Operation], str] = {
    hfusion.GatherLoadOp: "memory offsets burst ?mask ?other init",
    hfusion.ScatterStoreOp: "offsets values burst ?mask memory",
    hfusion.StrideLoadOp: "memory init offset other [steps] [ends]",
    hfusion.StrideStoreOp: "memory values offset [steps] [ends]",
    hfusion.GatherTOp: "memory indices kept bound dim [strides] [ends] [starts]",
    hfusion.ScatterTOp: _SCATTER,
    hfusion.IndexPutOp: _PUT,
    hfusion.EmbeddingGatherOp: "memory ids kept bound [starts] [ends]",
    tt.GatherOutToUbOp: _GATHER,
    tt.IndexPutOp: _PUT_IN_ARRAY,
    tt.EmbeddingGatherOp: _EMBEDDING,
    ascend.ScatterUbToOutOp: _SCATTER,
    ascend.IndexPutOp: _PUT,
}
"""The roles of the operands. `[a]` has one for each dim of the tile, and `?a` may be left out.

`indices` has the tile's shape, `ids` all its dims but the last, and `rows` only `dim`. `init` is an
`outs` that gives the shape, and `kept` one that also gives the skipped elements.
"""

CALLS: dict[str, Sequence[str]] = {
    "triton_indirect_load": ["memory offsets ?mask ?other"],
    "triton_indirect_store": ["memory offsets values ?mask"],
    "triton_stride_load": ["memory offset other [steps] [ends]"],
    "triton_stride_store": ["memory values offset [steps] [ends]"],
    "triton__gather_out_to_ub": [_GATHER],
    "triton_scatter_ub_to_out": [_SCATTER],
    "triton_index_put": [_PUT, _PUT_IN_ARRAY],
    "triton_embedding_gather": [_EMBEDDING],
}
"""The same for the functions that a dump declares, in each form that a release gives them."""

_TILES = ("values", "init", "kept")
_INDICES = ("offsets", "indices", "ids", "rows")
_SCALARS = ("offset", "bound", "dim", "steps", "strides", "starts", "ends", "sizes")
_Roles = dict[str, Sequence[SSAValue]]


def access_of(op: Operation) -> IndexedAccess | None:
    """`None` for any other op. Operands that do not fit their roles get a located error."""
    is_call = isinstance(op, func.CallOp)
    name = triton.declared_callee(op) if is_call else op.name
    forms = CALLS.get(name, ()) if is_call else [OPS[type(op)]] if type(op) in OPS else ()
    if not forms:
        return None
    try:
        for form in forms:
            if (roles := _roles(op, form.split())) is not None:
                return _checked(_access(roles), op)
        raise VerifyException(f"its operands must be {forms[0]}, with one of each list for a dim")
    except VerifyException as error:
        raise CompileError(f"in this {name}, {error}", op) from None


def _roles(op: Operation, form: Sequence[str]) -> _Roles | None:
    operands = list(op.operands)
    at = next((n for n, role in enumerate(form) if role in _TILES), None)
    if at is None:
        tiles = op.results
    else:
        tiles = operands[-1:] if at == len(form) - 1 else operands[at : at + 1]
    if len(tiles) != 1 or not isinstance(tiles[0].type, ShapedType):
        return None
    rank = len(shape_of(tiles[0].type))
    counts = [rank if role.startswith("[") else int(not role.startswith("?")) for role in form]
    optional = [n for n, role in enumerate(form) if role.startswith("?")]
    if not 0 <= (extra := len(operands) - sum(counts)) <= len(optional):
        return None
    roles: _Roles = {"tile": tiles}
    for n, (role, count) in enumerate(zip(form, counts)):
        if count := count + (n in optional[:extra]):
            roles[role.strip("[]?")], operands = operands[:count], operands[count:]
    return roles


def _first(roles: _Roles, *names: str) -> SSAValue | None:
    return next((roles[name][0] for name in names if name in roles), None)


def _access(roles: _Roles) -> IndexedAccess:
    for name in _SCALARS:
        if not all(isinstance(v.type, IntegerType | IndexType) for v in roles.get(name, ())):
            raise VerifyException(f"`{name}` must hold integer scalars")
    return IndexedAccess(
        roles["memory"][0],
        roles["tile"][0],
        "values" in roles,
        _first(roles, *_INDICES),
        _first(roles, "mask"),
        _first(roles, "other", "kept"),
        None if "offsets" in roles else _window(roles),
    )


def _window(roles: _Roles) -> Window:
    rank = len(shape_of(roles["tile"][0].type))
    starts, ends, bound = roles.get("starts", ()), roles.get("ends", ()), _first(roles, "bound")
    if "offset" in roles:
        dims = [Dim(None, end, [step]) for end, step in zip(ends, roles.get("steps", ()))]
        return Window(dims, roles["offset"][0])
    if "ids" in roles:  # The table's rows are as long as the last end says.
        if rank < 2:
            raise VerifyException("the values need a dim for the indices, and one for a row")
        strides = [ends[-1:], *[None] * (rank - 2), ()]
        return Window(list(map(Dim, starts, ends, strides)), None, 0, bound, range(rank - 1))
    picked = _dim(roles["dim"][0], rank)
    if sizes := roles.get("sizes"):
        dims = [Dim(starts[k], sizes[k], sizes[k + 1 :]) for k in range(rank)]
        dims[picked] = dims[picked]._replace(end=None)
        return Window(dims, None, picked, sizes[picked], [picked])
    dims = [Dim(start, end, [step]) for start, end, step in zip(starts, ends, roles["strides"])]
    if "rows" in roles:
        return Window(dims, None, picked, bound, [picked])
    # The vendor's routines take the last stride to be 1.
    return Window([*dims[:-1], dims[-1]._replace(stride=())], None, picked, bound, range(rank))


def _dim(value: SSAValue, rank: int) -> int:
    if not isinstance(op := value.owner, arith.ConstantOp) or not isa(op.value, IntegerAttr):
        raise VerifyException("`dim` must be a constant")
    if not 0 <= (dim := op.value.value.data) < rank:
        raise VerifyException(f"`dim` is {dim}, but the values have rank {rank}")
    return dim


def _checked(access: IndexedAccess, op: Operation) -> IndexedAccess:
    """No verifier sees a call, nor how an op's indices fit a window."""
    tile, shape = access.tile.type, shape_of(access.tile.type)
    if isinstance(op, func.CallOp):
        if not isa(access.memory.type, MemRefType) or len(op.results) == access.is_store:
            raise VerifyException("the memory must be a memref, and only a load has a result")
        shapes.expect_element("the values", tile, "the memory", access.memory.type)
    if access.indices is not None:
        dims = access.window.index_dims if access.window else range(len(shape))
        shapes.expect_integers("indices", access.indices.type)
        if access.window or shape_of(access.indices.type):
            wanted = [shape[dim] for dim in dims]
            shapes.expect_shape("the indices", access.indices.type, wanted, "from the values")
    if access.mask is not None and not isinstance(element_of(access.mask.type), IntegerType):
        raise VerifyException("the mask must hold integers")
    if access.other is not None:
        shapes.expect_element("`other`", access.other.type, "the values", tile)
    for role, value in (("the mask", access.mask), ("`other`", access.other)):
        if value is not None and shape_of(value.type):
            shapes.expect_shape(role, value.type, shape, "the values'")
    return access
