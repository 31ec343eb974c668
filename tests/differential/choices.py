"""Draws from Hypothesis in the style of `random`, so that a program shrinks as its draws do."""

from functools import cache

from hypothesis import strategies as st

from differential.tapes import PLAYER, Player


@cache
def _below(count):
    return st.integers(0, count - 1)


@st.composite
def _together(draw, action):
    return draw(st.just(action))()


class Choices:
    """Each draw shrinks to its first choice, its lower bound or False: put the simplest there."""

    def __init__(self, draw):
        self.draw, self._player = draw, PLAYER.get() or Player()

    def _number(self, count):
        return self._player.number(count, lambda: self.draw(_below(count)))

    def between(self, low, high):
        return low + self._number(high - low + 1)

    def pick(self, choices):
        choices = list(choices)
        return choices[self._number(len(choices))]

    def chance(self, probability):
        return self._number(64) >= 64 * (1 - probability)

    def shuffled(self, items):
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(len(left))]

    def together(self, action):
        """Call `action`. Hypothesis may delete its draws as one, or replace them by an inner group's."""
        with self._player.group():
            return action() if self._player.source else self.draw(_together(action))

    def repeat(self, action, least, most, more=0.5):
        """Call `action` some times. No count is drawn, so any one call can be shrunk away."""

        def again():
            if wanted := self.draw(_below(64)) >= 64 * (1 - more):
                self.together(action)
            return wanted

        with self._player.group():
            if source := self._player.source:
                least = max(least, min(most, len(source.groups)))
            else:
                for _ in range(most - least):
                    if not self.draw(_together(again)):
                        break
            for _ in range(least):
                self.together(action)
