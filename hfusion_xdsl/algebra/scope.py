"""What the algebra knows while a rule runs."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from xdsl.ir import Attribute


class RuleScope(NamedTuple):
    counters: int
    """How many loop counters are in scope: the result's, then those of the folds around."""
    result_type: Attribute


_scope: ContextVar[RuleScope | None] = ContextVar("rule", default=None)
current_scope = _scope.get


@contextmanager
def entering(scope: RuleScope | None) -> Generator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        _scope.reset(token)
