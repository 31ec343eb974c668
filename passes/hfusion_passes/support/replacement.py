"""Table-driven replacement of ops, in one walk that keeps locations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects import arith, tensor
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.rewriter import InsertPoint

_ERASABLE = (arith.ConstantOp, tensor.EmptyOp, tensor.InsertSliceOp, tensor.ReshapeOp)


@dataclass(frozen=True)
class Replacement:
    """Inserts ops before the one that is being replaced, at its source location."""

    old: Operation
    rewriter: PatternRewriter
    leftovers: list[SSAValue] = field(default_factory=list[SSAValue])
    """Values that may have been there only for the old op. No other dead code is erased."""

    def add(self, op: Operation) -> None:
        op.location = self.old.location
        self.rewriter.insert(op, InsertPoint.before(self.old))

    def value(self, op: Operation) -> SSAValue:
        """Add `op`, and give its one result."""
        self.add(op)
        return op.results[0]

    def finish(self, results: Sequence[SSAValue]) -> None:
        """Replace the old op's results, and erase it with its leftovers."""
        for old, new in zip(self.old.results, results, strict=True):
            new.name_hint = new.name_hint or old.name_hint
        self.rewriter.replace(self.old, (), results)
        while self.leftovers:
            value = self.leftovers.pop()
            if isinstance(maker := value.owner, _ERASABLE) and maker.parent and not value.first_use:
                self.leftovers.extend(maker.operands)
                self.rewriter.erase(maker)


Rule = Callable[[Any, Replacement], Sequence[SSAValue] | None]
"""Gives the values that replace an op's results, or adds nothing and gives `None` to leave it."""


@dataclass(frozen=True)
class _ApplyRule(RewritePattern):
    rules: Mapping[str, Rule]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (rule := self.rules.get(op.name)) is None:
            return
        replacement = Replacement(op, rewriter)
        if (results := rule(op, replacement)) is not None:
            replacement.finish(results)


def replace_ops(module: ModuleOp, rules: Mapping[str, Rule]) -> None:
    """Apply to each op the rule that is listed under its name."""
    PatternRewriteWalker(_ApplyRule(rules), apply_recursively=False).rewrite_module(module)
