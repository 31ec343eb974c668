"""Triton's ways to a kernel's IR that launch nothing."""

from collections.abc import Mapping
from typing import Any

from hfusion_xdsl import driver
from hfusion_xdsl.checking.runner import Executable
from hfusion_xdsl.target import A5, Target, record_target
from hfusion_xdsl.text import to_mlir

from ..function import trace_kernel
from ..kernel import Kernel
from ..runtime.launch import Launch
from ..runtime.options import SETTINGS, current_level
from ..signature import bind_types
from ..tracing import fail


class ASTSource:
    """A kernel, with the type of each run-time parameter and the value of each constexpr."""

    def __init__(
        self,
        fn: Kernel,
        signature: Mapping[Any, object],
        constexprs: Mapping[Any, object] | None = None,
        attrs: object = None,
        *,
        constants: Mapping[Any, object] | None = None,
    ):
        if not isinstance(fn, Kernel):  # pyright: ignore[reportUnnecessaryIsInstance]
            fail(f"ASTSource needs a @jit function, not {fn!r}")
        self.fn, self.name, self.attrs = fn, fn.fn.__name__, attrs
        self.signature, self.constants = dict(signature), dict(constexprs or constants or {})


class Context:
    """Stands for MLIR's context, which the tracer does not need."""


def load_dialects(context: Context) -> None:
    """All are loaded from the start."""


def ast_to_ttir(
    fn: Kernel, src: ASTSource, context: object = None, options: Any = None, *rest: Any, **more: Any
) -> str:
    """The text of the kernel's TTIR. The other arguments serve Triton's own builder."""
    parameters = bind_types(fn.fn, src.signature, src.constants).parameters()
    module = trace_kernel(fn.traceable, parameters, debug=bool(getattr(options, "debug", False)))
    text = to_mlir(driver.transform(module, "convert-buffer-to-memref"))
    return text.removeprefix("builtin.")  # MLIR prints a module without its dialect.


def compile(
    src: ASTSource, target: object = None, options: Mapping[str, Any] | None = None
) -> Launch:
    """As `kernel.warmup`, from types. A `target` that is Triton's stands for the current one."""
    if not isinstance(src, ASTSource):  # pyright: ignore[reportUnnecessaryIsInstance]
        fail("triton.compile takes an ASTSource: give a file of IR to `hfusion compile`")
    kernel, options = src.fn, dict(options or {})
    binding = bind_types(kernel.fn, src.signature, src.constants)
    module = trace_kernel(kernel.traceable, binding.parameters(), debug=bool(options.get("debug")))
    options["target"] = machine = target if isinstance(target, Target) else SETTINGS.target
    if machine != A5:
        record_target(module, machine)
    executable = Executable(module)
    executable.at(current_level())
    return Launch(kernel.launcher, executable, binding.constants, options)
