"""The variables that `hfusion python --show` prints."""

from collections.abc import Iterator, Mapping, Sequence

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.language.runtime.launch import Launch
from hfusion_xdsl.language.shim.session import Place


class ShownValues:
    """The wanted variables in the first launch of each kernel."""

    def __init__(
        self, wanted: Sequence[tuple[str, Sequence[int]]], launches: Mapping[Place, Launch]
    ):
        self._wanted = wanted
        self._launches = launches
        self._adopted: dict[Place, list[str]] = {}

    def adopt(self, place: Place, lines: list[str]) -> None:
        """Take another process's lines for a kernel, unless it has some."""
        self._adopted.setdefault(place, lines)

    def by_kernel(self) -> dict[Place, list[str]]:
        return self._adopted | {at: [*self._lines(each)] for at, each in self._launches.items()}

    def lines(self) -> list[str]:
        return [line for lines in self.by_kernel().values() for line in lines]

    def _lines(self, launch: Launch) -> Iterator[str]:
        assert launch.report is not None
        for name, program in self._wanted:
            title = f"{launch.name}: {name} in program {(*program, 0, 0)[:3]}"
            try:
                found = launch.report.values(name, program)
            except CompileError as error:
                yield f"{title}: {error.diagnostic.message}"
            else:
                yield from [f"{title}, {each}" for each in found] or [f"{title} gets no value"]
