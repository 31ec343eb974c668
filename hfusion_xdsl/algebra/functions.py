"""The named elementwise functions of `linalg`, `hfusion` and the vendor's maths library.

Each is defined by the scalar op that it applies. The element rules, the reference, the comparison
of results and the pass that names Triton's ops all read this one table.
"""

from typing import Literal, NamedTuple

from xdsl.dialects import arith, func, math
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation

from hfusion_xdsl.dialects import hfusion, triton, tt, upstream
from hfusion_xdsl.dialects.hfusion.elementwise import FloatTest

from .ops import BY_CLASS, Comparison, ScalarOp, scalar_op

_Op = type[Operation]


class Function(NamedTuple):
    on_floats: _Op | None
    on_integers: _Op | None = None
    on_booleans: _Op | None = None
    """Where an `i1` is not treated as any other integer."""
    operands: tuple[Literal["x"] | int, ...] = ()
    """The op's operands, if not just the inputs: the one input `x`, and numbers of its type."""
    form: Literal["op", "bits", "composite"] = "op"
    """`bits` applies the integer op to the bits of a float. A `composite` function takes several
    ops, which the rules and the reference each spell out; `on_floats` is its least exact one."""

    @property
    def is_one_op(self) -> bool:
        """Whether it is just a scalar op under another name, on the types that the op takes."""
        return not self.operands and self.form != "composite"

    def op_for(self, *, is_float: bool, is_boolean: bool = False) -> ScalarOp | None:
        op = self.on_floats if is_float else (is_boolean and self.on_booleans) or self.on_integers
        return BY_CLASS[op] if op else None


def _on_integers(op: _Op) -> Function:
    return Function(None, op)


def _bitwise(op: _Op) -> Function:
    return Function(None, op, form="bits")


_RECIPROCAL = Function(arith.DivfOp, arith.DivSIOp, operands=(1, "x"))

FUNCTIONS: dict[str, Function] = {
    "add": Function(arith.AddfOp, arith.AddiOp, arith.OrIOp),
    "sub": Function(arith.SubfOp, arith.SubiOp),
    "mul": Function(arith.MulfOp, arith.MuliOp),
    "div": Function(arith.DivfOp, arith.DivSIOp),
    "div_unsigned": _on_integers(arith.DivUIOp),
    "divfhp": Function(arith.DivfOp),
    "ceildivsi": _on_integers(arith.CeilDivSIOp),
    "ceildivui": _on_integers(arith.CeilDivUIOp),
    "floordivsi": _on_integers(arith.FloorDivSIOp),
    "mod": Function(upstream.RemFOp, arith.RemSIOp),
    "modui": Function(upstream.RemFOp, arith.RemUIOp),
    "maxf": Function(arith.MaximumfOp),
    "minf": Function(arith.MinimumfOp),
    "maxnumf": Function(arith.MaxnumfOp),
    "minnumf": Function(arith.MinnumfOp),
    "max_signed": Function(arith.MaximumfOp, arith.MaxSIOp),
    "min_signed": Function(arith.MinimumfOp, arith.MinSIOp),
    "max_unsigned": Function(arith.MaximumfOp, arith.MaxUIOp),
    "min_unsigned": Function(arith.MinimumfOp, arith.MinUIOp),
    "shli": _on_integers(arith.ShLIOp),
    "shrsi": _on_integers(arith.ShRSIOp),
    "shrui": _on_integers(arith.ShRUIOp),
    "vand": _bitwise(arith.AndIOp),
    "vor": _bitwise(arith.OrIOp),
    "vxor": _bitwise(arith.XOrIOp),
    "vnot": Function(None, arith.XOrIOp, operands=("x", -1), form="bits"),
    "absi": _on_integers(math.AbsIOp),
    "abs": Function(math.AbsFOp, math.AbsIOp),
    "negf": Function(arith.NegfOp),
    "powf": Function(math.PowFOp),
    "powi": Function(math.PowFOp, math.IPowIOp),
    "fma": Function(math.FmaOp),
    "relu": Function(arith.MaximumfOp, arith.MaxSIOp, operands=("x", 0)),
    "square": Function(arith.MulfOp, arith.MuliOp, operands=("x", "x")),
    "rec": _RECIPROCAL,
    "reciprocal": _RECIPROCAL,
    "ilogb": Function(math.Log2Op, form="composite"),
    "ldexp": Function(math.Exp2Op, form="composite"),
    "ceil": Function(math.CeilOp),
    "floor": Function(math.FloorOp),
    "round": Function(math.RoundOp),
    "sqrt": Function(math.SqrtOp),
    "rsqrt": Function(math.RsqrtOp),
    "erf": Function(math.ErfOp),
    "exp": Function(math.ExpOp),
    "exp2": Function(math.Exp2Op),
    "expm1": Function(math.ExpM1Op),
    "log": Function(math.LogOp),
    "log2": Function(math.Log2Op),
    "log10": Function(math.Log10Op),
    "log1p": Function(math.Log1pOp),
    "sin": Function(math.SinOp),
    "cos": Function(math.CosOp),
    "tan": Function(math.TanOp),
    "atan": Function(math.AtanOp),
    "tanh": Function(math.TanhOp),
}
"""By the name in `hfusion` or `linalg`. Where two apply one op, that op is named by the first."""

COMPARE_FUNCTIONS = {
    hfusion.CompareFn.VEQ: Comparison("eq"),
    hfusion.CompareFn.VNE: Comparison("ne"),
    hfusion.CompareFn.VLT: Comparison("lt"),
    hfusion.CompareFn.VLE: Comparison("le"),
    hfusion.CompareFn.VGT: Comparison("gt"),
    hfusion.CompareFn.VGE: Comparison("ge"),
    hfusion.CompareFn.VULT: Comparison("lt", is_unsigned=True),
    hfusion.CompareFn.VULE: Comparison("le", is_unsigned=True),
    hfusion.CompareFn.VUGT: Comparison("gt", is_unsigned=True),
    hfusion.CompareFn.VUGE: Comparison("ge", is_unsigned=True),
}

FLOAT_TESTS: dict[type[FloatTest], _Op] = {
    hfusion.IsNanOp: upstream.IsNaNOp,
    hfusion.IsInfOp: upstream.IsInfOp,
    hfusion.IsFiniteOp: upstream.IsFiniteOp,
}
"""The scalar op that each applies."""

Named = (
    hfusion.ElemwiseUnaryOp
    | hfusion.ElemwiseBinaryOp
    | hfusion.ElemwiseTernaryOp
    | upstream.UnaryOperation
    | upstream.BinaryOperation
)
"""The ops that hold the name of their function."""

FIXED: dict[_Op, str] = {
    linalg.AddOp: "add",
    linalg.SubOp: "sub",
    linalg.MulOp: "mul",
    linalg.MaxOp: "max_signed",
    linalg.MinOp: "min_signed",
    linalg.ExpOp: "exp",
    linalg.LogOp: "log",
    linalg.SqrtOp: "sqrt",
    linalg.SelectOp: "select",
    hfusion.SelectOp: "select",
}
"""The ops whose class fixes their function. `select` chooses, so it is not in `FUNCTIONS`."""


def function_name(op: Operation) -> str | None:
    """The function that an elementwise op of `hfusion` or `linalg` applies."""
    return str(op.function) if isinstance(op, Named) else FIXED.get(type(op))


_SAME_NAME = (
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "rsqrt", "erf"),
    *("sin", "cos", "tan", "atan", "tanh", "ceil", "floor", "round", "relu", "ilogb", "ldexp"),
)
_FLOAT_LIBRARY: dict[str, str | _Op] = {
    **{name: name for name in _SAME_NAME},
    "recip": "rec",
    "pow": "powf",
    "fmod": upstream.RemFOp,
    "rint": math.RoundEvenOp,
    "nearbyint": math.RoundEvenOp,
    "trunc": math.TruncOp,
    "copysign": math.CopySignOp,
    "cbrt": math.CbrtOp,
    "asin": math.AsinOp,
    "acos": math.AcosOp,
    "atan2": math.Atan2Op,
    "sinh": math.SinhOp,
    "cosh": math.CoshOp,
    "asinh": math.AsinhOp,
    "acosh": math.AcoshOp,
    "atanh": math.AtanhOp,
}

_PRECISIONS = ("f", "Dh", "Db", "_fp32", "_fp16", "_bf16")
"""Two spellings each of f32, f16 and bf16."""

LIBRARY: dict[str, str | _Op] = {
    **{
        f"__hmf_{name}{precision}": meaning
        for name, meaning in _FLOAT_LIBRARY.items()
        for precision in _PRECISIONS
    },
    "__hmf_rint": math.RoundEvenOp,
    "__hmf_powi": "powi",
    "__hmf_isinf": upstream.IsInfOp,
    "__hmf_isnan": upstream.IsNaNOp,
    "__hmf_isfinite": upstream.IsFiniteOp,
}
"""What each symbol of the vendor's maths library is: a key of `FUNCTIONS`, or else a scalar op."""


class Composed(NamedTuple):
    """A function that the kernel language's `libdevice` composes of scalar ops."""

    name: str
    arity: int
    errs_like: _Op
    """A scalar op whose bound on the error it has too."""


_COMPOSED = (
    Composed("cyl_bessel_i0", 1, math.PowFOp),
    Composed("erfinv", 1, math.PowFOp),
    Composed("lgamma", 1, math.PowFOp),
    Composed("hypot", 2, math.Atan2Op),
    Composed("div_rz", 2, upstream.RemFOp),
    Composed("nextafter", 2, upstream.RemFOp),
    Composed("signbit", 1, math.AbsFOp),
)
COMPOSED: dict[str, Composed] = {
    **{f"__hmf_{each.name}{precision}": each for each in _COMPOSED for precision in _PRECISIONS},
    "__hmf_float_as_int_fp32": Composed("float_as_int", 1, math.AbsFOp),
}
"""The library's other symbols."""


def arity_of(meaning: str | _Op) -> int:
    """How many arguments an entry of `LIBRARY` takes."""
    if isinstance(meaning, str):
        return 2 if meaning in (*hfusion.BinaryFn, *upstream.BinaryFn) else 1
    return BY_CLASS[meaning].arity if meaning in BY_CLASS else 1


def library_symbol(op: Operation) -> str:
    """The function with no body that an op calls; "" if there is none."""
    if isinstance(op, tt.ExternElementwiseOp):
        return op.symbol.data
    return triton.declared_callee(op) if isinstance(op, func.CallOp) else ""


def library_function(op: Operation) -> str | _Op | None:
    """The entry of `LIBRARY` that an op calls."""
    return LIBRARY.get(library_symbol(op))


_TRITON: dict[_Op, _Op] = {
    tt.PreciseSqrtOp: math.SqrtOp,
    tt.PreciseDivFOp: arith.DivfOp,
    tt.ModOp: upstream.RemFOp,
    tt.ClampFOp: arith.MaximumfOp,
    tt.FpToFpOp: arith.TruncFOp,
}


def float_op_of(op: Operation) -> ScalarOp | None:
    """The scalar op that stands for what `op` does to floats, in whichever way it is spelt."""
    if composed := COMPOSED.get(library_symbol(op)):
        return BY_CLASS[composed.errs_like]
    meaning = function_name(op) or library_function(op) or _TRITON.get(type(op))
    if isinstance(meaning, str):
        return FUNCTIONS[meaning].op_for(is_float=True) if meaning in FUNCTIONS else None
    return BY_CLASS.get(meaning) if meaning else scalar_op(op)
