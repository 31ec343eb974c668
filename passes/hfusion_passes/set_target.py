"""`hfusion-set-target`."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from hfusion_xdsl.target import A5, read_target, record_target


@dataclass(frozen=True)
class SetTarget(ModulePass):
    """Record on the module the target that a TOML file describes, or else the A5."""

    name = "hfusion-set-target"

    file: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        record_target(op, A5 if self.file is None else read_target(self.file))
