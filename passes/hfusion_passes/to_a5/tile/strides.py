"""What tiles need of run-time strides: their signs, and that a stored view has distinct dims."""

from dataclasses import replace

from hfusion_xdsl.algebra.index import Index

from ...nests.bounds import Domain, varying
from ...nests.dependences import likely_magnitude
from ...nests.nest import Nest
from ...nests.views import address_of, source_of


def with_forward_strides(nest: Nest) -> Nest:
    """The nest with a sign for each stride. It is right unless `unproved_strides` are negative."""
    return replace(nest, forward_strides=frozenset(_magnitudes(nest, _domain(nest))))


def unproved_strides(nest: Nest) -> list[Index]:
    """The strides that `with_forward_strides` takes not to be negative, with no proof."""
    domain = _domain(nest)
    return [stride for stride in _magnitudes(nest, domain) if not domain.holds(stride)]


def with_forward_views(nest: Nest) -> Nest:
    """The nest, if it is given that no view has a negative run-time stride."""
    strides = (stride for access in nest.accesses for stride in source_of(access).strides)
    return replace(nest, forward_strides=frozenset(s for s in strides if s.constant is None))


def _domain(nest: Nest) -> Domain:
    return Domain(nest.extents, [*nest.guards, *nest.forward_strides])


def _magnitudes(nest: Nest, domain: Domain) -> list[Index]:
    found: dict[Index, None] = {}
    for address in map(address_of, nest.accesses):
        for stride in (address.split(atom)[0] for atom in varying(address)):
            if stride.constant is None and -stride not in found:
                found[likely_magnitude(stride, domain)] = None
    return list(found)
