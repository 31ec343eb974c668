"""`triton.language.math`: the elementwise functions of `tl`, and those of `libdevice`."""

from . import libdevice
from .elementwise import cdiv, clamp, maximum, minimum, sigmoid
from .operators import where

_FUNCTIONS = libdevice.FUNCTIONS | {
    function.__name__: function for function in (cdiv, clamp, maximum, minimum, sigmoid, where)
}

globals().update(_FUNCTIONS)
__all__ = sorted(_FUNCTIONS)  # pyright: ignore[reportUnsupportedDunderAll]
