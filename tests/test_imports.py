"""Imports go one way, as docs/architecture.md says."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = {"hfusion_xdsl": ROOT, "hfusion_passes": ROOT / "passes"}

# From the bottom up. A part may import only those that come before it.
LAYERS = {
    "hfusion_xdsl": [
        "universe exits target convention levels locations diagnostics dialects",
        "text",
        "rules",
        "execution",
        "driver report runner __init__",
        "language notebook commands cli opt_command opt",
    ],
    "hfusion_passes": [
        "nests",
        "functions residence sizes",
        "triton buffers lower vectorize tile place",
        "order pipelines universe __init__",
    ],
}
PARTS = [
    f"{package}.{name}"
    for package, layers in LAYERS.items()
    for layer in layers
    for name in layer.split()
]
# An object that Jupyter shows loads its view when it is asked for it.
LATE_IMPORTS = {
    ("hfusion_xdsl.report", "hfusion_xdsl.notebook"),
    ("hfusion_xdsl.language", "hfusion_xdsl.notebook"),
}
DEPENDENCIES = {"xdsl", "numpy", "ml_dtypes"}


def sources():
    for package, folder in PACKAGES.items():
        for path in sorted((folder / package).rglob("*.py")):
            yield path, path.relative_to(folder).with_suffix("").parts


def imports():
    """For each import: where it is, the importing part, the full name, and whether it is late."""
    for path, parts in sources():
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                names = [f"{base}.{alias.name}" for alias in node.names]
            elif isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            else:
                continue
            place = f"{path.relative_to(ROOT)}:{node.lineno}"
            for name in names:
                yield place, ".".join(parts[:2]), name, node not in tree.body


@pytest.fixture(scope="module")
def edges():
    return list(imports())


def test_every_part_has_its_place():
    assert {".".join(parts[:2]) for _, parts in sources()} == set(PARTS)


def test_no_part_imports_one_above_it(edges):
    upward = []
    for place, part, name, late in edges:
        package, *rest = name.split(".")
        if package in PACKAGES:
            other = ".".join([package, *rest[:1]])
            other = other if other in PARTS else f"{package}.__init__"
            excused = late and (part, other) in LATE_IMPORTS
            if PARTS.index(other) > PARTS.index(part) and not excused:
                upward.append(f"{place} imports {name}")
    assert upward == []


def test_the_source_needs_only_its_dependencies(edges):
    """So no file imports the vendor's package. The notebook extension may use IPython."""
    known = {*sys.stdlib_module_names, *PACKAGES, *DEPENDENCIES}
    foreign = {(part, name.partition(".")[0]) for _, part, name, _ in edges}
    foreign = {(part, package) for part, package in foreign if package not in known}
    assert foreign <= {("hfusion_xdsl.notebook", "IPython")}
