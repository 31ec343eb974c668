"""Code at the `a5` or `loops` level, written for people to read (docs/machine.md)."""

from hfusion_xdsl.listing.lines import Listing
from hfusion_xdsl.listing.statements import listing

__all__ = ["Listing", "listing"]
