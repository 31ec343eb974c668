"""The lines of a listing.

Any op can be written from its IRDL definition, and only an expression is ever left without a line.
Functions, loops, branches, calls, flags and scalar accesses have shorter forms.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

from xdsl.dialects import func, memref, scf
from xdsl.dialects.builtin import IndexType, ModuleOp
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import IRDLOperation, VariadicDef

from hfusion_xdsl import convention
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.dialects.ave.memory import AccessOperation
from hfusion_xdsl.listing.expressions import Expressions, constant
from hfusion_xdsl.listing.lines import Line, Listing
from hfusion_xdsl.listing.names import Names
from hfusion_xdsl.listing.notation import case_of, mnemonic, setting, show_type, symbol

_BOOKKEEPING = ("operandSegmentSizes", "resultSegmentSizes", "op_name__")


def listing(module: ModuleOp) -> Listing:
    """A line for each instruction and transfer of a module. Vector functions come first."""
    if not isinstance(module, ModuleOp):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise CompileError(f"a listing is of a module, not a {type(module).__name__}")
    writer = _Writer([], {})
    writer.members(module, 0)
    return Listing(writer.lines, writer.names.given)


class _Writer:
    def __init__(self, lines: list[Line], names: dict[SSAValue, str]):
        self.lines, self.names = lines, Names(names)
        self.values = Expressions(self.names)
        self._labels: dict[Block, str] = {}

    def members(self, module: ModuleOp, depth: int) -> None:
        for op in sorted(module.ops, key=lambda op: hivm.VECTOR_FUNCTION not in op.attributes):
            if isinstance(op, func.FuncOp) and not op.is_declaration:
                if self.lines and self.lines[-1].depth >= depth:
                    self.lines.append(Line((), 0))
                _Writer(self.lines, self.names.given)._function(op, depth)
            else:
                self._op(op, depth)

    def _function(self, op: func.FuncOp, depth: int) -> None:
        kind = "vector" if hivm.VECTOR_FUNCTION in op.attributes else "def"
        header = f"{symbol(op.sym_name.data)}({self._parameters(op.body.blocks[0])}):"
        cores = op.attributes.get(convention.CORES)
        comment = "" if cores is None else setting(convention.CORES, cores)
        self.lines.append(Line((op,), depth, "", kind, header, comment))
        self._body(op.body.blocks[0], depth + 1)
        for block in list(op.body.blocks)[1:]:
            self._labelled(op, block, depth)

    def _op(self, op: Operation, depth: int) -> None:
        values = self.values
        if expression := values.of(op):
            if not values.fold(op, expression):
                self._add(op, depth, "", expression.text)
            return
        match op:
            case ModuleOp():
                self._add(op, depth, "module", ":")
                self.members(op, depth + 1)
            case scf.YieldOp() | func.ReturnOp():
                if op.operands or not _is_last(op):
                    word = "yield" if isinstance(op, scf.YieldOp) else "return"
                    self._add(op, depth, word, values.listed(op.operands))
            case scf.ForOp():
                self._loop(op, depth)
            case scf.IfOp():
                self._add(op, depth, "if", f"{values[op.cond].text}:")
                self._body(op.true_region.block, depth + 1)
                for block in op.false_region.blocks:
                    self.lines.append(Line((op,), depth, mnemonic="else", operands=":"))
                    self._body(block, depth + 1)
            case func.CallOp():
                text = f"{symbol(op.callee.string_value())}({values.listed(op.arguments)})"
                self._add(op, depth, "call", text)
            case hivm.FlagOperation():
                self._flag(op, depth)
            case memref.LoadOp():
                self._add(op, depth, "", values.element(op.memref, op.indices))
            case memref.StoreOp():
                place = values.element(op.memref, op.indices)
                self._add(op, depth, "", f"{place} = {values[op.value].text}")
            case _:
                self._by_definition(op, depth)

    def _add(
        self, op: Operation, depth: int, word: str, operands: str, notes: Sequence[str] = ()
    ) -> None:
        """The comment gives the types of the results, unless they are indices."""
        shown = [r for r in op.results if r.first_use or len(op.results) == 1] or op.results
        results = ", ".join(self.names.of(r) if r in shown else "_" for r in op.results)
        types = [show_type(result.type) for result in shown]
        if len(set(types)) == 1:
            types = [] if isinstance(shown[0].type, IndexType) else types[:1]
        self.lines.append(Line((op,), depth, results, word, operands, ", ".join([*types, *notes])))

    def _body(self, block: Block, depth: int) -> None:
        with self.names.scope():
            for op in block.ops:
                self._op(op, depth)

    def _parameters(self, block: Block) -> str:
        return ", ".join(
            self.names.of(arg) + ("" if arg.type == IndexType() else f": {show_type(arg.type)}")
            for arg in block.args
        )

    def _loop(self, op: scf.ForOp, depth: int) -> None:
        bounds = [op.lb, op.ub, op.step]
        if constant(op.step) == 1:
            bounds = [op.ub] if constant(op.lb) == 0 else [op.lb, op.ub]
        self._add(op, depth, "for", "")
        with self.names.scope():
            counter, *carried = map(self.names.of, op.body.block.args)
            text = f"{counter} in range({self.values.listed(bounds)})"
            starts = [f"{name} = {self.values[v].text}" for name, v in zip(carried, op.iter_args)]
            text += f" with {', '.join(starts)}:" if starts else ":"
            self.lines[-1] = self.lines[-1]._replace(operands=text)
            self._body(op.body.block, depth + 1)

    def _flag(self, op: hivm.FlagOperation, depth: int) -> None:
        """Flags that are set or awaited one after another, for one line of source, share a line."""
        text = f"{op.set_pipe.data.name}->{op.wait_pipe.data.name}[{self.values[op.event].text}]"
        before = op.prev_op
        if type(before) is type(op) and before is not None and before.location == op.location:
            last = self.lines[-1]
            self.lines[-1] = last._replace(ops=(*last.ops, op), operands=f"{last.operands}, {text}")
        else:
            self._add(op, depth, mnemonic(op), text)

    def _by_definition(self, op: Operation, depth: int) -> None:
        """Modes, operands, then the other properties. Other attributes go in the comment."""
        properties, attributes = _settings(op)
        kinds = Counter(map(type, properties.values()))
        modes: list[str] = []
        for name, each in sorted(properties.items()):
            # A mode needs no name, unless another is of its kind.
            if (case := case_of(each)) and kinds[type(each)] == 1:
                modes.append(case)
                del properties[name]
        if isinstance(op, AccessOperation) and attributes.pop(ave.UnalignedAttr.name, None):
            modes.append("unaligned")
        operands = list(self._operands(op))
        if isinstance(op, hivm.TransferOperation):
            operands[:2] = [" -> ".join(operands[:2])]
        operands += map(self._label, op.successors)
        operands += (setting(name, each) for name, each in properties.items())
        text = " ".join(filter(None, [*modes, ", ".join(operands)]))
        blocks = [block for region in op.regions for block in region.blocks]
        notes = [setting(name, each) for name, each in attributes.items()]
        self._add(op, depth, mnemonic(op), text + ":" * bool(blocks), notes)
        for region in op.regions:
            with self.names.scope():
                for block in region.blocks:
                    self._labelled(op, block, depth + 1)

    def _operands(self, op: Operation) -> Iterator[str]:
        """After the first, an operand that is optional or a list is given with its name."""
        if not isinstance(op, IRDLOperation):
            yield from (self.values[operand].text for operand in op.operands)
            return
        groups = op.get_irdl_definition().operands
        if isinstance(op, AccessOperation):
            yield self.values.element(op.base, op.indices)
            groups = [group for group in groups if group[0] not in ("base", "indices")]
        for place, (name, definition) in enumerate(groups):
            found = cast(SSAValue | Sequence[SSAValue] | None, getattr(op, name))
            group = [found] if isinstance(found, SSAValue) else list(found or ())
            text = self.values.listed(group)
            if group and place and isinstance(definition, VariadicDef):
                yield f"{name}={text}" if len(group) == 1 else f"{name}=({text})"
            elif group:
                yield text

    def _label(self, block: Block) -> str:
        return self._labels.setdefault(block, f"^{len(self._labels)}")

    def _labelled(self, owner: Operation, block: Block, depth: int) -> None:
        header = f"{self._label(block)}({self._parameters(block)}):"
        self.lines.append(Line((owner,), depth, operands=header))
        for op in block.ops:
            self._op(op, depth + 1)


def _is_last(op: Operation) -> bool:
    """Whether a terminator ends the only block of its region, and so goes without saying."""
    region = op.parent_region()
    return region is not None and len(region.blocks) == 1


def _settings(op: Operation) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
    """The attributes that are part of an op and not at their default, and the discardable ones."""
    own = dict(op.properties)
    others = {name: each for name, each in op.attributes.items() if name not in _BOOKKEEPING}
    if isinstance(op, IRDLOperation):
        definition = op.get_irdl_definition()
        own |= {name: others.pop(name) for name in definition.attributes if name in others}
        for name, declared in (definition.properties | definition.attributes).items():
            if name in own and own[name] == declared.default_value:
                del own[name]
    return {name: each for name, each in own.items() if name not in _BOOKKEEPING}, others
