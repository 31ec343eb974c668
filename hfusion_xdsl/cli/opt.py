"""`hfusion-opt`: `xdsl-opt` with the vendor's text in and out, and MLIR's style of error."""

import argparse
import sys
from collections.abc import Sequence
from io import BytesIO

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.xdsl_opt_main import xDSLOptMain

from hfusion_xdsl import text
from hfusion_xdsl.cli.commands import check_outputs
from hfusion_xdsl.cli.exits import wants_traceback
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.driver import passes_of
from hfusion_xdsl.pass_group import PassRunner
from hfusion_xdsl.text.reader import read
from hfusion_xdsl.text.source import write_output

_VENDOR = "bishengir"


class _Opt(xDSLOptMain):
    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        super().register_all_arguments(arg_parser)
        arg_parser.prog = "hfusion-opt"
        arg_parser.set_defaults(frontend=_VENDOR, target=_VENDOR)

    def setup_pipeline(self) -> None:
        self.pipeline = PassPipeline(tuple(passes_of(self.args.passes)))

    def get_input_name(self) -> str:
        return "<stdin>" if self.args.input_file in (None, "-") else self.args.input_file

    def run(self) -> None:
        path = self.args.input_file or "-"
        check_outputs(path, {"-o": self.args.output_file or "-"})
        source = text.read_source(path)
        outputs: list[str] = []
        for chunk in text.split(source) if self.args.split_input_file else [source]:
            try:
                outputs.append(self._transform(chunk))
            except DiagnosticException as error:
                if not (self.args.verify_diagnostics or self.args.parsing_diagnostics):
                    raise
                outputs.append(f"{error}\n")
        write_output(self.args.output_file or "-", "// -----\n".join(outputs))

    def _transform(self, chunk: str) -> str:
        if self.args.frontend == _VENDOR:
            module = read(self.ctx, chunk, self.get_input_name())
        else:
            module = self.parse_chunk(BytesIO(chunk.encode()), self.args.frontend)
            assert module is not None
        self._verify(module)
        for step in self.pipeline.passes:
            self._apply(step, module)
        return self.output_resulting_program(module)

    def _apply(self, step: ModulePass, module: ModuleOp) -> None:
        flags = self.args.print_between_passes, self.args.time_passes
        runner = PassRunner(self.ctx, *flags, self.output_resulting_program, self._verify)
        try:
            runner.run(step, module)
        except CompileError:
            raise
        except Exception as error:
            if wants_traceback():
                raise
            fault = f"{type(error).__name__}: {error}"
            raise CompileError(f"pass '{step.name}' failed with {fault}", module) from error

    def _verify(self, module: ModuleOp) -> None:
        if not self.args.disable_verify:
            text.verify(module)

    def output_resulting_program(self, prog: ModuleOp) -> str:
        if self.args.target == _VENDOR:
            return text.to_mlir(prog, generic=self.args.print_op_generic)
        return super().output_resulting_program(prog)


def run(arguments: Sequence[str] | None) -> int:
    try:
        _Opt("Runs passes on MLIR text in the syntax of Huawei's tools.", arguments).run()
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    except ParseError as error:
        print(f"{error.span.get_location()}: error: {error.msg}", file=sys.stderr)
        return 1
    except DiagnosticException as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
