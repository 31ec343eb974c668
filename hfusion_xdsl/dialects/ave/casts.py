"""Casts. No data changes lane: the narrower value lies inside the wider one's lane.

In the formulas, `k` is the ratio of the two widths and `p` is `part` or `pp`.
"""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import (
    BoolAttr,
    f16,
    i32,
)
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from hfusion_xdsl.dialects.ave.attributes import (
    Part,
    PartAttr,
    Quarter,
    QuarterAttr,
)
from hfusion_xdsl.dialects.ave.types import (
    MASK,
    REGISTER,
    REGISTER_BYTES,
    FitsRegisters,
    Kind,
    Value,
    bits,
    check_kind,
    element_type,
    register_type,
)
from hfusion_xdsl.dialects.hivm import RoundMode, RoundModeAttr, UnsignedModeAttr

_MASK_LAST = "$mask attr-dict `:` type($src) `,` type($res) `,` type($mask)"
_RESULT_LAST = "$mask attr-dict `:` type($src) `,` type($mask) `,` type($res)"


class CastOperation(IRDLOperation, ABC):
    """A conversion of the lanes of `src` that `mask` selects, at the width of `src`."""

    KINDS: ClassVar[tuple[Kind, Kind]]

    src = operand_def(REGISTER)
    mask = operand_def(MASK)
    res = result_def(REGISTER)

    irdl_options = (ParsePropInAttrDict(),)
    traits = traits_def(Pure(), FitsRegisters())

    def __init__(
        self,
        src: Value,
        mask: Value,
        to: Attribute,
        *,
        rnd: RoundMode = RoundMode.RINT,
        sat: bool = False,
        part: int = 0,
        register_bytes: int = REGISTER_BYTES,
    ):
        """Cast to elements of type `to`. Options that this pair of types lacks are left out."""
        properties: dict[str, Attribute] = {
            "rnd": RoundModeAttr(rnd),
            "sat": BoolAttr.from_bool(sat),
            "part": PartAttr(list(Part)[part % 2]),
            "pp": QuarterAttr(list(Quarter)[part]),
        }
        super().__init__(
            operands=[src, mask],
            result_types=[register_type(to, register_bytes)],
            properties={name: properties[name] for name in self.options(element_type(src), to)},
        )

    @classmethod
    def options(cls, source: Attribute, to: Attribute) -> set[str]:
        """The properties that the instruction takes for a pair of element types."""
        return {"rnd", "sat", "part"} & cls.get_irdl_definition().properties.keys()

    @property
    def position(self) -> int:
        """Which part of the wider lane holds the narrower value, from the low end."""
        place = self.properties.get("pp") or self.properties.get("part")
        if isinstance(place, PartAttr | QuarterAttr):
            return list(place.enum_type).index(place.data)
        return 0

    def verify_(self) -> None:
        check_kind(self.src, self.KINDS[0])
        check_kind(self.res, self.KINDS[1])
        source, to = element_type(self.src), element_type(self.res)
        wanted = self.options(source, to)
        if self.properties.keys() - {"uni"} != wanted:
            raise VerifyException(
                f"from {source} to {to} takes exactly: {', '.join(sorted(wanted))}"
            )


class IntegerCastOperation(CastOperation, ABC):
    """A change of an integer's width, by a factor of 2 (`part`) or 4 (`pp`)."""

    KINDS: ClassVar = ("integers", "integers")

    part = opt_prop_def(PartAttr)
    pp = opt_prop_def(QuarterAttr)

    @classmethod
    def options(cls, source: Attribute, to: Attribute) -> set[str]:
        narrows = "sat" in cls.get_irdl_definition().properties
        ratio = bits(source) / bits(to) if narrows else bits(to) / bits(source)
        if ratio not in (2, 4):
            raise VerifyException(f"cannot cast {source} to {to}")
        return {"part" if ratio == 2 else "pp"} | ({"sat"} if narrows else set())


@irdl_op_definition
class VExtSIOp(IntegerCastOperation):
    """`res[i] = sign_extend(src[k * i + p])`"""

    name = "ave.hir.vextsi"

    assembly_format = f"$src `,` {_MASK_LAST}"


@irdl_op_definition
class VExtUIOp(IntegerCastOperation):
    """`res[i] = zero_extend(src[k * i + p])`"""

    name = "ave.hir.vextui"

    assembly_format = f"$src `,` {_MASK_LAST}"


@irdl_op_definition
class VTruncIOp(IntegerCastOperation):
    """`res[k * i + p] = src[i]`, wrapped unless `sat`; the other lanes are undefined."""

    name = "ave.hir.vtrunci"

    sat = prop_def(BoolAttr)
    uni = opt_prop_def(UnsignedModeAttr)

    assembly_format = f"$src `,` $sat `,` {_MASK_LAST}"


@irdl_op_definition
class VExtFOp(CastOperation):
    """`res[i] = src[k * i + p]`"""

    name = "ave.hir.vextf"
    KINDS: ClassVar = ("floats", "floats")

    part = prop_def(PartAttr)

    assembly_format = f"$src `,` $part `,` {_MASK_LAST}"


@irdl_op_definition
class VTruncFOp(CastOperation):
    """`res[k * i + p] = round(src[i])`; the other lanes are undefined."""

    name = "ave.hir.vtruncf"
    KINDS: ClassVar = ("floats", "floats")

    rnd = prop_def(RoundModeAttr)
    sat = prop_def(BoolAttr)
    part = prop_def(PartAttr)

    assembly_format = f"$src `,` $rnd `,` $sat `,` $part `,` {_MASK_LAST}"


@irdl_op_definition
class VTrcOp(CastOperation):
    """`res[i] = src[i]`, rounded to an integral value."""

    name = "ave.hir.vtrc"
    KINDS: ClassVar = ("floats", "floats")

    rnd = prop_def(RoundModeAttr)

    assembly_format = f"$src `,` $rnd `,` {_RESULT_LAST}"


@irdl_op_definition
class VFpToSIOp(CastOperation):
    """`res[i] = signed(round(src[i]))`, with `k` and `p` if the widths differ."""

    name = "ave.hir.vfptosi"
    KINDS: ClassVar = ("floats", "integers")

    rnd = prop_def(RoundModeAttr)
    sat = opt_prop_def(BoolAttr)
    part = opt_prop_def(PartAttr)

    assembly_format = f"$src `,` $rnd `,` {_RESULT_LAST}"

    @classmethod
    def options(cls, source: Attribute, to: Attribute) -> set[str]:
        if bits(source) == bits(to):
            return {"rnd", "sat"}
        return {"rnd", "part"} if (source, to) == (f16, i32) else {"rnd", "sat", "part"}


@irdl_op_definition
class VFpToUIOp(CastOperation):
    """`res[i] = unsigned(round(src[i]))`, with `k` and `p` if the widths differ."""

    name = "ave.hir.vfptoui"
    KINDS: ClassVar = ("floats", "integers")

    rnd = prop_def(RoundModeAttr)
    sat = prop_def(BoolAttr)
    part = prop_def(PartAttr)

    assembly_format = f"$src `,` $rnd `,` $sat `,` $part `,` {_RESULT_LAST}"


class IntegerToFloatOperation(CastOperation, ABC):
    """A cast that rounds unless it widens."""

    KINDS: ClassVar = ("integers", "floats")

    rnd = opt_prop_def(RoundModeAttr)

    @classmethod
    def options(cls, source: Attribute, to: Attribute) -> set[str]:
        if bits(source) == bits(to):
            return {"rnd"}
        return {"part"} if bits(source) < bits(to) else {"rnd", "part"}


@irdl_op_definition
class VSIToFpOp(IntegerToFloatOperation):
    """`res[i] = float(src[i])`, signed, with `k` and `p` if the widths differ."""

    name = "ave.hir.vsitofp"

    part = opt_prop_def(PartAttr)

    assembly_format = f"$src `,` {_RESULT_LAST}"


@irdl_op_definition
class VUIToFpOp(IntegerToFloatOperation):
    """`res[i] = float(src[k * i + p])`, unsigned."""

    name = "ave.hir.vuitofp"

    part = prop_def(PartAttr)

    assembly_format = f"$src `,` $part `,` {_RESULT_LAST}"
