"""Draws from Hypothesis in the style of `random`, so that a program shrinks as its draws do."""

from functools import cache

from hypothesis import strategies as st


@cache
def _below(count):
    return st.integers(0, count - 1)


@st.composite
def _together(draw, action):
    return draw(st.just(action))()


class Choices:
    """Each draw shrinks to its first choice, its lower bound or False: put the simplest there."""

    def __init__(self, draw):
        self.draw = draw

    def between(self, low, high):
        return low + self.draw(_below(high - low + 1))

    def pick(self, choices):
        choices = list(choices)
        return choices[self.draw(_below(len(choices)))]

    def chance(self, probability):
        return self.draw(_below(64)) >= 64 * (1 - probability)

    def shuffled(self, items):
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(len(left))]

    def together(self, action):
        """Call `action`. Hypothesis may delete its draws as one, or replace them by an inner group's."""
        return self.draw(_together(action))

    def repeat(self, action, least, most, more=0.5):
        """Call `action` some times. No count is drawn, so any one call can be shrunk away."""

        def again():
            if wanted := self.chance(more):
                self.together(action)
            return wanted

        for _ in range(most - least):
            if not self.together(again):
                break
        for _ in range(least):
            self.together(action)
