"""C's basic types on 64-bit Linux, and the types of its operations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from s2s.analysis.model import Dimension, Type

UNKNOWN = Type("unknown")
INT = Type("integer", "int", 4)
SIZE = Type("integer", "unsigned long", 8, qualifiers=frozenset({"unsigned"}))
STRING = Type("array", target=Type("integer", "char", 1), dimensions=(Dimension(),))

_INTEGERS = {"char": 1, "short": 2, "long": 8, "__int128": 16, "__int128_t": 16, "__uint128_t": 16}
_REALS = {
    **{"float": 4, "double": 8, "_Float16": 2, "__fp16": 2, "__bf16": 2, "_Float32": 4},
    **{"_Float64": 8, "_Float32x": 8, "_Float64x": 16, "_Float128": 16, "__float128": 16},
}
# Some are keywords to one compiler and typedefs to another, so a declaration comes first.
EXTENDED_WORDS = frozenset({"bool", *(word for word in _REALS | _INTEGERS if word[0] == "_")})
BASIC_WORDS = frozenset(
    [
        "void",
        "char",
        "short",
        "int",
        "long",
        "float",
        "double",
        "signed",
        "unsigned",
        "_Bool",
        "_Complex",
    ]
)
_COMPARING = ("<", ">", "<=", ">=", "==", "!=", "&&", "||", "!")

QUALIFIERS = {"const": "const", "volatile": "volatile", "restrict": "restrict", "_Atomic": "atomic"}
STORAGE = {word: word for word in ("typedef", "static", "extern", "register", "auto", "inline")} | {
    "_Thread_local": "thread_local",
    "_Noreturn": "noreturn",
}
ANNOTATIONS = ("__attribute__", "_Alignas", "__declspec")
TAGGED = ("struct", "union", "enum")
KEYWORDS = frozenset({*QUALIFIERS, *STORAGE, *ANNOTATIONS, *TAGGED, *BASIC_WORDS, "typeof"})


def basic(words: Sequence[str]) -> Type:
    spelling = " ".join(words) or "int"
    if "void" in words:
        return Type("void", spelling)
    if "_Bool" in words or "bool" in words:
        return Type("logical", spelling, 1)
    real = next((_REALS[word] for word in words if word in _REALS), 0)
    real *= 2 if "long" in words else 1
    integer = next((_INTEGERS[word] for word in words if word in _INTEGERS), 4)
    if "_Complex" in words:
        return Type("complex", spelling, 2 * (real or (integer if len(words) > 1 else 8)))
    if real:
        return Type("real", spelling, real)
    unsigned = "unsigned" in words or "__uint128_t" in words
    return Type("integer", spelling, integer, qualifiers=frozenset(["unsigned"] * unsigned))


def pointer_to(target: Type, qualifiers: frozenset[str] = frozenset()) -> Type:
    configurable = target.configurable
    return Type("pointer", size=8, target=target, qualifiers=qualifiers, configurable=configurable)


def decayed(type_: Type) -> Type:
    if type_.kind == "array":
        return pointer_to(type_.target or UNKNOWN, type_.qualifiers & {"restrict"})
    return pointer_to(type_) if type_.kind == "function" else type_


def number(text: str) -> tuple[int | float | None, Type]:
    """The value and type of a numeric literal."""
    text = text.lower().replace("'", "")
    if whole := re.fullmatch(r"(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d{0,40})([ul]*)", text):
        digits, suffix = whole.groups()
        value = int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
        may_be_unsigned = "u" in suffix or digits[0] == "0"
        bits = 64 if "l" in suffix or value >> (32 if may_be_unsigned else 31) else 32
        unsigned = "u" in suffix or bool(value >> (bits - 1))
        return value, basic(["unsigned"] * unsigned + ["long" if bits == 64 else "int"])
    if real := re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([fl]?)", text):
        return float(real[1]), basic(
            {"f": ["float"], "l": ["long", "double"], "": ["double"]}[real[2]]
        )
    return None, UNKNOWN


def result_of(operator: str, operands: Sequence[Type]) -> Type:
    if operator == "&" and len(operands) == 1:
        return pointer_to(operands[0])
    if operator in _COMPARING:
        return INT
    types = [decayed(each) for each in operands]
    if operator == ",":
        return types[-1]
    types = types[1:] if operator == "?:" else types[:1] if operator in ("<<", ">>") else types
    pointers = [each for each in types if each.kind == "pointer"]
    if len(pointers) == 2 and operator == "-":
        return basic(["long"])
    if pointers:
        return pointers[0]
    if operator == "?:" and types[0].kind in ("record", "void"):
        return types[0]
    return _converted(types)


def _converted(types: Sequence[Type]) -> Type:
    """The usual arithmetic conversions."""
    order = ("logical", "integer", "real", "complex")
    if any(each.kind not in order or not each.size for each in types):
        return UNKNOWN
    widest = max(
        [INT, *types],
        key=lambda each: (order.index(each.kind), each.size, "unsigned" in each.qualifiers),
    )
    parts = [2 * (each.size or 0) for each in types if each.kind == "real"]
    if widest.kind == "complex" and max(parts, default=0) > (widest.size or 0):
        return Type("complex", size=max(parts))
    return replace(widest, qualifiers=widest.qualifiers & {"unsigned"}, alignment=None)
