from xdsl import irdl
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Dialect
from xdsl.traits import Pure
from xdsl.universe import Universe

from hfusion_xdsl.rules import element_rule, read


@irdl.irdl_op_definition
class ShuffleOp(irdl.IRDLOperation):
    """Pixel shuffle by 2: from 4C x H x W to C x 2H x 2W."""

    name = "pixel.shuffle"
    input = irdl.operand_def(TensorType)
    result = irdl.result_def(TensorType)
    traits = irdl.traits_def(Pure())
    assembly_format = "$input attr-dict `:` type($input) `->` type($result)"


@element_rule(ShuffleOp)
def shuffle(op, index):
    c, y, x = index
    return read(op.input, [4 * c + 2 * (y % 2) + x % 2, y // 2, x // 2])


UNIVERSE = Universe(all_dialects={"pixel": lambda: Dialect("pixel", [ShuffleOp])})
