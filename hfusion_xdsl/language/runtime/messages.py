"""How a launch gives its remarks and warnings, without repeating itself."""

import warnings
from collections.abc import Iterable

from hfusion_xdsl.diagnostics import Diagnostic, show, warn


def _key(diagnostic: Diagnostic) -> str:
    return diagnostic.topic if diagnostic.severity == "warning" else str(diagnostic)


def distinct(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The first warning of each topic, and each remark once."""
    first: dict[str, Diagnostic] = {}
    for each in diagnostics:
        first.setdefault(_key(each), each)
    return list(first.values())


class Messages:
    """What has been said of one kernel."""

    def __init__(self) -> None:
        self._remarks: set[str] = set()
        self._warnings: dict[str, tuple[object, list[object]]] = {}
        """By topic, the list of filters that it last went through, and what that held."""

    def give(self, diagnostic: Diagnostic) -> None:
        """A warning is given again under other filters, as in the next test, or if it raised."""
        key = _key(diagnostic)
        if diagnostic.severity == "warning":
            filters, held = self._warnings.get(key, (None, None))
            if filters is not warnings.filters or held != warnings.filters:
                warn(diagnostic)
                self._warnings[key] = warnings.filters, list(warnings.filters)
        elif key not in self._remarks:
            self._remarks.add(key)
            show(diagnostic)
