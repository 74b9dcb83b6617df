"""The vocabulary of OpenCL C."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SPACES = {
    prefix + name: name for name in ("global", "local", "constant", "private", "generic") for prefix in ("", "__")
}
"""Each spelling of an address space, and the space that it names."""

KERNEL = _words("kernel __kernel")
INLINE = _words("inline __inline __inline__")
ATTRIBUTES = _words("__attribute__ __attribute _Pragma")
TAGS = _words("struct union enum")
STATEMENTS = _words("if else for while do switch case default return goto break continue sizeof")
QUALIFIERS = _words("const volatile restrict __restrict __restrict__") | frozenset(SPACES)
ASSIGNMENTS = _words("= += -= *= /= %= &= |= ^= <<= >>=")
BINARY_OPERATORS = _words("+ - * / % & | ^ << >> < > <= >= == != && || = += -= *= /=")
WIDTHS = ("", "2", "3", "4", "8", "16")

BITS = {
    "bool": 1,
    "char": 8,
    "uchar": 8,
    "short": 16,
    "ushort": 16,
    "int": 32,
    "uint": 32,
    "long": 64,
    "ulong": 64,
    "half": 16,
    "float": 32,
    "double": 64,
}
FLOATS = _words("half float double")
TYPES = frozenset(base + width for base in BITS for width in WIDTHS) | _words("void signed unsigned size_t")

_FLOAT = re.compile(r"(?:\d++\.\d*+|\.\d++)(?:[eE][+-]?\d++)?|\d++[eE][+-]?\d++|0[xX][\da-fA-F.]++[pP][+-]?\d++")
_INTEGER = re.compile(r"(?:0[xX]([\da-fA-F]{1,16})|(0[0-7]{0,22})|([1-9]\d{0,19}))[uUlL]{0,3}")


def is_double(literal: str) -> bool:
    """Whether this is a floating-point literal without a suffix."""
    return _FLOAT.fullmatch(literal) is not None


def integer(literal: str) -> int | None:
    """The value of an integer literal."""
    if not (match := _INTEGER.fullmatch(literal)):
        return None
    hexadecimal, octal, decimal = match.groups()
    return int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
