"""The decorators that choose a launch's constexprs: `heuristics`, and `autotune` by cycles."""

import inspect
import math
import os
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, cast

import numpy as np

from hfusion_xdsl.diagnostics import CompileError, Diagnostic
from hfusion_xdsl.target import Target

from ..kernel import Kernel
from ..tracing import fail
from .arguments import pointers_in
from .arrays import TensorWrapper, allocations_of, exposed_pointers, is_array, write_back
from .launch import KernelInterface, remarking, trial
from .options import SETTINGS, current_level, split_options

Named = dict[str, Any]


class Config:
    """One candidate of `autotune`: values for constexprs, and options of the launch."""

    def __init__(
        self,
        kwargs: Mapping[str, Any],
        num_warps: int | None = 4,
        num_stages: int | None = 3,
        num_ctas: int | None = 1,
        maxnreg: int | None = None,
        pre_hook: Callable[[Named], object] | None = None,
        **options: Any,
    ):
        self.kwargs, self.pre_hook = dict(kwargs), pre_hook
        self.num_warps, self.num_stages, self.num_ctas = num_warps, num_stages, num_ctas
        self.maxnreg = maxnreg
        self._options = ["num_warps", "num_ctas", "num_stages", "maxnreg", *options]
        vars(self).update(options)

    def all_kwargs(self) -> Named:
        options = {name: getattr(self, name) for name in self._options}
        return self.kwargs | {name: value for name, value in options.items() if value is not None}

    def __repr__(self) -> str:
        return ", ".join(f"{name}: {value}" for name, value in self.all_kwargs().items())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Config):
            return NotImplemented
        return (self.all_kwargs(), self.pre_hook) == (other.all_kwargs(), other.pre_hook)

    def __hash__(self) -> int:
        return hash(frozenset(self.all_kwargs()))


class Decorated(KernelInterface):
    """Passes each launch on to `fn`, which is a kernel or another decorator's."""

    def __init__(self, fn: Any, arg_names: Sequence[str] | None = None):
        kernel = fn
        while not isinstance(kernel, Kernel):
            if (kernel := getattr(kernel, "fn", None)) is None:
                fail(f"expected a @jit function under this decorator, not {fn!r}")
        self.fn, self.jit_function, self.base_fn = fn, kernel, kernel.fn
        self.arg_names = list(arg_names or kernel.arg_names)
        self.__name__ = kernel.fn.__name__

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.fn.run(*args, **kwargs)


class Heuristics(Decorated):
    def __init__(
        self, fn: Any, arg_names: Sequence[str] | None, values: Mapping[str, Callable[[Named], Any]]
    ):
        super().__init__(fn, arg_names)
        self.values = values

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        for name, heuristic in self.values.items():
            kwargs[name] = heuristic(dict(zip(self.arg_names, args)) | kwargs)
        return self.fn.run(*args, **kwargs)


def heuristics(values: Mapping[str, Callable[[Named], Any]]) -> Callable[[Any], Heuristics]:
    """Compute constexprs from the other arguments, which each function gets by name."""
    return partial(Heuristics, arg_names=None, values=values)


@contextmanager
def _restoring(named: Named, *, always: bool) -> Generator[None]:
    """Put back what the arrays held if the body fails, or even if it does not."""
    pointers = [each for name, value in named.items() for each in pointers_in(name, value)]
    pointers += exposed_pointers(())
    saved = [(each, each.bytes().copy()) for each in set(allocations_of(pointers).values())]
    try:
        yield
    except BaseException:
        always = True
        raise
    finally:
        write_back(saved if always else ())


def _zero(array: Any) -> None:
    if isinstance(array, TensorWrapper):
        _zero(array.base)
    elif isinstance(array, np.ndarray):
        array[...] = 0
    elif array is not None:
        array.detach().zero_()


class Autotuner(Decorated):
    """Launches the config with the fewest modelled cycles, or else the first that runs.

    Each trial's writes are undone, so `restore_value` holds for every array. Nothing is timed, so
    the arguments from `warmup` on have no effect.
    """

    def __init__(
        self,
        fn: Any,
        arg_names: Sequence[str] | None,
        configs: Iterable[Config] | None,
        key: Iterable[str] | Mapping[str, str],
        reset_to_zero: Iterable[str] | None = None,
        restore_value: Iterable[str] | None = None,
        pre_hook: Callable[..., object] | None = None,
        post_hook: Callable[..., object] | None = None,
        prune_configs_by: Mapping[str, Any] | None = None,
        warmup: object = None,
        rep: object = None,
        use_cuda_graph: object = False,
        do_bench: object = None,
        cache_results: object = False,
        *,
        auto_prof_dir: object = None,
        hints: object = None,
    ):
        super().__init__(fn, arg_names)
        self.configs = list(configs or ()) or [Config({})]
        self.keys: list[str] = list(cast(Any, key).values() if isinstance(key, Mapping) else key)
        self.reset_to_zero = list(reset_to_zero or ())
        self.restore_value = list(restore_value or ())
        self.pre_hook, self.post_hook = pre_hook, post_hook
        self.prune_configs_by = dict(prune_configs_by or {})
        self.cache: dict[tuple[Any, ...], Config] = {}
        self.configs_timings: dict[Config, float] = {}
        """The modelled cycles of each config that ran in the latest tuning."""
        self.best_config: Config | None = None
        self.nargs: Named = {}
        self._wants_configs = not configs

    def run(self, /, *args: Any, **kwargs: Any) -> Any:
        self.nargs = dict(zip(self.arg_names, args))
        self._check(kwargs)
        if len(self.configs) == 1:
            return self._launch(self.configs[0], args, kwargs)
        if (key := self._key(kwargs)) in self.cache:
            return self._launch(self.cache[key], args, kwargs)
        configs = self.prune_configs(kwargs)
        if kwargs.get("warmup"):
            return self._launch(configs[0], args, kwargs)
        passed_over: list[Diagnostic] = []
        if current_level() == "a5" and len(configs) > 1:
            tried = self._attempts(configs, args, kwargs, passed_over, is_trial=True)
            ranks = {
                config: (not launch.fits, math.inf if launch.cycles is None else launch.cycles)
                for config, launch in tried
            }
            self.configs_timings = {config: cycles for config, (_, cycles) in ranks.items()}
            configs = [min(ranks, key=ranks.__getitem__)]
        elif len(configs) > 1:
            ahead = list(takewhile(lambda config: self._overflows(config, args, kwargs), configs))
            configs = configs[len(ahead) :] + ahead
        attempts = self._attempts(configs, args, kwargs, passed_over, is_trial=False)
        self.cache[key], launch = next(attempts)
        if os.environ.get("TRITON_PRINT_AUTOTUNING") == "1":
            print(f"autotuning {self.__name__} chose {self.best_config}")
        return launch

    def warmup(self, /, *args: Any, **kwargs: Any) -> list[Any]:
        self.nargs = dict(zip(self.arg_names, args))
        configs = self.prune_configs(kwargs)
        return [self.fn.warmup(*args, **config.all_kwargs() | kwargs) for config in configs]

    def prune_configs(self, kwargs: Named) -> list[Config]:
        configs, by = self.configs, self.prune_configs_by
        if prune := by.get("early_config_prune"):
            configs = list(prune(configs, self.nargs, **kwargs))
        if model := by.get("perf_model"):
            best = by.get("top_k", 1.0)
            count = max(1, int(best * len(self.configs))) if isinstance(best, float) else best
            if len(configs) > count:
                named = self.nargs | kwargs
                configs = sorted(configs, key=lambda c: model(**c.all_kwargs() | named))[:count]
        return configs or fail(f"pruning leaves {self.__name__} no config")

    def _check(self, kwargs: Named) -> None:
        """Refuse what would otherwise count against a config."""
        given = self.nargs | kwargs
        for config in self.configs:
            split_options(self.__name__, self.arg_names, config.all_kwargs())
            if twice := sorted(given.keys() & config.kwargs.keys()):
                fail(f"'{twice[0]}' is given both in this launch and by a config")
        if self._wants_configs and self.fn is self.jit_function:
            for param in self.jit_function.params:
                if param.is_constexpr and not param.has_default and param.name not in given:
                    fail(f"configs are not generated: give autotune some that set '{param.name}'")

    def _key(self, kwargs: Named) -> tuple[Any, ...]:
        named = self.nargs | kwargs
        values = [named[name] for name in self.keys if name in named]
        types = [str(named[name].dtype) for name in self.arg_names if is_array(named.get(name))]
        keys = [tuple(each.shape) if is_array(each) else each for each in values]
        hashable = [each if isinstance(each, Hashable) else repr(each) for each in keys]
        target = given if isinstance(given := kwargs.get("target"), Target) else SETTINGS.target
        return *hashable, *types, current_level(), target

    def _launch(self, config: Config, args: tuple[Any, ...], kwargs: Named) -> Any:
        self.best_config, keywords = config, config.all_kwargs() | kwargs
        if config.pre_hook is not None and not kwargs.get("warmup"):
            config.pre_hook(self.nargs | keywords)
        return self.fn.run(*args, **keywords)

    def _compiled(self, config: Config, args: tuple[Any, ...], kwargs: Named) -> Any:
        """A launch that has run nothing, or `None` if the config does not compile."""
        try:
            with trial():
                return self.fn.run(*args, **config.all_kwargs() | kwargs | {"warmup": True})
        except CompileError:
            return None

    def _overflows(self, config: Config, args: tuple[Any, ...], kwargs: Named) -> bool:
        """Whether it compiles, but has tiles too large for the vendor's compiler."""
        launch = self._compiled(config, args, kwargs)
        return launch is not None and not launch.fits

    def _attempts(
        self,
        configs: list[Config],
        args: tuple[Any, ...],
        kwargs: Named,
        passed_over: list[Diagnostic],
        *,
        is_trial: bool,
    ) -> Iterator[tuple[Config, Any]]:
        """Launch each config in turn, and pass over those that fail, unless all do."""
        errors: list[CompileError] = []
        for config in configs:
            named = config.all_kwargs() | self.nargs | kwargs
            try:
                with _restoring(named, always=is_trial), remarking(passed_over):
                    self._prepare(named, reset_only=not is_trial)
                    launch = (self._try if is_trial else self._launch)(config, args, kwargs)
            except CompileError as error:
                errors.append(error)
                passed_over.append(self._excuse(config, error.diagnostic, args, kwargs))
            else:
                yield config, launch
        if len(errors) == len(configs):
            raise errors[0]

    def _prepare(self, named: Named, reset_only: bool) -> None:
        """As in Triton, this comes before each trial, and before the launch that ends a tuning."""
        if self.pre_hook is None:
            for name in self.reset_to_zero:
                _zero(named.get(name))
        elif not reset_only:
            self.pre_hook(named)
        elif len(inspect.signature(self.pre_hook).parameters) > 1:
            self.pre_hook(named, reset_only=True)

    def _try(self, config: Config, args: tuple[Any, ...], kwargs: Named) -> Any:
        failure: CompileError | None = None
        try:
            with trial():
                return self._launch(config, args, kwargs)
        except CompileError as error:
            failure = error
            raise
        finally:
            if self.post_hook is not None:
                self.post_hook(config.all_kwargs() | self.nargs | kwargs, exception=failure)

    def _excuse(
        self, config: Config, error: Diagnostic, args: tuple[Any, ...], kwargs: Named
    ) -> Diagnostic:
        """A config that compiles and then faults would be run on a device, so that is a warning."""
        message = f"autotune passes over {config.kwargs}: {error.message}"
        severity = "remark" if self._compiled(config, args, kwargs) is None else "warning"
        return replace(error, severity=severity, message=message)


def autotune(
    configs: Iterable[Config] | None, key: Iterable[str], *args: Any, **options: Any
) -> Callable[[Any], Autotuner]:
    """Choose among `configs`, anew for each value of the arguments that `key` names."""
    names = ("prune_configs_by", "reset_to_zero", "restore_value", "pre_hook", "post_hook")
    options |= dict(zip(names, args))
    return partial(Autotuner, arg_names=None, configs=configs, key=key, **options)
