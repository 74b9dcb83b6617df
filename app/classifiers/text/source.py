"""Tell the source code and the build options in a log from its other text, so that redaction leaves them alone."""

import re

_REACH = 200
_TYPE = (
    r"(?:(?:u?(?:char|short|int|long)|float|double|half)(?:[2348]|16)?|bool|void|auto|unsigned|signed|const"
    r"|[usif](?:8|16|32|64)x?|\w{1,40}_t)"
)
_DECLARED = rf"(?:\b{_TYPE}[ *&]{{1,8}}|->)\w*\Z"
_KEYWORD = rf"[\s>|\d:+-]*(?:(?:for|if|while|switch) ?\(|#\s*(?:define|if|elif)\b|(?:__)?kernel void |{_TYPE} [\w*])"
# An indented statement, perhaps after a compiler's line number or a quotation mark, or an assignment of an expression.
_STATEMENT = r"(?:[ \t>]*\d+ ?[|:]|>?[ \t]{2}|>?\t|\\t|\w+=(?:\(|[a-z_]+[-+*/^|<>])).*[;{}]\s*(?:/[/*].*|\\)?\Z"
_SETTINGS = r"\w;\w[\w ]*=[^;]*;\w[\w ]*=|\b(?:export|set) \w+="
_CARET = r"(?:\r?\n|\\n)[ \t>|~]*\^[~^ ]*(?:[\r\n]|\\n|\Z)"
_MACRO = r"(?:\A|[\s\"'\[(=,])[-/]D ?\w+\Z"
_NUMBER = r"[-+(]*(?:0[xX][0-9a-fA-F]{1,16}|\d+\.?\d*(?:e[-+]?\d+)?)[uUlLfF]{0,3}\)*"


def line_around(text: str, position: int) -> tuple[str, str]:
    """What stands before and after a position on its line, within a bounded distance. A line end may be escaped."""
    before = re.split(r"[\r\n]|\\n(?![a-z])", text[max(position - _REACH, 0) : position])[-1]
    return before, re.split(r"[\r\n]|\\n(?![a-z])", text[position : position + _REACH], maxsplit=1)[0]


def is_source(text: str, position: int) -> bool:
    """Whether a position is in a line of C, outside its comments."""
    before, after = line_around(text, position)
    if "/*" in before or re.search(r"(?<!:)//", before):
        return False
    line, end = before + after, position + len(after)
    if re.search(_DECLARED, before[-60:]) or re.match(_CARET, text[end : end + _REACH]):
        return True
    is_statement = (re.match(_KEYWORD, line) and re.search(r"[;{(#]", line)) or re.match(_STATEMENT, line)
    return bool(is_statement) and not re.search(_SETTINGS, line)


def is_macro_option(text: str, position: int) -> bool:
    """Whether the text up to a position is `-D` and the beginning of a macro's name."""
    return re.search(_MACRO, text[max(position - 80, 0) : position]) is not None


def is_c_value(value: str) -> bool:
    """Whether a macro's value is a number, a type, another macro, a plain word or an expression."""
    value = value.rstrip(";")
    return bool(
        re.fullmatch(rf"{_NUMBER}|{_TYPE}|[A-Z_][A-Z\d_]{{0,8}}|[A-Za-z_]+|\w+_\w+|\(.*|[\w.]+[-+*/<].*", value)
    )
