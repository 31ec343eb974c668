"""What a function needs so that the vendor's runtime can launch it."""

from xdsl.dialects import builtin, func

from hfusion_xdsl.dialects import hacc, hivm


def make_entry(function: func.FuncOp) -> None:
    function.attributes |= {
        hacc.ENTRY: builtin.UnitAttr(),
        "hacc.function_kind": hacc.FunctionKindAttr(hacc.FunctionKind.DEVICE),
        "hivm.func_core_type": hivm.FuncCoreTypeAttr(hivm.FuncCoreType.AIV),
    }
