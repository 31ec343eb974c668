"""`@jit`, and the ways to compile and run a kernel."""

import hashlib
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial, update_wrapper
from itertools import count
from typing import Any, overload

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl import driver
from hfusion_xdsl.checking import runner
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.html.programs import ir_html, kernel_html
from hfusion_xdsl.levels import Level
from hfusion_xdsl.target import Target, record_target
from hfusion_xdsl.text import to_mlir

from . import dtypes
from .function import Traced, map_results, trace_function
from .rewrite import Traceable
from .runtime.arguments import params_of
from .runtime.launch import KernelInterface, Launch, Launcher
from .runtime.options import as_target
from .signature import Argument, Binding, bind_call, bind_types
from .tracing import fail, inlined, is_tracing


class CompiledKernel:
    """A kernel for one set of arguments, at each level."""

    def __init__(self, traced: Traced, binding: Binding):
        self.traced: ModuleOp = traced.module
        """What is lowered, and what the reference runs: no pass has touched it."""
        self.tensor: ModuleOp = driver.apply(traced.module, "convert-triton-to-hfusion")
        """The module of `hfusion`, `linalg`, `tensor` and `buffer` ops."""
        self._returned = traced.returned
        self._arguments = binding.runtime

    def __repr__(self) -> str:
        return to_mlir(self.tensor)

    def _repr_html_(self) -> str:
        return ir_html(self.tensor)

    @property
    def inputs(self) -> list[Any] | None:
        """The runtime arguments that it was compiled for, or `None` if one is only a type."""
        values = list(self._arguments.values())
        return None if any(isinstance(value, str | dtypes.dtype) for value in values) else values

    @cached_property
    def loops(self) -> ModuleOp:
        """The module of loops over memory."""
        return driver.compile(self.traced, "loops")

    @cached_property
    def a5(self) -> ModuleOp:
        """The module of vector code, DMA and flags."""
        return driver.compile(self.traced, "a5")

    def run(self, level: Level = "a5", **options: Any) -> Report:
        """Run on the arguments that it was compiled for. The options are `hfusion_xdsl.run`'s."""
        for name, value in self._arguments.items():
            if isinstance(value, str | dtypes.dtype):
                fail(f"cannot run, since argument '{name}' is only a type, {value!r}")
        return runner.run(self.traced, list(self._arguments.values()), level, **options)

    def results(self, level: Level = "a5", *, target: Target | None = None) -> Any:
        """What the kernel returns, as NumPy arrays and scalars."""
        report, numbers = self.run(level, target=target), count()
        for each in report.remarks:
            remark(each.message, each.op, each.severity)
        if not report.matches:
            message = f"the code at level {level} differs from the reference: {report.mismatch}"
            raise CompileError(message, self.tensor)

        def result(type: Argument) -> object:
            array = np.asarray(report.outputs[f"result{next(numbers)}"])
            return array.view(type.dtype.numpy).reshape(type.shape)[()]

        return map_results(result, self._returned)


class Kernel(KernelInterface):
    """A Python function that is traced into IR.

    `kernel[grid](...)` launches it, with arrays as pointers. Called with NumPy arrays, it takes
    them as whole tensors, and compiles and runs at `a5`. Called from a kernel, it is inlined.

    The options are Triton's. Only `do_not_specialize` and `debug` have an effect.
    """

    def __init__(
        self,
        fn: Callable[..., Any],
        version: object = None,
        do_not_specialize: Collection[int | str] | None = None,
        do_not_specialize_on_alignment: Collection[int | str] | None = None,
        debug: bool | None = None,
        noinline: bool | None = None,
        repr: Callable[..., str] | None = None,
        launch_metadata: Callable[..., Any] | None = None,
    ):
        if not inspect.isfunction(fn):
            fail(f"@jit needs a Python function, not {fn!r}")
        self.fn: Callable[..., Any] = fn
        update_wrapper(self, fn)
        self.traceable = Traceable(fn)
        self.version, self.debug, self.noinline = version, debug, noinline
        self.do_not_specialize = list(do_not_specialize or ())
        self.do_not_specialize_on_alignment = list(do_not_specialize_on_alignment or ())
        self.launch_metadata = launch_metadata
        self.signature = inspect.signature(fn)
        self.params = params_of(fn, self.do_not_specialize)
        self.arg_names = [param.name for param in self.params]
        self.constexprs = [param.num for param in self.params if param.is_constexpr]
        self.pre_run_hooks: list[Callable[..., object]] = []
        self.launcher = Launcher(self.traceable, self.params, bool(debug))

    @property
    def __globals__(self) -> dict[str, Any]:
        return self.fn.__globals__

    @cached_property
    def src(self) -> str:
        return textwrap.dedent(inspect.getsource(self.fn))

    @property
    def cache_key(self) -> str:
        """A digest of the source, for libraries that keep caches of their own."""
        return hashlib.sha256(self.src.encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<kernel {self.fn.__name__}({', '.join(self.signature.parameters)})>"

    def _repr_html_(self) -> str:
        return kernel_html(self.fn)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if is_tracing():
            return inlined(partial(self.traceable.rewritten, *args, **kwargs))
        return self.compile(*args, **kwargs).results()

    def add_pre_run_hook(self, hook: Callable[..., object]) -> None:
        """Have `hook` called with the arguments of each launch."""
        self.pre_run_hooks.append(hook)

    def run(self, /, *args: Any, grid: Any, warmup: bool = False, **kwargs: Any) -> Launch:
        """What `kernel[grid](...)` calls."""
        for hook in self.pre_run_hooks:
            hook(*args, **kwargs)
        __tracebackhide__ = True  # For pytest.
        try:
            return self.launcher.launch(args, kwargs, grid, warmup)
        except CompileError as error:
            # It points into the kernel. The frames of the compiler would only bury that.
            raise error.with_traceback(None) from error.__cause__

    def compile(self, /, *args: Any, **kwargs: Any) -> CompiledKernel:
        """The kernel for these arguments. A type such as `"fp32[8, 64]"` may stand for an array.

        `target=` is the machine, unless the kernel has a parameter of that name and is given
        something other than a `Target` for it.
        """
        is_parameter = "target" in self.signature.parameters
        is_machine = isinstance(kwargs.get("target"), Target) or not is_parameter
        target = kwargs.pop("target", None) if is_machine else None
        binding = bind_call(self.fn, args, kwargs)
        return CompiledKernel(_traced_for(target, self, binding), binding)


def _traced_for(
    target: object, kernel: Kernel, binding: Binding, as_triton: bool = False
) -> Traced:
    target = as_target(target)
    traced = trace_function(kernel.traceable, binding, as_triton)
    if target is not None:
        record_target(traced.module, target)
    return traced


@overload
def jit(fn: Callable[..., Any], **options: Any) -> Kernel: ...
@overload
def jit(fn: None = None, **options: Any) -> Callable[[Callable[..., Any]], Kernel]: ...
def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Make a kernel of a function: `@jit`, or `@jit(...)` with the options of `Kernel`."""
    return partial(Kernel, **options) if fn is None else Kernel(fn, **options)


def compile_kernel(
    kernel: Kernel,
    signature: Mapping[Any, object],
    constants: Mapping[Any, object],
    *,
    target: Target | None = None,
) -> str:
    """The kernel's IR as Triton-Ascend first builds it: a `tt.func`, with Python locations.

    `signature` has the type of each runtime parameter, such as `"i32"` or `"fp16[8, 64]"`, and
    `constants` the value of each `tl.constexpr`. Keys are names or positions.
    """
    if not isinstance(kernel, Kernel):  # pyright: ignore[reportUnnecessaryIsInstance]
        fail(f"compile_kernel needs a @jit function, not {kernel!r}")
    binding = bind_types(kernel.fn, signature, constants)
    traced = _traced_for(target, kernel, binding, as_triton=True)
    return to_mlir(driver.transform(traced.module, "convert-buffer-to-memref"))
