"""The pages that `hfusion python --report` writes."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.html.markup import Figure, write_page
from hfusion_xdsl.language.runtime.launch import OBSERVERS, Launch, Launcher
from hfusion_xdsl.language.shim.session import Place, place_of
from hfusion_xdsl.text.source import check_output

if TYPE_CHECKING:
    from hfusion_xdsl.execution.a5 import Trace


class KernelPages:
    """Views of the first launch of each kernel: in one .html file, or in a folder."""

    def __init__(self, path: str, launches: Mapping[Place, Launch]):
        self._path = Path(path).absolute()
        self._is_one_file = self._path.suffix == ".html"
        self._launches = launches
        self._adopted: dict[Place, list[Figure]] = {}
        if self._is_one_file:
            check_output(path)
        else:
            try:
                self._path.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise CompileError(f"cannot make the folder '{path}': {error.strerror}") from None
        OBSERVERS.trace = self._trace

    def _trace(self, launcher: Launcher) -> "bool | Trace":
        from hfusion_xdsl.notebook.programs import new_trace

        return place_of(launcher) not in self._launches and new_trace()

    def adopt(self, place: Place, figures: list[Figure]) -> None:
        """Take the views that another process made."""
        self._adopted.setdefault(place, figures)

    def figures(self) -> dict[Place, list[Figure]]:
        from hfusion_xdsl.notebook.page import Page

        figures = dict(self._adopted)
        for place, launch in self._launches.items():
            assert launch.report is not None
            page = Page(launch.name, launch.grid, cores=1)
            page.add(launch.executable.module, launch.report)
            figures[place] = page.figures
        return figures

    def save(self) -> None:
        figures, seen = self.figures(), Counter[str]()
        if self._is_one_file:
            everything = [figure for each in figures.values() for figure in each]
            write_page(str(self._path), self._path.stem, everything)
            return
        for place in sorted(figures):
            seen[name := place[0]] += 1
            file = name if seen[name] == 1 else f"{name}-{seen[name]}"
            write_page(str(self._path / f"{file}.html"), name, figures[place])
