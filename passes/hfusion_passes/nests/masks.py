"""Between a masked store, and one that writes the old value back where the mask is false."""

from hfusion_xdsl.algebra.conditions import as_test
from hfusion_xdsl.algebra.elements import I1, Element, Where, constant, known, where
from hfusion_xdsl.algebra.index import Test

from .nest import Store

_MAX_CHOICES = 256


def with_mask(store: Store) -> Store:
    """Where a store chooses by position to keep what is there, mask it instead."""

    def split(value: Element) -> tuple[Element, Element]:
        if not isinstance(value, Where):
            return constant(value is not store.target, I1), value
        (then_mask, then), (other_mask, other) = split(value.then), split(value.otherwise)
        test = Test(value.margins)
        if known(then_mask) == 0 or known(other_mask) == 0:
            value = other if known(then_mask) == 0 else then
        else:
            value = where(test, then, other)
        return where(test, then_mask, other_mask), value

    mask, value = split(store.value) if _may_keep(store) else (constant(1, I1), store.value)
    return store if known(mask) is not None else Store(store.target, value, mask)


def _may_keep(store: Store) -> bool:
    """Whether the old value is one of the choices. They form a graph, which may be a huge tree."""
    seen: set[Element] = set()
    work = [store.value]
    for _ in range(_MAX_CHOICES):
        if not work:
            return store.target in seen
        seen.add(value := work.pop())
        work += (value.then, value.otherwise) if isinstance(value, Where) else ()
    return False


def without_mask(store: Store) -> Store:
    """The same, if the address is valid wherever the mask is false too."""
    if store.mask is None:
        return store
    return Store(store.target, masked(store.mask, store.value, store.target))


def masked(mask: Element, value: Element, otherwise: Element) -> Element:
    """`value` where the mask is true, and evaluated only there."""
    if (bits := known(mask)) is not None:
        return value if bits else otherwise
    if not isinstance(mask, Where):
        test, is_negated = as_test(mask)
        return where(test, otherwise, value) if is_negated else where(test, value, otherwise)
    sides = value, value
    if isinstance(value, Where) and value.margins == mask.margins:
        sides = value.then, value.otherwise
    masks = mask.then, mask.otherwise
    return where(Test(mask.margins), *(masked(m, v, otherwise) for m, v in zip(masks, sides)))
