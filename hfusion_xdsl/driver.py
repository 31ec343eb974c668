"""Applies passes, which it finds by name as `xdsl-opt` does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.universe import Universe
from xdsl.utils.exceptions import ArgSpecParseError, DiagnosticException

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import triton
from hfusion_xdsl.levels import LEVELS, Level, level_of
from hfusion_xdsl.target import Target, record_target, target_of

Program: TypeAlias = ModuleOp | str
Stage: TypeAlias = str | ModulePass | RewritePattern
Pipeline: TypeAlias = Stage | Sequence[Stage]


@dataclass(frozen=True)
class PatternPass(ModulePass):
    name = "apply-pattern"

    pattern: RewritePattern

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PatternRewriteWalker(self.pattern).rewrite_module(op)


@cache
def _known_passes() -> dict[str, Callable[[], type[ModulePass]]]:
    return Universe.get_multiverse().all_passes


def passes_of(pipeline: Pipeline) -> list[ModulePass]:
    if isinstance(pipeline, ModulePass):
        return [pipeline]
    if isinstance(pipeline, RewritePattern):
        return [PatternPass(pipeline)]
    if isinstance(pipeline, type):
        raise CompileError(f"a pipeline takes objects, not classes: write {pipeline.__name__}()")
    if not isinstance(pipeline, str):
        return [each for stage in pipeline for each in passes_of(stage)]
    try:
        return list(PassPipeline.parse_spec(_known_passes(), pipeline).passes)
    except (ValueError, ArgSpecParseError) as error:
        reason = str(error).strip().splitlines()[-1].strip()
        raise CompileError(f"invalid pipeline '{pipeline}': {reason}") from None


def module_of(program: Program) -> ModuleOp:
    """Text parsed, or a module verified."""
    if isinstance(program, str):
        return text.parse(program)
    if not isinstance(program, ModuleOp):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise CompileError(f"expected a module or its text, not a {type(program).__name__}")
    text.verify(program)
    return program


def transform(module: ModuleOp, pipeline: Pipeline) -> ModuleOp:
    """Apply a pipeline in place, and verify the outcome."""
    context, passes = text.make_context(), passes_of(pipeline)
    for each in passes:
        try:
            each.apply(context, module)
        except CompileError:
            raise
        except DiagnosticException as error:
            raise CompileError(f"{each.name}: {error}", module) from None
    try:
        text.verify(module)
    except CompileError as error:
        names, cause = ",".join(each.name for each in passes), error.diagnostic
        message = f"the output of {names} is not valid: {cause.message}"
        raise CompileError(message, cause.op, cause.location) from None
    return module


def apply(module: Program, pipeline: Pipeline, *, target: Target | None = None) -> ModuleOp:
    """A new module: `module` after `pipeline`.

    A pipeline is a string as for `xdsl-opt -p`, a pass, a rewrite pattern, or a sequence of those.
    """
    return transform(own_copy(module, target), pipeline)


def lowering(start: Level, to: Level, cores: int, module: ModuleOp) -> list[str]:
    """The passes that take a module from one level to another."""
    if to not in LEVELS:
        raise CompileError(f"the level is one of {', '.join(LEVELS)}, not '{to}'")
    if not 1 <= cores <= (most := target_of(module).vector_cores):
        raise CompileError(f"the number of cores is from 1 to {most}, not {cores}")
    if start == "a5":
        if to != "a5":
            raise CompileError(f"the module is at level a5, and cannot go back to {to}", module)
        if cores != 1:
            raise CompileError("the module is at level a5, so its cores are settled", module)
        return ["loops-to-a5"]  # It only checks that nothing is left to lower.
    # The front end also replaces the calls of Triton's functions, which may take only scalars.
    calls = (op for op in module.walk() if isinstance(op, func.CallOp))
    is_source = start == "tensor" or any(map(triton.declared_callee, calls))
    first = "hfusion-to-loops" if is_source and to != "tensor" else "check-buffer-views"
    return [first, f"loops-to-a5{{cores={cores}}}"] if to == "a5" else [first]


def compile(
    module: Program, to: Level = "a5", cores: int = 1, *, target: Target | None = None
) -> ModuleOp:
    """A new module: `module` lowered to a level, with its tiles spread over `cores` cores.

    Without a `target`, it is for the one that the module records, or else for the A5.
    """
    return lower(own_copy(module, target), to, cores)


def lower(module: ModuleOp, to: Level, cores: int) -> ModuleOp:
    """`compile`, in place."""
    return transform(module, lowering(level_of(module), to, cores, module))


def own_copy(program: Program, target: Target | None = None) -> ModuleOp:
    """A module that the caller may change, and that records `target` if one is given."""
    module = module_of(program)
    module = module.clone() if module is program else module
    if target is not None:
        record_target(module, target)
    return module


def module_for(program: Program, target: Target | None) -> ModuleOp:
    """`module_of`, or a copy if it has to record a target."""
    return module_of(program) if target is None else own_copy(program, target)
