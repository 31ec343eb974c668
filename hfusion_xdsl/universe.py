"""What stock `xdsl-opt` finds here. Every run of it imports this module, so all loads are lazy."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from xdsl.universe import Universe


def lazy(module: str, name: str) -> Callable[[], Any]:
    """A factory that imports `name` from `module` when it is first asked for."""
    return lambda: getattr(import_module(module), name)


_DIALECTS = {
    "annotation": "Annotation",
    "ascend": "Ascend",
    "ave": "Ave",
    "buffer": "Buffer",
    "hacc": "Hacc",
    "hfusion": "HFusion",
    "hivm": "Hivm",
    "tt": "Tt",
    "upstream": "Upstream",
}

UNIVERSE = Universe(
    all_dialects={
        name: lazy(f"hfusion_xdsl.dialects.{name}", dialect) for name, dialect in _DIALECTS.items()
    },
    all_frontends={"bishengir": lazy("hfusion_xdsl.text.plugin", "VendorFrontend")},
    all_targets={"bishengir": lazy("hfusion_xdsl.text.plugin", "VendorTarget")},
)
