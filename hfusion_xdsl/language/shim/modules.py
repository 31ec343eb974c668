"""The tree of modules that `import triton` gives."""

import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

from hfusion_xdsl.diagnostics import CompileError

from .. import al, bl, libdevice, tl
from ..constants import constexpr_function
from ..kernel import Kernel, jit
from ..runtime import arrays, autotune
from ..runtime.arguments import KernelParam
from ..runtime.launch import KernelInterface, Launch
from . import compiler, driver, testing
from .packages import Names, build_package, replace_package

VERSION = "3.5.0"
"""Of the Triton that Triton-Ascend's source tree is built on."""
_ERRORS = (
    *("TritonError", "CompilationError", "MLIRCompilationError", "InterpreterError"),
    *("CompileTimeAssertionFailure", "UnsupportedLanguageConstruct"),
)


@constexpr_function
def cdiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


@constexpr_function
def next_power_of_2(n: Any) -> int:
    return 1 << (int(n) - 1).bit_length() if n > 0 else 0


def libentry() -> Callable[[Any], autotune.Decorated]:
    """On a device this shortens a launch's way to its cached code, and changes nothing else."""
    return autotune.Decorated


def set_allocator(allocator: object) -> None:
    """No kernel here needs memory from the caller."""


class OutOfResources(CompileError):
    """Never raised: a tile that does not fit in UB is cut further."""


def _public(module: ModuleType) -> Names:
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def _named(*things: Any) -> dict[str, object]:
    return {each.__name__: each for each in things}


def _never(*version: int) -> bool:
    return False


def _language() -> dict[str, Names]:
    language, functions = _public(tl), libdevice.FUNCTIONS
    semantic = SimpleNamespace(create_address_space=al.ascend_address_space)
    extension = {"semantic": semantic, **_public(al)}
    return {
        "language": language,
        "language.math": _public(tl.math),
        **{f"language.{part}": language for part in ("core", "standard", "random")},
        **{f"language.extra{maker}.libdevice": functions for maker in ("", ".cann")},
        "language.extra.ascend.libdevice": functions | _named(al.index_select_simd),
        "language.target_info": dict.fromkeys(
            ("is_cuda", "is_hip", "is_hip_cdna3", "is_hip_cdna4", "cuda_capability_geq"),
            _never,
        )
        | {"current_target": driver.NPUDriver().get_current_target},
        **{f"language.extra.{maker}.extension": extension for maker in ("cann", "ascend")},
        "extension.buffer.language": _public(bl),
    }


def _tree() -> dict[str, Names]:
    """What each module holds, by its path in `triton`. The packages between are implied."""
    errors = _named(OutOfResources) | dict.fromkeys(_ERRORS, CompileError)
    kernels = _named(jit, constexpr_function, KernelInterface, KernelParam)
    kernels |= _named(arrays.reinterpret, arrays.TensorWrapper, arrays.MockTensor)
    kernels |= {"JITFunction": Kernel, "JITCallable": Kernel}
    tuning = _named(autotune.autotune, autotune.Autotuner, autotune.Config)
    tuning |= _named(autotune.heuristics, autotune.Heuristics)
    compiling = _named(compiler.ASTSource, compiler.compile) | {"CompiledKernel": Launch}
    active = driver.NPUDriver()
    dialects = _named(compiler.load_dialects)
    return {
        "": {"__version__": VERSION, **_named(cdiv, next_power_of_2, set_allocator)}
        | {"compile": compiler.compile, **kernels, **tuning, **errors},
        **_language(),
        "errors": errors,
        "runtime": {**kernels, **tuning, **errors},
        "runtime.jit": kernels,
        "runtime.autotuner": tuning | errors,
        "runtime.cache": {"triton_key": lambda: f"{VERSION}+hfusion"},  # Torch's Inductor asks.
        "runtime.errors": errors,
        "runtime.libentry": {"libentry": libentry, "libtuner": autotune.autotune}
        | {"LibEntry": autotune.Decorated, "LibTuner": autotune.Autotuner},
        "runtime.driver": {"active": active, "driver": SimpleNamespace(active=active)},
        "compiler": {**compiling, **errors},
        "compiler.compiler": compiling,
        "compiler.code_generator": _named(compiler.ast_to_ttir),
        "compiler.errors": errors,
        "backends": {"backends": {"ascend": SimpleNamespace(driver=driver.NPUDriver)}},
        "backends.compiler": _named(driver.GPUTarget),
        "backends.ascend.driver": _named(driver.NPUDriver, driver.NPUUtils),
        "backends.ascend.runtime.autotuner": tuning | {"AutoTilingTuner": autotune.Autotuner},
        "backends.ascend.testing": _named(testing.do_bench_npu),
        "testing": _named(testing.do_bench, testing.assert_close)
        | _named(testing.Benchmark, testing.Mark, testing.perf_report)
        | {"do_bench_cudagraph": testing.do_bench},
        "tools.tensor_descriptor": _named(arrays.TensorDescriptor),
        "_internal_testing": {"is_interpreter": lambda: False},
        "tools.get_ascend_devices": {"is_compile_on_910_95": True},
        "_C.libtriton.ir": dialects | {"context": compiler.Context},
        "_C.libtriton.buffer_ir": dialects,
        "_C.libtriton.ascend.ir": dialects,
    }


def install_as_triton() -> None:
    """From now on, `import triton` and its submodules give this package's, in this process."""
    if getattr(sys.modules.get("triton"), "jit", None) is not jit:
        replace_package("triton", build_package("triton", _tree()))
