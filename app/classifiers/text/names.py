"""Where a text names its user or their machine: home folders, prompts, variables and tools' output.

A name that one of those places gives away is then found wherever else it stands, unless it is an ordinary word.
Patterns are compiled on first use, after a substring search has shown that they may be needed.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from app.classifiers.text.passwords import COLOUR
from app.classifiers.text.source import is_macro_option, is_source, line_around


class Name(NamedTuple):
    """A span, and the word to put in its place."""

    start: int
    end: int
    replacement: str
    is_account: bool = True
    """False for the parts of an e-mail address, which are not looked for elsewhere."""


_LETTER = r"[^\s\\/:*?\"'`<>|,;=()\[\]{}&\x00-\x1f‘’“”]"
_NOBODY = r"(?!(?:user|Shared|Public|Default|All Users|linuxbrew)(?![\w.@+-]*[\w@+-]| \w+[\\/]))"
_FOLDER = rf"{_NOBODY}(?:{_LETTER}{{1,64}}(?<![.!]))"
# Only Windows allows spaces. Further words belong to the name if a separator or a prompt's `>` follows them, or if
# they begin with capitals and end the value.
_WINDOWS_FOLDER = (
    rf"{_NOBODY}(?:{_LETTER}{{1,64}}+(?:[ '](?!-){_LETTER}{{1,32}}+){{1,3}}(?=[\\/>])"
    rf"|{_LETTER}{{1,64}}+(?: (?:(?:de|la|van|von|der|da|del) ){{0,2}}[A-ZÀ-ÞА-Я]{_LETTER}{{0,32}}(?<![.!])){{1,3}}"
    rf"(?=[\"'`;,)\]’”\r\n]|[.!]?\s|[.!]?\Z)|{_FOLDER})"
)
# Sites with many users put a level of groups or of initials between /home and the names.
_GROUP = r"(?>(?:(?:users|staff|students?|faculty|people|guests|local|nfs)\d{0,2}\\?/|([a-z])/(?=\1|user\b))?)"
_PARENTS = rf"(?>(?:\\+{_LETTER}{{1,64}}(?=\\)){{0,8}})"
_ACCOUNT = r"[^\W\d][\w.-]{0,63}(?<![.-])"
_HOST = r"[A-Za-z0-9][\w.-]{0,63}(?<![.-])"
_ASSIGNED = r"\\?[\"']?(?:=|[\"']: ?| = )\\?[\"']?"
_END = r"(?=[\s\"'\\,;\x1b]|\Z)"
_TIME = r":\d\d:\d\d"
# A literal that announces a name, and a pattern with the groups `user`, `host` or both.
_PLACES = (
    ("/home", rf"/home[s\d]?\\?/{_GROUP}(?P<user>{_FOLDER})"),
    ("/user", rf"/user(?:(?<![^\s\"'=:(]/user)s/|/(?=[a-z]/)){_GROUP}(?<!/user/)(?P<user>{_FOLDER})(?=/)"),
    ("/per-user/", rf"/per-user/(?P<user>{_FOLDER})"),
    ("/mail/", rf"/var/(?:spool/)?mail/(?P<user>{_FOLDER})"),
    ("/tmp/", rf"/tmp/(?:runtime-|hsperfdata_|torchinductor_)(?P<user>{_ACCOUNT})"),
    ("\\home\\", rf"\\home\\+(?P<user>{_FOLDER})"),
    ("/media/", rf"/media/(?:(?<=/run/media/)|(?<![\w.]/media/))(?P<user>{_FOLDER})(?=/)"),
    ("Users", rf"Users(?:(?<=\\Users)|(?<=:/Users)|(?<=/[a-z]/Users))[\\/]{{1,8}}+(?P<user>{_WINDOWS_FOLDER})"),
    ("/Users", rf"/Users\\?/(?P<user>{_FOLDER})"),
    ("users", rf"users(?:(?<=\\users)|(?<=:/users))[\\/]{{1,8}}+(?P<user>{_WINDOWS_FOLDER})"),
    ("USERS", rf"USERS(?<=\\USERS)[\\/]{{1,8}}+(?P<user>{_WINDOWS_FOLDER})"),
    ("and Settings", rf"and Settings[\\/]{{1,8}}+(?P<user>{_WINDOWS_FOLDER})"),
    ("USERPROFILE=", rf"USERPROFILE=[A-Z]:(?!\\+Users){_PARENTS}\\+(?P<user>{_WINDOWS_FOLDER})"),
    ("HOME=/", rf"HOME=(?<!\wHOME=)(?!/home|/Users)(?>(?:/{_LETTER}{{1,64}}(?=/\w)){{1,8}})/(?P<user>{_FOLDER})"),
    ("USER", rf"USER(?:(?<![A-Za-z_]USER)|(?<=SUDO_USER)|(?<=JOB_USER)){_ASSIGNED}(?P<user>{_ACCOUNT}){_END}"),
    ("USERNAME", rf"USERNAME{_ASSIGNED}(?P<user>{_ACCOUNT}(?: [A-ZÀ-Þ]\w{{0,32}}(?![\w=])){{0,3}}){_END}"),
    ("LOGNAME", rf"LOGNAME{_ASSIGNED}(?P<user>{_ACCOUNT}){_END}"),
    ("user.name", rf"user\.name ?[=:] ?(?P<user>{_ACCOUNT})"),
    ("uid=", rf"uid=\d{{1,10}}\((?P<user>{_ACCOUNT})[)@]"),
    ("gid=", rf"gid=(?P<id>\d{{4,10}})\((?P<user>{_ACCOUNT})\)(?: groups=(?P=id)\((?P<user_again>{_ACCOUNT})\))?"),
    ("member of ", rf"(?<![\w.-])(?P<user>{_ACCOUNT}) is (?:not )?member of \\?\"?[\w-]{{1,32}}\\?\"? group"),
    ("-uid", r"-uid(?<=\d-uid)(?P<user>[^\W\d][\w.-]{0,63}?)(?=-py\d|\.?(?:[^\w.-]|\Z))"),
    ("<user v=", rf"<user v=[\"'](?P<user>{_ACCOUNT})[\"']"),
    ("pytest-of-", rf"pytest-of-(?P<user>{_ACCOUNT})"),
    ("[sudo] ", rf"\[sudo\] [^:\n]{{1,30}} (?P<user>{_ACCOUNT}) ?:"),
    ("usermod ", rf"usermod (?:-a )?-a?G [\w,]{{1,80}} (?:-a )?(?P<user>{_ACCOUNT})(?<!username)(?<!USER){_END}"),
    (":x:", rf":x:(?:(?<=video:x:)|(?<=render:x:))\d{{1,10}}:(?P<user>{_ACCOUNT})"),
    ("under account ", rf"under account (?P<user>{_ACCOUNT})"),
    # A line of `ls -l`. The group is a name only where it repeats the owner.
    ("rw", rf"rw[-xs][-rwxsStT]{{6}}[.+@]? {{1,4}}\d{{1,5}} (?P<user>{_ACCOUNT}) +(?:(?P<user_again>(?P=user)) )?"),
    ("HOSTNAME", rf"HOSTNAME{_ASSIGNED}(?P<host>{_HOST}){_END}"),
    ("COMPUTERNAME", rf"COMPUTERNAME{_ASSIGNED}(?P<host>{_HOST}){_END}"),
    ("USERDOMAIN", rf"USERDOMAIN\w{{0,20}}{_ASSIGNED}(?P<host>{_HOST}){_END}"),
    ("ostname:", rf"ostname:[ \t]{{1,40}}(?P<host>{_HOST})(?=[ \t]*(?:[\r\n]|\Z))"),
    (" Name:", rf" Name:(?:(?<=Host Name:)|(?<=Computer Name:))[ \t]{{1,40}}(?P<host>{_HOST})"),
    ("Host name: ", rf"Host name: (?P<host>{_HOST})"),
    ("Host: ", rf"Host: (?P<host>{_HOST})\s{{1,20}}Kernel: "),
    ("] *** ", rf"\[(?P<host>{_HOST}):\d{{1,8}}\] \*\*\* "),
    ("Linux ", rf"Linux (?!version )(?P<host>{_HOST}) \d+\.\d+\.\d\S{{0,60}} #\d"),
    ("Darwin ", rf"Darwin (?P<host>{_HOST}) \d+\.\d+\.\d+ Darwin"),
    (" kernel: ", rf"{_TIME}(?:[.\d]{{0,7}}[+-][\d:]{{4,5}})? (?P<host>{_HOST}) kernel: "),
    ("]: ", rf" (?<=[A-Z][a-z]{{2}} [ \d]\d )\d\d{_TIME} (?P<host>{_HOST}) [\w.-]{{1,64}}\[\d+\]: "),
    (
        "$",
        rf"(?m)^[> ]{{0,8}}(?:\([\w.-]{{1,40}}\) )?(?P<host>{_HOST}):[^\s:$][^:$\n]{{0,80}} "
        rf"(?P<user>{_ACCOUNT})\$(?!\S)",
    ),
)
_INSIDE_A_LINE = ("member of ", "$")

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
_SHORTEST_NAME = 3
_NUMBERED = ("gpu", "cpu", "device", "card", "cuda", "python", "llvm", "vega", "navi", "polaris", "float", "int", "lib")
# Names of hardware and of types, which a machine may be called after.
_TECHNICAL = r"[\d.-]+|(?:gfx|sm_?|[rg]tx?|rx|mi|[ahkptv]|i[3579]-?|x86.?|arm|aarch|cl|utf-?)\d+\w{0,3}"


def find_names(text: str) -> list[Name]:
    """Every user's name, host's name and e-mail address in the text, in no order. Spans may overlap."""
    names = [*_announced(text), *find_at_signs(text)]
    learnt: dict[str, str] = {}
    for spelling, replacement in {(text[n.start : n.end], n.replacement) for n in names if n.is_account}:
        for word in _words_of(spelling.lower(), replacement):
            learnt[word] = max(replacement, learnt.get(word, ""))
    return [*names, *_elsewhere(text, learnt, {name.start for name in names})] if learnt else names


def _announced(text: str) -> Iterator[Name]:
    for literal, pattern in _PLACES:
        if literal[0] not in text or literal not in text:  # One character is found faster still.
            continue
        for match in _matches(literal, pattern, text):
            if literal.isupper() and "=" not in literal and _is_compiled(text, match.start() + 1):
                continue
            for group, name in match.groupdict().items():
                if group != "id" and name and name != "root":
                    yield Name(*match.span(group), group[:4])


def _matches(literal: str, pattern: str, text: str) -> Iterator[re.Match[str]]:
    """A pattern that does not begin with its literal is slow to search for, so it is tried only on lines with that."""
    if literal not in _INSIDE_A_LINE:
        yield from re.finditer(pattern, text)
        return
    end = 0
    while (found := text.find(literal, end)) >= 0:
        start, end = text.rfind("\n", end, found) + 1 or end, text.find("\n", found) + 1 or len(text)
        yield from re.compile(pattern).finditer(text, start, end)


def _is_compiled(text: str, position: int) -> bool:
    return is_macro_option(text, position) or is_source(text, position)


def find_at_signs(text: str) -> Iterator[Name]:
    """E-mail addresses and `user@host`. Name and host are apart, since colour codes may stand between them."""
    if "@" not in text and "㉿" not in text:
        return
    text = text.replace("㉿", "@")
    for after in re.finditer(_AFTER_AT, text):
        window = max(after.start() - 100, 0)
        if after["remote"] and "ssh " not in text[window : after.start()]:
            continue
        before = re.fullmatch(_BEFORE_AT, text[window : after.start()], re.DOTALL)
        if not before or before["name"] == "git":
            continue
        if after["domain"] and not _is_mail_domain(after):
            continue
        is_prompt = not after["domain"] or text.startswith((":~", ":/"), after.end())
        yield Name(window + before.start("name"), window + before.end("name"), "user", is_prompt)
        if after["domain"]:
            yield Name(*after.span("domain"), "example.org", is_account=False)
        else:
            yield Name(*after.span("host" if after["host"] else "remote"), "host")


def _is_mail_domain(after: re.Match[str]) -> bool:
    """Tell a domain from an LLVM intrinsic, a systemd unit and a place such as `main@kernel.cl:12`."""
    domain, top = after["domain"].lower(), after["top"].lower()
    if top in _NOT_MAIL or (domain.startswith(("llvm.", "opencl.", "spirv.")) and top != "org"):
        return False
    return not (top in _FILE_OR_COUNTRY and after.string.startswith((":", "(", "+"), after.end()))


def _words_of(name: str, kind: str) -> Iterator[str]:
    """A name, and its parts that stand alone elsewhere: each of a person's names, or a host without its domain."""
    if name == kind:
        return
    for word in {name, *(name.split(" ") if kind == "user" else name.split(".")[:1])}:
        ordinary = _ordinary_words().issuperset(re.split(r"[-_. ]", word)) or word.rstrip("0123456789") in _NUMBERED
        if len(word) >= _SHORTEST_NAME and not ordinary and not re.fullmatch(_TECHNICAL, word):
            yield word


@cache
def _ordinary_words() -> frozenset[str]:
    lines = Path(__file__).with_name("ordinary_words.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def _elsewhere(text: str, learnt: dict[str, str], known: set[int]) -> Iterator[Name]:
    lower = text.lower() if text.isascii() else text.replace("İ", "I").lower()  # Only İ changes its length.
    words = list(learnt)
    found = AhoCorasick(words, matchkind=MatchKind.LeftmostLongest).find_matches_as_indexes(
        lower if lower.isascii() else re.sub("[\ud800-\udfff]", "?", lower)
    )
    for index, start, end in found:
        if start not in known and _stands_for_the_name(text, start, end):
            yield Name(start, end, learnt[words[index]])


def _stands_for_the_name(text: str, start: int, end: int) -> bool:
    """Whether it is a whole word, and not an identifier in source, in an option or in a compiler's message."""
    if text[end : end + 1].isalnum():
        return False
    if text[start - 1 : start].isalnum() and not re.search(
        r"(?:\\[nrt]|[\[;]\d{0,3}m)\Z", text[max(start - 6, 0) : start]
    ):
        return False
    if text[start - 1 : start] in ("/", "\\") and text[end : end + 1] in ("/", "\\"):
        return True
    before, after = line_around(text, start)
    token = re.split(r"[\s\"'`]", before)[-1]
    if re.match(r"(?:-[IL])?(?:[A-Za-z]:|~|\.{0,2})[\\/]", token):
        return True
    if "_" in (text[start - 1 : start], text[end : end + 1]) or after[end - start :].startswith("("):
        return False
    quoted = re.search(r"\b(?:error|warning|note)\b.*['‘`\"]\Z", before) and re.search(r":\d+:|line \d", before)
    return not (quoted or re.search(r"(?:\A|\s)-D ?\S*\Z", before) or is_source(text, start))
