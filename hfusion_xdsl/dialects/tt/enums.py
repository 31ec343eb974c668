"""Triton's enums. A property holds the number as an i32, and the syntax has the name in lower case.

A constructor takes a member or that name.
"""

from enum import IntEnum
from typing import Self

from xdsl.dialects.builtin import I32, IntegerAttr, i32
from xdsl.utils.exceptions import VerifyException


class Case(IntEnum):
    @property
    def keyword(self) -> str:
        return self.name.lower()

    @classmethod
    def attr(cls, case: int | str) -> IntegerAttr[I32]:
        """The property for a member, its number or its keyword."""
        return IntegerAttr(int(cls[case.upper()] if isinstance(case, str) else cls(case)), i32)

    @classmethod
    def of(cls, attr: IntegerAttr[I32]) -> Self:
        """The member that a property holds."""
        try:
            return cls(attr.value.data)
        except ValueError:
            raise VerifyException(f"has no {cls.__name__} numbered {attr.value.data}") from None


class CacheModifier(Case):
    NONE, CA, CG, WB, CS, WT, CV = range(1, 8)


class EvictionPolicy(Case):
    EVICT_NORMAL, EVICT_FIRST, EVICT_LAST = range(1, 4)


class PaddingOption(Case):
    ZERO, NAN = 1, 2


class MemSemantic(Case):
    RELAXED, ACQUIRE, RELEASE, ACQ_REL = range(1, 5)


class MemSyncScope(Case):
    GPU, CTA, SYS = range(1, 4)


class RMWOp(Case):
    AND, OR, XOR, ADD, FADD, MAX, MIN, UMAX, UMIN, EXCH = range(1, 11)


class ProgramDim(Case):
    X, Y, Z = range(3)


class RoundingMode(Case):
    RTZ, RTNE = range(2)


class PropagateNan(Case):
    NONE, ALL = 0, 0xFFFF


class InputPrecision(Case):
    TF32, TF32X3, IEEE, HF32 = range(4)


class ScaleDotElemType(Case):
    E4M3, E5M2, E2M3, E3M2, E2M1, BF16, FP16 = range(7)


class DescriptorReduceKind(Case):
    ADD, MIN, MAX, INC, DEC, AND, OR, XOR = range(1, 9)
