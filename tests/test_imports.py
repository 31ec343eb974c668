"""The source has the shape that "The tree" in docs/architecture.md shows.

An import counts wherever it stands: in a function, under `TYPE_CHECKING`, or in a table of names
that are loaded on first use.
"""

import ast
import re
import sys
import tomllib
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"hfusion_xdsl": Path("hfusion_xdsl"), "hfusion_passes": Path("passes/hfusion_passes")}
BACK_END = Path("passes/hfusion_passes/to_a5")
# Besides `dependencies`: what an extra installs, and the only place that may import it.
OPTIONAL = {
    "IPython": "hfusion_xdsl/notebook",
    "marimo": "hfusion_xdsl/notebook",
    "pytest": "hfusion_xdsl/cli",
    "torch": "hfusion_xdsl/language/shim",
    "textual": "hfusion_xdsl/cli",
}


@dataclass(frozen=True)
class Import:
    """A file imports a module, given by its full name."""

    file: Path
    line: int
    name: str

    def __str__(self):
        return f"{self.file}:{self.line} imports {self.name}"


def read_tree(page):
    """The line of the tree on which each file and folder stands."""
    block = page.partition("\n## The tree\n")[2].split("```")[1]
    lines, folders = {}, [Path()]
    for number, line in enumerate(block.splitlines()[1:]):
        indent, names, job = re.fullmatch(r"( *)(\S+(?: \S+)*)(?:  +(\S.*))?", line).groups()
        assert job, f"the tree gives {names} no job"
        del folders[len(indent) // 2 + 1 :]
        paths = [folders[-1] / name for name in names.split()]
        lines |= dict.fromkeys(paths, number)
        folders.append(paths[-1])
    return lines


class Source:
    """The files of both packages, and the imports between them."""

    def __init__(self, root, lazy=()):
        self.root = root
        self.tree = read_tree((root / "docs/architecture.md").read_text(encoding="utf-8"))
        self.files = {}
        for package, folder in PACKAGES.items():
            for path in sorted((root / folder).rglob("*.py")):
                parts = (package, *path.relative_to(root / folder).with_suffix("").parts)
                self.files[".".join(parts).removesuffix(".__init__")] = path.relative_to(root)
        self.computed = set()
        """The files that import a module whose name they work out."""
        self.imports = [*lazy]
        for module, file in self.files.items():
            self.imports += self._written_imports(module, file)
        self.edges = [(each, file) for each in self.imports for file in self._files_run_by(each)]

    def _written_imports(self, module, file):
        package = module if file.name == "__init__.py" else module.rpartition(".")[0]
        for node in ast.walk(ast.parse((self.root / file).read_bytes())):
            match node:
                case ast.Import():
                    names = [alias.name for alias in node.names]
                case ast.ImportFrom():
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    names = [f"{base}.{alias.name}" for alias in node.names]
                case ast.Call(
                    func=ast.Name("import_module" | "__import__")
                    | ast.Attribute(attr="import_module")
                ):
                    if not node.args or not isinstance(node.args[0], ast.Constant):
                        self.computed.add(file)
                        continue
                    names = [resolve_name(node.args[0].value, package)]
                case _:
                    continue
            yield from (Import(file, node.lineno, name) for name in names)

    def _files_run_by(self, each):
        """The module itself, and the `__init__.py` of each package that the import enters."""
        parts = each.name.split(".")
        modules = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
        files = [self.files[module] for module in modules if module in self.files]
        return [f for f in files[:-1] if f.parent not in each.file.parents] + files[-1:]

    def place(self, file):
        """The line of a file in the tree: its own, or else the last of its folder."""
        if file in self.tree:
            return self.tree[file]
        beside = [path for path in self.tree if path.parent == file.parent and path.suffix]
        if file.parent not in self.tree or (beside and file.name != "__init__.py"):
            return None
        return max(line for path, line in self.tree.items() if path.is_relative_to(file.parent))

    def misplaced(self):
        unlisted = [f"{f} is not in the tree" for f in self.files.values() if self.place(f) is None]
        return unlisted + [f"{p} does not exist" for p in self.tree if not (self.root / p).exists()]

    def upward(self):
        """The imports of something that the tree lists later."""
        places = {file: self.place(file) for file in self.files.values()}
        return [
            str(each)
            for each, file in self.edges
            if None not in (places[file], places[each.file]) and places[file] > places[each.file]
        ]

    def cycle(self):
        """The imports that form one cycle between files, if there is any."""
        edges = {
            (each.file, file): each
            for each, file in self.edges
            if file != each.file and not self._fetches_patterns(each, file)
        }
        graph = TopologicalSorter()
        for importer, file in edges:
            graph.add(file, importer)
        try:
            graph.prepare()
        except CycleError as error:
            files = error.args[1]
            return [str(edges[pair]) for pair in pairwise(files)]
        return []

    def _fetches_patterns(self, each, file):
        """xDSL's way: an op imports the patterns beside it when `canonicalize` asks for them."""
        return file == each.file.with_name("canonicalization.py") and any(
            isinstance(node, ast.FunctionDef)
            and node.name == "get_canonicalization_patterns"
            and node.lineno < each.line <= node.end_lineno
            for node in ast.walk(ast.parse((self.root / each.file).read_bytes()))
        )

    def between_steps(self):
        """Each file or folder of the back end is a step, but for the numbers that they share."""

        def step(file):
            inside = file.relative_to(BACK_END).parts[0] if BACK_END in file.parents else None
            return None if inside in ("__init__.py", "tuning.py") else inside

        return [
            str(each)
            for each, file in self.edges
            if step(each.file) and step(file) and step(each.file) != step(file)
        ]

    def foreign(self):
        project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        declared = {re.match(r"\w+", requirement)[0] for requirement in project["dependencies"]}
        known = {*sys.stdlib_module_names, *PACKAGES, *declared}
        return [
            str(each)
            for each in self.imports
            if (package := each.name.partition(".")[0]) not in known
            and not (package in OPTIONAL and each.file.is_relative_to(OPTIONAL[package]))
        ]


def lazy_imports():
    """What each table of lazy names imports, seen by using every entry."""

    def watch(module, loader, use):
        with patch(f"{loader}.import_module") as spy:
            use(loaded := import_module(module))
        file = Path(loaded.__file__).relative_to(ROOT)
        assert spy.call_args_list, f"{file} has no lazy imports"
        return [Import(file, 1, call.args[0]) for call in spy.call_args_list]

    def use_names(package):
        package.load_ipython_extension(None)
        for name in package.__all__:
            package.__getattr__(name)

    def use_factories(module):
        for table in vars(module.UNIVERSE).values():
            for factory in table.values():
                factory()

    yield from watch("hfusion_xdsl", "hfusion_xdsl", use_names)
    for package in PACKAGES:
        yield from watch(f"{package}.universe", "hfusion_xdsl.universe", use_factories)


@pytest.fixture(scope="module")
def source():
    return Source(ROOT, lazy_imports())


def test_the_tree_has_a_place_for_every_file_and_no_other(source):
    assert source.misplaced() == []


def test_a_file_imports_nothing_that_the_tree_lists_later(source):
    assert source.upward() == []


def test_there_is_no_cycle_between_files(source):
    assert source.cycle() == []


def test_no_import_is_hidden_from_these_tests(source):
    """Only the tables of lazy names work out what to import, and each entry names a file."""
    assert {each.name for each in lazy_imports()} - {*source.files} == set()
    assert source.computed == {Path("hfusion_xdsl/__init__.py"), Path("hfusion_xdsl/universe.py")}


def test_no_step_of_the_back_end_imports_another(source):
    assert source.between_steps() == []


def test_the_source_needs_only_the_declared_packages(source):
    """So no file imports the vendor's."""
    assert source.foreign() == []


SMALL_TREE = """
## The tree

```text
hfusion_xdsl/            A package
  low.py                 Comes first
  ops/                   Comes second
passes/hfusion_passes/   Another package
  to_a5/                 The back end
    place.py tile/       Two steps
```
"""
PLACE, TILE = f"{BACK_END}/place.py", f"{BACK_END}/tile/tiling.py"
LOW, OP, PATTERNS = (
    f"hfusion_xdsl/{name}.py" for name in ("low", "ops/op", "ops/canonicalization")
)
SMALL_SOURCE = {
    "docs/architecture.md": SMALL_TREE,
    LOW: "import numpy",
    OP: "def get_canonicalization_patterns():\n  from .canonicalization import PATTERNS",
    PATTERNS: "from .op import Op\nfrom hfusion_xdsl import low",
    PLACE: "from hfusion_xdsl.ops import op",
    TILE: "",
}


@pytest.mark.parametrize(
    ("check", "file", "text"),
    [
        ("misplaced", "hfusion_xdsl/loose.py", ""),
        ("misplaced", "hfusion_xdsl/ops/deeper/op.py", ""),
        ("upward", LOW, "def late():\n  from hfusion_xdsl.ops.op import Op"),
        ("upward", LOW, "import_module('hfusion_passes.to_a5.place')"),
        ("cycle", OP, "if TYPE_CHECKING:\n  from .canonicalization import PATTERNS"),
        ("between_steps", TILE, "from ..place import Place"),
        ("foreign", LOW, "import bishengir"),
        ("foreign", LOW, "from IPython import display"),
    ],
)
def test_each_check_finds_its_fault(tmp_path, check, file, text):
    def faults(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return getattr(Source(tmp_path), check)()

    assert faults(SMALL_SOURCE) == []
    assert any(fault.startswith(file) for fault in faults({file: text}))
