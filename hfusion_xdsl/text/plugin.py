"""`-f bishengir` and `-t bishengir` for stock `xdsl-opt`."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target

from hfusion_xdsl.text.reader import read
from hfusion_xdsl.text.source import decode
from hfusion_xdsl.text.verifier import verify
from hfusion_xdsl.text.writer import to_mlir


@dataclass(frozen=True)
class VendorFrontend(Frontend):
    """Reads the text that the vendor's tools write."""

    name = "bishengir"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        module = read(ctx, decode(input.read(), input_name), input_name)
        verify(module)
        return module


@dataclass(frozen=True)
class VendorTarget(Target):
    """Writes text that the vendor's tools read."""

    name = "bishengir"

    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(to_mlir(module, generic=self.generic))
