"""The two pipelines."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from hfusion_xdsl import target
from hfusion_xdsl.levels import level_of

from .buffers.check_views import CheckBufferViews
from .buffers.to_memref import ConvertBufferToMemref
from .lower.inline import InlineCalls
from .lower.promote import PromoteAllocs
from .lower.to_loops import LowerTensors
from .place.placement import PlaceBuffers
from .place.spaces import AssignSpaces
from .place.sync import SynchronisePipes
from .tile.prepare import PrepareLoops
from .tile.tiling import TileLoops
from .triton.recognise import ConvertTritonToHFusion
from .vectorize.vectorization import VectorizeLoops


@dataclass(frozen=True)
class Pipeline(ModulePass, ABC):
    """Passes in a row. Code that is already at the `a5` level is left alone."""

    @abstractmethod
    def passes(self) -> tuple[ModulePass, ...]: ...

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if level_of(op) != "a5":
            for step in self.passes():
                step.apply(ctx, op)


@dataclass(frozen=True)
class HFusionToLoops(Pipeline):
    """Lower tensor programs and Triton kernels to fused loops over memrefs."""

    name = "hfusion-to-loops"

    def passes(self) -> tuple[ModulePass, ...]:
        return (
            CheckBufferViews(),
            ConvertTritonToHFusion(),
            ConvertBufferToMemref(),
            InlineCalls(),
            PromoteAllocs(),
            LowerTensors(),
        )


@dataclass(frozen=True)
class LoopsToA5(Pipeline):
    """Lower loops to DMA and vector functions. `ub_bytes` plans for less UB than there is."""

    name = "loops-to-a5"

    cores: int = 1
    ub_bytes: int = target.UB_BYTES

    def passes(self) -> tuple[ModulePass, ...]:
        ub_bytes = min(self.ub_bytes, target.UB_BYTES)
        return (
            InlineCalls(),
            PrepareLoops(),
            AssignSpaces(ub_bytes),
            TileLoops(self.cores, ub_bytes),
            PlaceBuffers(ub_bytes),
            VectorizeLoops(),
            SynchronisePipes(),
        )
