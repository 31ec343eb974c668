"""A load whose addresses repeat, as at `i % width`. DMA loads one period, which is copied."""

from hfusion_xdsl.algebra.elements import Read, apply, index_of, known, position
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, Quotient, as_index, axis, minimum

from ..nests.bounds import Domain, is_linear, upper_bound
from ..nests.emit import Emitter, counter_of
from ..nests.nest import Nest, Store, substitution
from .lanes import Lanes


def is_periodic(lanes: Lanes, quotient: Quotient) -> bool:
    """Whether each lane of a row has the address of the one `quotient.divisor` places before it."""
    factor, rest = lanes.address.split(quotient)
    return (
        len(lanes.extents) == 1
        and upper_bound(lanes.extents[0]) is not None
        and bool(known(lanes.mask))
        and quotient.numerator.stride(0) is ONE
        and Domain().holds(quotient.divisor - 1)
        and is_linear(rest)
        and not factor.axes
        and rest.stride(0) * quotient.divisor + factor is ZERO
    )


def repeat_period(lanes: Lanes, period: Index, emitter: Emitter) -> None:
    """Fill all lanes from those of the first period. Each round doubles what is filled."""
    (extent,), place = lanes.extents, lanes.data
    assert isinstance(place, Read)
    rounds = max((upper_bound(extent) or 0) - 1, 0).bit_length()
    with emitter.guard([extent - period - 1]), emitter.loop(as_index(rounds)) as loop:
        filled = index_of(apply("arith.shli", position(period), position(counter_of(loop))))
        copy = Store(substitution([axis(0) + filled])(place), place)
        emitter.nest(Nest((minimum(filled, extent - filled),), (copy,), (extent - filled - 1,)))
