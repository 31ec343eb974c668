"""The draws of a program as a tree, and the smaller trees to try in its place.

Hypothesis's shrinker needs thousands of checks, and a compiler affords a hundred. On a tree, one
check can drop a whole statement, and the draws of the others still mean what they did.
"""

from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Tape:
    numbers: list = field(default_factory=list)
    groups: list = field(default_factory=list)

    def nodes(self):
        """Breadth first, so that the large parts come first. A node may be edited when it is given."""
        found = [self]
        for node in found:
            yield node
            found += node.groups


class Player:
    """Records draws on `made`. With a `source` it plays those, and 0 where they run out."""

    def __init__(self, source=None):
        self.source, self.made = source, Tape()

    def number(self, count, draw):
        if self.source is None:
            found = draw()
        else:
            found = min([*self.source.numbers[len(self.made.numbers) :], 0][0], count - 1)
        self.made.numbers.append(found)
        return found

    @contextmanager
    def group(self):
        source, made = self.source, self.made
        self.source = source and [*source.groups[len(made.groups) :], Tape()][0]
        made.groups.append(inner := Tape())
        self.made = inner
        yield
        self.source, self.made = source, made


PLAYER = ContextVar("player", default=None)


def _deletions(groups):
    return (groups[:at] + groups[at + 1 :] for at in range(len(groups)))


def _emptied(groups):
    return ([*groups[:at], Tape(), *groups[at + 1 :]] for at in range(len(groups)))


def _lowered(numbers):
    for at, number in enumerate(numbers):
        for less in sorted({0, number // 2, number * 3 // 4} - {number}):
            yield [*numbers[:at], less, *numbers[at + 1 :]]


def reduce(tape, is_better):
    """Change `tape` in place, keeping each change after which `is_better()`, until none is left."""
    edits = (("groups", _deletions), ("groups", _emptied), ("numbers", _lowered))
    has_changed = True
    while has_changed:
        has_changed = False
        for name, edit in edits:
            for node in tape.nodes():
                while _improved(node, name, edit, is_better):
                    has_changed = True


def _improved(node, name, edit, is_better):
    old = getattr(node, name)
    for new in edit(old):
        setattr(node, name, new)
        if is_better():
            return True
    setattr(node, name, old)
    return False
