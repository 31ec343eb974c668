"""The functions of the Ascend back end's library, on tensors."""

from collections.abc import Sequence

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.algebra.functions import COMPOSED, LIBRARY, Composed, arity_of, library_symbol
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.engine.dtypes import dtype_of, is_float, wrap
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.elementwise import evaluate
from hfusion_xdsl.execution.reference.special import SPECIAL


def library_call(op: Operation, operands: Sequence[Tensor]) -> Tensor:
    """An integer beside a float, as the exponent of `ldexp`, is converted first."""
    symbol = library_symbol(op)
    if (function := LIBRARY.get(symbol) or COMPOSED.get(symbol)) is None:
        raise Fault(f"'{symbol}' is no function of the Ascend back end's library")
    count = function.arity if isinstance(function, Composed) else arity_of(function)
    if (len(operands), len(op.results)) != (count, 1):
        raise Fault(f"this library function takes {count} arguments, and gives one result")
    first, dtype = operands[0].data.dtype, dtype_of(op.results[0].type)
    if is_float(first):
        operands = [
            x if is_float(x.data.dtype) else scalar_ops.apply("arith.sitofp", [x], first)
            for x in operands
        ]
    elif not isinstance(function, str):
        raise Fault(f"'{symbol}' takes floats, but is given {first}")
    if isinstance(function, Composed):
        data = np.asarray(SPECIAL[function.name](*(x.data for x in operands)))
        result = scalar_ops.with_marks(data, *(x.undefined for x in operands))
    elif isinstance(function, str):
        result = evaluate(function, *operands)
    else:
        result = scalar_ops.apply(scalar_ops.NAMES[function], operands, dtype)
    return Tensor(wrap(result.data, dtype), result.undefined)
