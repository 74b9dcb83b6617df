"""Take what is private out of a paste before anything else sees it.

Lines, versions, error codes and symbol names survive, and redacting twice changes nothing more. The patterns are
compiled on first use, after a substring search has shown that they may be needed.
"""

import re
from collections.abc import Iterable, Iterator

from app.classifiers.text.credentials import COLOUR, find_secrets

HIDDEN = "[redacted]"

_Edit = tuple[int, int, str]

_LETTER = r"[^\s\\/:*?\"'`<>|,;=()\[\]{}&\x00-\x1f‘’“”]"
_NOBODY = r"(?!(?:user|Shared|Public|Default|All Users|linuxbrew)(?![\w.@+-]*[\w@+-]| \w+[\\/]))"
_FOLDER = rf"{_NOBODY}(?:{_LETTER}{{1,64}}(?<![.!]))"
# Only Windows allows spaces, and only a separator after them shows that they belong to the name.
_WINDOWS_FOLDER = rf"{_NOBODY}(?:{_LETTER}{{1,64}}+(?:[ '](?!-){_LETTER}{{1,32}}+){{1,3}}(?=[\\/])|{_FOLDER})"
# A literal that announces a home folder, and the pattern of the path before the name and of the name.
_HOMES = (
    ("/home", rf"(/home\d?\\?/){_FOLDER}"),
    ("\\home\\", rf"(\\home\\+){_FOLDER}"),
    ("/media/", rf"(/media/(?:(?<=/run/media/)|(?<![\w.]/media/))){_FOLDER}(?=/)"),
    ("Users", rf"(Users(?:(?<=\\Users)|(?<=:/Users)|(?<=/[a-z]/Users))[\\/]{{1,8}}+){_WINDOWS_FOLDER}"),
    ("/Users", rf"(/Users\\?/){_FOLDER}"),
    ("users", rf"(users(?:(?<=\\users)|(?<=:/users))[\\/]{{1,8}}+){_WINDOWS_FOLDER}"),
    ("USERS", rf"(USERS(?<=\\USERS)[\\/]{{1,8}}+){_WINDOWS_FOLDER}"),
    ("and Settings", rf"(and Settings[\\/]{{1,8}}+){_WINDOWS_FOLDER}"),
)

_MAIL_DOMAIN = r"(?P<domain>(?:[A-Za-z0-9-]{1,63}+\.){1,6}(?P<top>[A-Za-z]{2,24}+))(?![\w@-]|\.\w)"
_PROMPT_END = (
    rf"(?P<host>[A-Za-z0-9][\w.-]{{0,63}}+)(?={COLOUR}(?:"
    rf": ?{COLOUR}[~/]|:[^\s$#]{{0,80}}[$#]|\)-\[|[$#%>] |\]?[$#]"  # user@host:~$
    rf"| {COLOUR}(?:~|MINGW|MSYS|UCRT|CLANG|[^\s\]]{{1,80}}+{COLOUR}(?:\]{COLOUR}[$#%]| [$#%](?!\S))|/\S{{0,80}}>)))"
)
_AFTER_AT = rf"@{COLOUR}(?:{_MAIL_DOMAIN}|{_PROMPT_END}|(?P<remote>[A-Za-z0-9][\w.-]{{0,63}}+))"
_BEFORE_AT = rf"(?:.*(?:[\[;]\d{{0,3}}[mK](?=\w)|\\[nrt]|[^\w.%+-])|^)(?P<name>\w[\w.%+-]{{0,63}}){COLOUR}"
_NOT_MAIL = {"cpp", "hpp", "cxx", "dll", "exe", "dylib", "obj", "lib", "png", "service", "socket", "slice", "tmp"}
_FILE_OR_COUNTRY = {"cl", "cc", "py", "rs", "so", "go", "jl", "cu", "java"}


def redact(text: str) -> str:
    """The text without credentials, wallet and e-mail addresses, prompts' names and home folders' names."""
    text = _edited(text, ((secret.start, secret.end, HIDDEN) for secret in find_secrets(text)))
    for literal, pattern in _HOMES:
        if literal[0] in text and literal in text:  # One character is found faster still.
            text = re.sub(pattern, _home_of_user, text)
    if "@" in text or "㉿" in text:
        text = _edited(text, _addresses(text.replace("㉿", "@")))
    return text


def holds_secret(text: str) -> bool:
    """Whether a kernel or header, which is kept as given, holds a real credential. Names and addresses don't count."""
    return any(secret.certain for secret in find_secrets(text))


def _home_of_user(match: re.Match[str]) -> str:
    return match[1] + "user"


def _edited(text: str, edits: Iterable[_Edit]) -> str:
    """The text with the edits made. One that overlaps an earlier edit extends it."""
    parts: list[str] = []
    done = 0
    for start, end, replacement in sorted(edits):
        if start >= done:
            parts += text[done:start], replacement
        done = max(done, end)
    return "".join([*parts, text[done:]])


def _addresses(text: str) -> Iterator[_Edit]:
    """E-mail addresses and `user@host`. Name and host are edited apart, since colour codes may stand between them."""
    for after in re.finditer(_AFTER_AT, text):
        window = max(after.start() - 100, 0)
        if after["remote"] and "ssh " not in text[window : after.start()]:
            continue
        before = re.fullmatch(_BEFORE_AT, text[window : after.start()], re.DOTALL)
        if not before or before["name"] == "git":
            continue
        if after["domain"] and not _is_mail_domain(after):
            continue
        yield window + before.start("name"), window + before.end("name"), "user"
        if after["domain"]:
            yield *after.span("domain"), "example.org"
        else:
            yield *after.span("host" if after["host"] else "remote"), "host"


def _is_mail_domain(after: re.Match[str]) -> bool:
    """Tell a domain from an LLVM intrinsic, a systemd unit and a place such as `main@kernel.cl:12`."""
    domain, top = after["domain"].lower(), after["top"].lower()
    if top in _NOT_MAIL or (domain.startswith(("llvm.", "opencl.", "spirv.")) and top != "org"):
        return False
    return not (top in _FILE_OR_COUNTRY and after.string.startswith((":", "(", "+"), after.end()))
