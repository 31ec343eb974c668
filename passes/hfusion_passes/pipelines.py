"""The two pipelines."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects import func, memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.levels import Level, level_of
from hfusion_xdsl.pass_group import PassGroup
from hfusion_xdsl.rules.registry import has_rule
from hfusion_xdsl.target.record import target_of

from .frontend.buffers import ConvertBufferToMemref
from .frontend.check_views import CheckBufferViews
from .frontend.expand.expansion import EXPANDED, ExpandOps
from .frontend.inline import InlineCalls
from .frontend.promote import PromoteAllocs
from .frontend.triton.recognise import ConvertTritonToHFusion
from .frontend.tt.conversion import is_converted
from .order import check_lowered, in_order
from .support.cleanup import BASIC_OPS
from .support.func import kernels
from .support.liveness import byte_size
from .support.options import buffer_bytes, planned_ub_bytes
from .to_a5.place import placement
from .to_a5.prepare import PrepareLoops
from .to_a5.spaces import assignment
from .to_a5.sync import synchronisation
from .to_a5.tile import tiling
from .to_a5.vectorize import vectorization
from .to_loops import lower

LowerTensors = in_order(lower.LowerTensors)
AssignSpaces = in_order(assignment.AssignSpaces)
TileLoops = in_order(tiling.TileLoops)
PlaceBuffers = in_order(placement.PlaceBuffers)
VectorizeLoops = in_order(vectorization.VectorizeLoops)
SynchronisePipes = in_order(synchronisation.SynchronisePipes)


def is_lowered(op_class: type[Operation]) -> bool:
    """Whether the pipelines take ops of this class to the A5."""
    known = (*lower.WITHOUT_RULES, *EXPANDED, *assignment.KNOWN, *BASIC_OPS, memref.AllocaOp)
    known += (hfusion.ReduceWithIndexOp,)
    symbols = (func.FuncOp, func.CallOp, memref.GlobalOp)
    converted = op_class.dialect_name() == "buffer" or is_converted(op_class)
    return has_rule(op_class) or converted or issubclass(op_class, (*known, *symbols))


@dataclass(frozen=True)
class Pipeline(PassGroup, ABC):
    """Passes in a row, then a check that they left nothing. Functions at `a5` are left alone."""

    level: ClassVar[Level]

    @abstractmethod
    def passes(self) -> tuple[ModulePass, ...]: ...

    def steps(self, module: ModuleOp) -> Iterator[ModulePass]:
        if level_of(module) != "a5":
            yield from self.passes()
        check_lowered(module, to_a5=self.level == "a5")


@dataclass(frozen=True)
class HFusionToLoops(Pipeline):
    """Lower tensor programs and Triton kernels to fused loops over memrefs."""

    name = "hfusion-to-loops"
    level = "loops"

    fuse: bool = True

    def passes(self) -> tuple[ModulePass, ...]:
        return (
            CheckBufferViews(),
            ConvertTritonToHFusion(name_ops=False),
            ConvertBufferToMemref(),
            InlineCalls(),
            ExpandOps(),
            PromoteAllocs(),
            LowerTensors(fuse=self.fuse),
        )


@dataclass(frozen=True)
class LoopsToA5(Pipeline):
    """Lower loops to DMA and vector functions."""

    name = "loops-to-a5"
    level = "a5"

    cores: int = 1
    ub_bytes: int | None = None
    double_buffer: bool = True
    tile: tuple[int, ...] | None = None

    def passes(self) -> tuple[ModulePass, ...]:
        return (
            InlineCalls(),
            ExpandOps(),
            PrepareLoops(),
            AssignSpaces(self.ub_bytes),
            TileLoops(self.cores, self.ub_bytes, self.double_buffer, self.tile),
            PlaceBuffers(self.ub_bytes, self.double_buffer),
            VectorizeLoops(),
            SynchronisePipes(),
        )

    def steps(self, module: ModuleOp) -> Iterator[ModulePass]:
        """Only placement can tell whether the buffers that stay in UB leave gaps for the tiles.
        If they do not, go back, and let half as much stay, and then nothing."""
        spare = None
        for step in super().steps(module):
            if isinstance(step, AssignSpaces) and any(map(assignment.has_choice, kernels(module))):
                spare = module.clone()
            if isinstance(step, PlaceBuffers) and spare is not None:
                planned = planned_ub_bytes(self.ub_bytes, target_of(module), module)
                for budget in (planned // 2 + 1, 1):
                    if _can_place(step, module):
                        break
                    module.body.erase_block(module.body.block, safe_erase=False)
                    spare.body.clone_into(module.body)
                    yield AssignSpaces(budget)
                    yield TileLoops(self.cores, self.ub_bytes, self.double_buffer, self.tile)
                spare = None
            yield step


def _can_place(step: placement.PlaceBuffers, module: ModuleOp) -> bool:
    """Certainly if all buffers fit side by side. Otherwise it is tried on a copy."""

    def has_room(kernel: func.FuncOp) -> bool:
        sizes = (byte_size(op.memref) for op in kernel.walk() if isinstance(op, memref.AllocOp))
        return sum(filter(None, sizes)) <= buffer_bytes(step.ub_bytes, target_of(kernel), kernel)

    if not all(map(has_room, kernels(module))):
        try:
            step.apply(Context(), module.clone())
        except CompileError:
            return False
    return True
