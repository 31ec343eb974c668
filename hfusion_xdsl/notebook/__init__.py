"""Views of programs and runs, as HTML that needs no script, server or network.

See docs/notebooks.md. Only `%load_ext hfusion_xdsl` needs IPython.
"""

from hfusion_xdsl.html.markup import Figure
from hfusion_xdsl.notebook.charts import show_timeline, show_ub
from hfusion_xdsl.notebook.explorer import explore
from hfusion_xdsl.notebook.lowering import show_passes
from hfusion_xdsl.notebook.registers import show_registers
from hfusion_xdsl.notebook.sources import show_sources
from hfusion_xdsl.notebook.subviews import show_subview, show_subviews
from hfusion_xdsl.notebook.what_if import compare, sweep

__all__ = [
    "Figure",
    "compare",
    "explore",
    "show_passes",
    "show_registers",
    "show_sources",
    "show_subview",
    "show_subviews",
    "show_timeline",
    "show_ub",
    "sweep",
]
