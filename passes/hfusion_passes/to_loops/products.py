"""The handler of matrix products. Their rule gives the loops; this prepares the factors."""

from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects.upstream.linalg import Product

from ..nests.views import is_tensor
from .fusion import Tensors, is_move


def prepare_factors(op: Product, tensors: Tensors) -> None:
    """Each element of a factor is used many times, so it is computed once."""
    remark("this product runs on the vector unit; a device would use the cube core", op)
    factors = dict.fromkeys(filter(is_tensor, op.operands[:2]))
    tensors.store_each(value for value in factors if not is_move(tensors[value]))
