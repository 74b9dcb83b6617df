"""Checks on a kernel's source: the names, types and numbers on the line that failed."""

import re

from app.classifiers.parse.origins import is_driver_header, is_main_source
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.names import FOREIGN, is_builtin, is_builtin_type, plain_name
from app.classifiers.rules.checks.registry import check, enricher
from app.classifiers.rules.hit import Hit

_TYPE = r"(?:u?(?:char|short|int|long)|float|double|half|bool|unsigned|signed|\w+_t)(?:2|3|4|8|16)?"
_KEYWORD = (
    "kernel|global|local|constant|private|generic|half|pipe|read_only|write_only|read_write|restrict|uniform|complex|imaginary"
    "|quad|vec_step|or|and|not|xor|class|new|delete|template|this|operator|namespace|inline|bool|true|false|signed|register"
)
_KEYWORD_DECLARED = re.compile(
    rf"(?:\b(?:{_TYPE}|void)[\s*]+(?:const\s+)?|\w\s*\*\s*|,\s*(?=\w+\s*=[^=]))(?P<name>{_KEYWORD})\s*[=;,)\[(]"
)
# A kernel's own typedef can be any word, so after one only the commonest reserved words count.
_KEYWORD_AFTER_TYPEDEF = re.compile(
    r"\b(?!(?:const|volatile|static|typedef|define|_*(?:global|local|constant|private|generic))\b)[A-Za-z_]\w*\s+"
    r"(?P<name>kernel|global|local|constant|private|generic|half|pipe)\s*[=;,)\[]"
)
_KEYWORD_USED = re.compile(
    r"(?<![\w(])(?P<name>kernel|global|local|constant|private|generic|half|pipe)\s*(?:\[|\.\w|->|[-+/]?=[^=])"
)
_DECLARED_NAME = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)*[=;,]")
_QUOTED_TYPE = re.compile(r"""(?<!aka )(?<!\w)['"]([\w *\[\]()]+)['"]""")
_SPACE = re.compile(r"\b_*(global|local|constant|private|generic)\b")
_QUALIFIERS = re.compile(
    r"\b(?:const|volatile|restrict|struct|_*(?:global|local|constant|private|generic))\b|__attribute__\(\(.*\)\)|[*()]|\[\d*\]"
)
_DECIMAL_COMMA = re.compile(
    r"(?<![\w.,])\d+,\d+(?:[eE][-+]?\d+)?[fF]\b|(?<![\w.,])\d+,\d{6,}(?:[eE][-+]?\d+)?\b|(?<![\w.,])\d+,\d+[eE][-+]\d+"
)
_ASSIGNED_COMMA = re.compile(r"(?:=\s*|#define \w+ )-?(\d+,\d+)(?:\s*;|\s+-|\s*$)")
_HOST_HEADER = re.compile(
    r"(?:std(?:io|lib|int|def|bool|arg)|math|string|limits|float|assert|time|inttypes|cl|opencl|cl_platform|types|cuda\w*)\.h"
    r"|iostream|vector|cmath|cstd\w+"
)
_SPACED_PATH = re.compile(r"""-I ?(?:"[^"]* [^"]*"|'[^']* [^']*'|[^\s"']*[\\/]\S* +[^\s-]\S*[\\/])""")
_OPTION_OWNERS = (
    ("-cl-nv-|-nv-", "NVIDIA's driver"),
    ("-cl-intel-|-cl-no-subgroup-ifp|-ze-", "Intel's driver"),
    ("-x$|-fno-bin-|-fbin-|-save-temps|-legacy|-frontend=", "AMD's driver"),
    ("-qcom-|-cl-qcom-", "Qualcomm's driver"),
    ("-fregister-allocation|-cl-arm-|-fkernel-", "Arm's Mali driver"),
)
_SOURCE_LIMIT = 400


def _source(hit: Hit) -> str:
    """The part of the failing source line around the caret."""
    message = hit.message
    if message is None or message.echo is None:
        return ""
    start = max((message.caret or 0) - _SOURCE_LIMIT // 2, 0)
    return message.echo[start : start + _SOURCE_LIMIT]


def _text(hit: Hit, paste: ParsedPaste) -> str:
    return hit.message.text if hit.message else paste.lines[hit.indexes[0]]


@check
def is_the_compilers_own(hit: Hit, paste: ParsedPaste) -> bool:
    """The message has a place, and is not the text of the kernel's own `#error`."""
    message = hit.message
    return message is not None and message.is_kernel_error and "#error" not in f"{message.text} {message.echo}"


@check
def in_a_persons_words(hit: Hit, paste: ParsedPaste) -> bool:
    """No compiler prints this wording, so it counts as prose whatever the rest of its line."""
    hit.prose = True
    return True


@check
def keyword_as_a_name(hit: Hit, paste: ParsedPaste) -> bool:
    """The line declares or uses a reserved word as a variable."""
    source = _source(hit)
    found = _KEYWORD_DECLARED.search(source) or _KEYWORD_AFTER_TYPEDEF.search(source) or _KEYWORD_USED.search(source)
    if found:
        hit.facts["name"] = found["name"]
    return found is not None


@check
def redefines_a_builtin(hit: Hit, paste: ParsedPaste) -> bool:
    """The other definition is the driver's: it stands in its headers, or the name is a builtin's."""
    message = hit.message
    if message is None:
        return False
    token = message.token if message.token and message.token.isidentifier() else None
    name = hit.facts.get("name") or token
    if name:
        hit.facts["name"] = name = plain_name(name)
    places = [message.file, *(note.file for note in message.notes)]
    if any(map(is_driver_header, places)) or re.search("overloadable|built-?in", message.text):
        return True
    own_earlier = any(note.text.startswith("previous") and "implicit" not in note.text for note in message.notes)
    return name is not None and not own_earlier and (is_builtin(name) or is_builtin_type(name))


@check
def calls_own_function(hit: Hit, paste: ParsedPaste) -> bool:
    """The call that matched no overload is not to a builtin."""
    called = re.search(r"'(\w+)'", _text(hit, paste))
    return called is not None and not is_builtin(plain_name(called[1]))


@check
def spaces_differ(hit: Hit, paste: ParsedPaste) -> bool:
    """The two pointer types in the message are in different address spaces."""
    return len({_space(name) for name in _QUOTED_TYPE.findall(_text(hit, paste))[:2]}) == 2


@check
def has_a_decimal_comma(hit: Hit, paste: ParsedPaste) -> bool:
    """The failing line, a macro that it expands, or the options hold a number like `0,5f`."""
    message = hit.message
    if message is None:
        return False
    texts = [_source(hit), *(note.echo or "" for note in message.notes[:4] if note.text.startswith("expanded"))]
    if any(note.file in ("<command line>", "<built-in>") for note in message.notes) or not message.echo:
        texts.append(paste.environment.options or "")
    for text in texts:
        found = _DECIMAL_COMMA.search(text) or _ASSIGNED_COMMA.search(text)
        # `(float2)(0,1f)` and `{1,000000}` could be two numbers, but then the line would not be at fault.
        if found and not re.search(r"\d\.\d", text[max(found.start() - 12, 0) : found.end() + 12]):
            hit.facts["number"] = found[found.lastindex or 0]
            return True
    return False


@check
def repeats_without_source(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept an error that shows no source line, with high confidence only if there are several like it."""
    if sum("invalid digit" in error.text for error in paste.kernel_errors[:20]) < 3:
        hit.confidence = "low"
    return hit.message is not None and hit.message.echo is None


@enricher
def name_the_variable(hit: Hit, paste: ParsedPaste) -> None:
    """Add `variable`, from the declaration that the compiler showed."""
    if declared := _DECLARED_NAME.search(_source(hit)):
        hit.facts["variable"] = declared[1]


def _space(type_name: str) -> str:
    found = _SPACE.search(type_name.split("*")[0])
    return f"__{found[1]}" if found else "__private"


def _bare(type_name: str) -> str:
    return " ".join(_QUALIFIERS.sub(" ", type_name).split())


@enricher
def read_address_spaces(hit: Hit, paste: ParsedPaste) -> None:
    """Add `from`, `to` and the `type` pointed to. Clang names the destination first when it assigns or initialises."""
    text = _text(hit, paste)
    if named := re.search(r"""from address space "(\w+)" to address space "(\w+)""", text):
        hit.facts |= {"from": _space(named[1]), "to": _space(named[2])}
    elif len(types := _QUOTED_TYPE.findall(text)) >= 2 and "*" in types[0] + types[1]:
        source, destination = types[1::-1] if text.startswith(("assigning to", "initializing")) else types[:2]
        if _space(source) != _space(destination):
            hit.facts |= {"from": _space(source), "to": _space(destination), "type": _bare(source)}


@enricher
def name_the_builtin(hit: Hit, paste: ParsedPaste) -> None:
    """Add `function` under the name that the kernel uses, without the driver's prefix or mangling."""
    token = hit.message.token if hit.message else None
    if name := hit.facts.get("function") or (token if token and token.isidentifier() else None):
        hit.facts["function"] = plain_name(name)


@enricher
def name_the_types(hit: Hit, paste: ParsedPaste) -> None:
    """Add `types`: those that the message quotes, sorted so that every compiler's wording gives the same fact."""
    text = re.sub(r"\((?:vector of|aka) [^)]*\)", "", _text(hit, paste))
    if types := sorted({name for name in map(_bare, _QUOTED_TYPE.findall(text)) if is_builtin_type(name)}):
        hit.facts["types"] = " and ".join(types)


@enricher
def name_the_parameter_type(hit: Hit, paste: ParsedPaste) -> None:
    """Strip the qualifiers that compilers print differently."""
    if "type" in hit.facts and not hit.facts["type"].startswith("a "):
        hit.facts["type"] = _bare(hit.facts["type"])


@enricher
def name_the_instruction(hit: Hit, paste: ParsedPaste) -> None:
    """Add `instruction`, from the assembly that the compiler showed."""
    found = re.search(r'^\s*([a-z][\w.]+)\s|"\s*([a-z][\w.]+)\s', _source(hit))
    if found and "instruction" not in hit.facts and "asm" not in (found[1] or ""):
        hit.facts["instruction"] = found[1] or found[2]


@enricher
def quote_the_message(hit: Hit, paste: ParsedPaste) -> None:
    """Add the compiler's `message`, with its `line` and, unless that is a temporary one, its `file`."""
    message = hit.message
    if message is None:
        return
    hit.facts["message"] = re.sub(r" \[-W[^\]]*\]$| \(aka '[^']*'\)", "", message.text).rstrip(".")
    if message.line:
        hit.facts["line"] = str(message.line)
    if message.file and not is_main_source(message.file):
        hit.facts["file"] = re.split(r"[\\/]", message.file)[-1]
    if hit.facts.get("expected") == "member name":
        hit.facts["expected"] = "identifier"


@enricher
def judge_name(hit: Hit, paste: ParsedPaste) -> None:
    """Say why a name may be undeclared, and what to write instead."""
    token = hit.message.token if hit.message else None
    if "name" not in hit.facts and token and token.isidentifier():
        hit.facts["name"] = token
    name, meant = hit.facts.get("name", ""), re.search(r"did you mean '(\w+)'", _text(hit, paste))
    if name in FOREIGN:
        hit.facts |= {"instead": FOREIGN[name], "reason": "OpenCL C spells that differently"}
    elif is_builtin(name):
        hit.facts["reason"] = "it is a builtin that this driver or language version lacks"
    elif name.isupper():
        hit.facts["reason"] = "most likely a -D option is missing"
    elif meant:
        hit.facts |= {"instead": meant[1], "reason": "the compiler knows a similar name"}


@enricher
def judge_include(hit: Hit, paste: ParsedPaste) -> None:
    """Say why the header is not found, where the paste shows it."""
    if _HOST_HEADER.fullmatch(hit.facts.get("header", "")):
        hit.facts["reason"] = "it is a header of the host's compiler, which kernels cannot use"
    elif any("-I" in line and _SPACED_PATH.search(line) for line in paste.lines):
        hit.facts["reason"] = "the -I path has a space in it"


@enricher
def judge_option(hit: Hit, paste: ParsedPaste) -> None:
    """Tell a vendor's option from the second half of a path that has a space."""
    option = hit.facts.get("option", "")
    spaced = next((index for index, line in enumerate(paste.lines) if "-I" in line and _SPACED_PATH.search(line)), None)
    if not option.startswith("-") and (spaced is not None or "/" in option or "\\" in option):
        hit.facts.pop("option", None)
        hit.facts["cause"] = "a space in a path"
        hit.summary = (
            "An `-I` path in the build options has a space, and the driver reads the rest of it as another option.",
        )
        hit.indexes += [] if spaced is None else [spaced]
    owner = next((owner for pattern, owner in _OPTION_OWNERS if re.match(pattern, option)), None)
    if owner and owner != paste.facts.get("driver_name"):
        hit.facts["owner"] = owner


@enricher
def read_sizes(hit: Hit, paste: ParsedPaste) -> None:
    """Give ptxas's hexadecimal sizes in decimal."""
    for name in ("used", "limit"):
        if re.fullmatch(r"0x[0-9a-f]{1,16}", hit.facts.get(name, "")):
            hit.facts[name] = str(int(hit.facts[name], 16))
