import numpy as np
import pytest

from hfusion_xdsl.execution.a5.replay import Repeats


@pytest.fixture(autouse=True)
def replayed(monkeypatch):
    """Each call that may be replayed runs both ways, and must leave the same UB. Lists them."""
    run, calls = Repeats.run, []

    def both_ways(self, arguments, in_order):
        machine, ub = self._machine, self._machine.ub
        before, steps = (ub.bytes.copy(), ub.codes.copy()), machine.meter.steps
        self._calls.clear()
        outcome = run(self, arguments, in_order)
        if self._calls:
            after = ub.bytes.copy(), ub.codes.copy()
            (ub.bytes[:], ub.codes[:]), machine.meter.steps = before, steps
            run(self, arguments, pytest.fail)
            assert np.array_equal(ub.codes, after[1])
            assert not ((ub.bytes != after[0]) & (ub.codes == 0)).any()
            calls.append(self._function)
        return outcome

    monkeypatch.setattr(Repeats, "run", both_ways)
    return calls
