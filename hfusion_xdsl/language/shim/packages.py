"""Packages that exist only in `sys.modules`, and a way to act when a real one is imported."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

Names = Mapping[str, object]


def build_package(root: str, tree: Mapping[str, Names]) -> dict[str, ModuleType]:
    """Modules by their full names, from what each holds by its path in the package `root`."""
    modules: dict[str, ModuleType] = {}

    def module(path: tuple[str, ...]) -> ModuleType:
        if (name := ".".join(path)) not in modules:
            made = modules[name] = ModuleType(name)
            made.__spec__, made.__path__ = ModuleSpec(name, None, is_package=True), []
            made.__package__ = name
            if len(path) > 1:
                setattr(module(path[:-1]), path[-1], made)
        return modules[name]

    for path, names in tree.items():
        vars(module((root, *filter(None, path.split("."))))).update(names)
    return modules


def replace_package(root: str, modules: Mapping[str, ModuleType]) -> None:
    """Make `modules` the package `root`, whatever is installed or was imported."""
    for name in [name for name in sys.modules if f"{name}.".startswith(f"{root}.")]:
        del sys.modules[name]
    sys.modules.update(modules)


class _Following(Loader):
    """Another loader, and something to do once it has run its module."""

    def __init__(self, loader: Any, then: Callable[[], object]):
        self._loader, self._then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return None if self._loader is None else self._loader.create_module(spec)

    def exec_module(self, module: Any) -> None:
        if self._loader is not None:
            module.__loader__ = module.__spec__.loader = self._loader
            self._loader.exec_module(module)
        self._then()


class ImportHook(MetaPathFinder):
    """Calls `then` when the package `name` has been imported. With `virtual`, there is no such
    package to run, and `then` puts one in `sys.modules`."""

    def __init__(self, name: str, then: Callable[[], object], *, virtual: bool = False):
        self._name, self._then, self._is_virtual = name, then, virtual
        self._is_searching = False

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = ModuleSpec(fullname, None) if self._is_virtual else find_spec(fullname)
        finally:
            self._is_searching = False
        if spec is not None:
            spec.loader = _Following(spec.loader, self._then)
        return spec
