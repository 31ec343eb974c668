"""xdsl-gui's application, with each use of xDSL's parser and printer replaced by ours.

The stock ones refuse much of the vendor's text, and change some of its constants.
"""

import inspect
import shlex
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import cast

from textual import on
from textual.widgets import TextArea, Tree
from xdsl.dialects.builtin import ModuleOp
from xdsl.interactive.add_arguments_screen import AddArguments
from xdsl.interactive.app import InputApp
from xdsl.interactive.passes import AvailablePass, get_condensed_pass_list
from xdsl.passes import ModulePass
from xdsl.transforms import get_all_passes
from xdsl.universe import Universe
from xdsl.utils.arg_spec import ArgSpec

from hfusion_xdsl import driver, text
from hfusion_xdsl.diagnostics import CompileError, Diagnostic, collect_remarks
from hfusion_xdsl.text.source import normalise

_EXAMPLE = """\
func.func @main(%x: tensor<4x100xf32>) -> tensor<4x100xf32> {
  %r = hfusion.flip %x : tensor<4x100xf32> flip_axis = 1 -> tensor<4x100xf32>
  return %r : tensor<4x100xf32>
}
"""


class App(InputApp):
    TITLE = "hfusion gui"
    CSS_PATH = Path(inspect.getfile(InputApp)).with_name("app.tcss")

    def __init__(self, file: str | None, source: str | None, pipeline: tuple[ModulePass, ...]):
        universe, stock = Universe.get_multiverse(), get_all_passes()
        plug_ins_first = sorted(universe.all_passes.items(), key=lambda entry: entry[0] in stock)
        passes = tuple((name, load()) for name, load in plug_ins_first)
        source = _EXAMPLE if source is None else normalise(source)
        self._remarks: list[Diagnostic] = []
        super().__init__(tuple(universe.all_dialects.items()), passes, file, source, pipeline)

    def update_current_module(self) -> None:
        """Read the input, and apply the chosen passes to it."""
        read, outcome = ModuleOp([]), None
        with collect_remarks() as self._remarks:
            try:
                if source := self.input_text_area.text:
                    read = text.parse(source, self.current_file_path or "<input>")
                    outcome = driver.apply(read, self.pass_pipeline)
            except Exception as error:  # Any installed pass may be tried on any module.
                outcome = error
        self.update_input_operation_count_tuple(read)
        self.current_module = outcome

    def watch_current_module(self) -> None:
        """Show the outcome, with the remarks of the passes as comments above it."""
        match self.current_module:
            case None:
                shown = "No input"
            case ModuleOp() as module:
                lines = (line for each in self._remarks for line in str(each).splitlines())
                shown = "".join(f"// {line}\n" for line in lines) + text.to_mlir(module)
            case CompileError() as error:
                shown = str(error)
            case error:
                shown = f"error: {type(error).__name__}: {error}"
        self.output_text_area.load_text(shown)
        self.update_operation_count_diff_tuple()

    def compute_available_pass_list(self) -> tuple[AvailablePass, ...]:
        return self._passes_after(())

    def _passes_after(self, more: Sequence[ModulePass]) -> tuple[AvailablePass, ...]:
        """What to offer after the chosen passes and `more`. After a failure there is nothing."""
        if isinstance(module := self.current_module, Exception):
            return ()
        with collect_remarks():
            try:
                module = driver.apply(module, more) if module and more else module
            except Exception:
                return ()
            if module is None or not self.condense_mode:
                return tuple(AvailablePass(each) for _, each in self.all_passes)
            return get_condensed_pass_list(text.make_context(), module, self.all_passes)

    def get_pass_arguments(
        self, selected_pass_value: type[ModulePass], root_to_child_pass_list: tuple[ModulePass, ...]
    ) -> None:
        """Ask for options, starting from the defaults. xDSL writes `None` in a form it refuses."""
        super().get_pass_arguments(selected_pass_value, root_to_child_pass_list)
        if not selected_pass_value.required_fields():
            defaults = selected_pass_value().spec(include_default=True).parameters
            written = str(ArgSpec("", defaults)).removeprefix("{").removesuffix("}")
            cast(AddArguments, self.screen).argument_text_area = TextArea(
                written, id="argument_text_area"
            )

    def get_query_string(self) -> str:
        """The command that gives the output."""
        pipeline = ",".join(str(each.spec()) for each in self.pass_pipeline)
        return shlex.join(["hfusion-opt", self.current_file_path or "-", "-p", pipeline])

    # Textual also calls the handlers of a base class, unless the event is marked.

    @on(TextArea.Changed, "#input")
    def _input_changed(self, event: TextArea.Changed) -> None:
        event.prevent_default()
        self.update_current_module()

    @on(Tree.NodeExpanded, "#passes_tree")
    def _node_expanded(self, event: Tree.NodeExpanded[type[ModulePass] | ModulePass]) -> None:
        event.prevent_default()
        node, chosen = event.node, event.node.data
        if node.is_root or chosen is None:
            self.expand_node(node, self.available_pass_list)
        elif isinstance(chosen, ModulePass) or not fields(chosen):
            last = chosen if isinstance(chosen, ModulePass) else chosen()
            self.expand_node(
                node, self._passes_after([*self.get_root_to_child_pass_list(node), last])
            )
