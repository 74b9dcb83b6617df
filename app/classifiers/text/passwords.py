"""Values that a key, a tag or a command-line flag announces as a password. Patterns run on lower-cased text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from app.classifiers.text.source import is_c_value, is_macro_option, is_source

COLOUR = r"(?:(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;]{0,20}[mK]){0,4}"
"""Terminal colour codes, raw or escaped, that may stand between the parts of anything private."""


class Secret(NamedTuple):
    """A span to hide. `certain` is false for what merely may be private, such as a short word after "password"."""

    start: int
    end: int
    certain: bool


# The ends of password-like keys, by the literal that announces them.
_KEYS = {
    "pass": r"pass(?:word|wd|phrase|_?key|code|(?<![a-z]pass))",
    "pwd": r"pwd",
    "psw": r"psw",
    "secret": r"secret",
    "token": r"token",
    "key": r"key(?:(?<=apikey)|(?<=(?:api|app)[_ -]key)|(?<=(?:access|secret)[_-]key)|(?<=(?:access|secret)key)"
    r"|(?<=(?:private|license|licence|account)[_-]key)|(?<=accountkey)|(?<=auth[_-]key))",
    "credential": r"credentials?",
    "authenticator": r"authenticator",
    "wallet": r"wallet(?:[_ -]?address)?",
}
_QUOTE = r"\\{0,3}[\"']"
_VALUE = (
    rf"(?:{_QUOTE})?{COLOUR}(?P<gap>[ \t]{{0,40}}(?::=|=>|[=:])[ \t]{{0,40}}|[ \t]{{1,40}}){COLOUR}"
    r"(?:\\{0,3}(?P<quote>[\"'])(?P<quoted>(?>(?:(?!\\{0,3}(?P=quote))[^\r\n]){1,500}))(?=\\{0,3}(?P=quote))"
    # After `&` or `,` the value goes on, unless another field begins there.
    r"|[\"']?(?P<bare>[^\s\"'`\\\x1b&,]{1,500}+(?:[&,][\w!@#$%^*.+-]{1,40}+(?![^\s\"']))?))"
)
# An element's text, or its `v` or `value` attribute. HTML may have escaped the brackets.
_IN_TAG = r"(?:(?:>|&gt;)[ \t]*([^<>\r\n]{1,500}?)[ \t]*(?:<|&lt;)\\?/|\"? v(?:alue)?=\\?[\"']([^\"'\\\r\n]{1,500}))"
_TAG_START = r"(?:<|&lt;|(?:key|name)=\")[\w:.-]{0,40}\Z"
_PLACEHOLDER = r"\[redacted\]|[*]+\W*\Z|<[\w -]*(?:>|\Z)|\$[{(]|\$[A-Z_][A-Z\d_]*\W*\Z|\{[\w{]*\}|[\[{(=:]+\Z|\(\w+\)"

_WORD = r"[\"']?([^\s\"'\\,\x1b\[-][^\s\"'\\,\x1b]{0,200})"
# A container's `-u 1000:1000` or `-u root:video`, a drive and a URL have the same form.
_NO_LOGIN = r"[\d$]+:|[\w-]{1,40}:(?:video|render|root)(?!\S)|\w:[\\/]|\w+://"
_QUOTED_LOGIN = r"(?<=[\"'])[\w.@+-]{1,200}:[^\"'\\\r\n]{1,200}(?=[\"'])"
_LOGIN = rf"(?![\"']?(?:{_NO_LOGIN}))[\"']?({_QUOTED_LOGIN}|[\w.@+-]{{1,200}}:[^\s\"'\\\x1b]{{1,200}})"
# Patterns whose first group is hidden wherever they match, by the literal that announces them.
_FLAGS = {
    "psw": rf"-(?<![^\s\"']-)-?[a-z]?psw\d?[ =]{_WORD}",
    "wal": rf"-(?<![^\s\"']-)-?[a-z]?wal\d?[ =]{_WORD}",
    "-pass ": rf"-(?<![^\s\"']-)[a-z]?pass {_WORD}",
    "user": rf"--(?:proxy-)?user(?:pass)?[ =]{_LOGIN}",
    " -u": rf" -u ?{_LOGIN}",
    "curl -": rf"curl -[a-z]{{1,6}}u {_LOGIN}",
    "sshpass -p": rf"sshpass -p ?{_WORD}",
    "proxy": r"proxy[\"']?[ =][\"']?([\w.-]{1,64}:(?!//)[^\s\"'/@]{1,200})@",
    "candidates": r"candidates(?:\.#[\d*]{1,3})?\.{1,12}: (?!\[(?:redacted|copying|generating)\])([^\r\n]{1,600}?)"
    r"(?=[ \t]*(?:[\r\n]|\\n|\Z))",
    "hash.target": r"hash\.target\.{1,12}: (?!\[redacted\])([^\r\n]{1,600}?)(?=[ \t]*(?:[\r\n]|\\n|\Z))",
}
_USER_AND_PASSWORD = rf" -O {_LOGIN}"
"""Miners' `-O`. Its case matters, since `-o` gives the pool."""
_POOL_LOGIN = (
    r"(?:[ \t]--?(?:u|p|user|pass|userpass)[ =]|\b(?:user|login|worker)(?:name)?[:=] ?"
    r"|\\?\"(?:user|login|rig-id)\\?\" ?: ?\\?\"|authorized? (?:as )?worker )([\w@+][^\s\"'\\,\x1b]{0,200})"
)
_POOLS = {"stratum": "stratum", "pool": r'pool(?:[\w.-]{0,60}:\d{3,5}|(?:s|_list)\\?")'}
_USER_FLAG = rf" (?:-u|--user(?:name)?)[ =]{_WORD}"
_PASSWORD_FLAG = rf" (?:-p|--pass)[ =](?!\d+:\d){_WORD}"
_OTHER_FLAGS = r"(?:python[\d.]*|journalctl|sudo) -u| -p[ =]\d{1,2}(?!\S)"
"""With these, `-u` and `-p` mean something else, such as an OpenCL platform's number."""
_HOST_AND_PORT = r"[a-z\d\]]:\d{2,5}(?![\d:])|--port[ =]\d"

WORDS = [*_KEYS, *_FLAGS, *_POOLS, " -o ", " -p"]


def find_passwords(text: str, lower: str, words: set[str]) -> Iterator[Secret]:
    """The passwords in a text. `words` are those of `WORDS` that it holds."""
    for word in words & _KEYS.keys():
        yield from _keyed_values(word, text, lower)
        if "<" in text or "&lt;" in text:
            yield from _tagged_values(word, text, lower)
    for word in words & _FLAGS.keys():
        yield from (Secret(*match.span(1), certain=False) for match in re.finditer(_FLAGS[word], lower))
    if " -o " in words:
        yield from (Secret(*match.span(1), certain=False) for match in re.finditer(_USER_AND_PASSWORD, text))
    if " -p" in words or "pass" in words:
        yield from _flag_logins(text)
    yield from _pool_logins(lower, words)


def _keyed_values(word: str, text: str, lower: str) -> Iterator[Secret]:
    hidden_to = 0
    for match in re.finditer(f"{_KEYS[word]}(?={_VALUE})", lower):
        if match.start() < hidden_to:
            continue
        quoted, gap = bool(match["quoted"]), match["gap"]
        start, end = match.span("quoted" if quoted else "bare")
        name = re.split(r"[^\w-]", text[max(match.start() - 40, 0) : match.end()])[-1]
        value, after = text[start:end], text[end : end + 40]
        if not quoted and gap == "=" and re.search(r";\w+=", value):
            value = value.partition(";")[0]
        if not _is_private(word, name, gap, value, quoted, after):
            continue
        is_option = is_macro_option(text, match.end())
        if is_option and is_c_value(value) and not _looks_random(value) and (not quoted or not value.isalpha()):
            continue
        if (not quoted or len(value) == 1) and is_source(text, match.start()):
            continue
        hidden_to = start + len(value)
        yield Secret(start, hidden_to, certain=word != "wallet" and (is_option or _looks_random(value)))


def _is_private(word: str, name: str, gap: str, value: str, quoted: bool, after: str) -> bool:
    """Whether what follows a password-like key is its value. Compilers and language models say "token" too."""
    if not value or value.lower() in ("true", "false", "null", "none", "yes", "no") or re.match(_PLACEHOLDER, value):
        return False
    if value[0] in "=:" or (gap != "=" and not quoted and value[0] in "[<*{("):
        return False
    if gap.isspace():
        return name.startswith("--") and value[0] != "-" if not quoted else name.startswith("--") or name.isupper()
    if not quoted and _is_code(gap, value):
        return False
    if word == "pwd" and re.match(r"[/~]|\w:", value):
        return False
    if re.search(r"-(?:debug|run|load|before|after)-pass\Z", name):  # Options of LLVM's optimiser.
        return False
    if name.lower() == "pass" and not quoted:
        return gap == "=" and not value.isdigit()
    setting = gap == "=" or (name.isupper() and "_" in name)
    if word in ("token", "credential") and not _looks_random(value):
        return len(value) >= 6 and not value.isdigit() and (setting or (quoted and name.lower() != "token"))
    ends_there = not after or after[0] in "\r\n,\\\x1b\"'"
    return quoted or setting or ends_there or not value.isalpha()


def _is_code(gap: str, value: str) -> bool:
    """Whether this is an assignment in echoed source, such as `password = words[i];` or `pass=0;`."""
    if re.search(r"\w[\[(]|->", value) or re.match(r"-?\d{1,3}[uUlL]*[;)]", value):
        return True
    return gap.strip() == "=" and gap != "=" and value.endswith((";", ")"))


def _looks_random(value: str) -> bool:
    """Whether a value was made by a machine or chosen with care, unlike a test vector, a number or a C name."""
    return (
        len(value) >= 10
        and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
        and not re.search(r"\s|(?i:passw|example|12345|abcde)", value)
        and not re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}[uUlL]*;?|(?i:[a-z]+\d{0,3}(?:_[a-z]*\d{0,3})+);?|\(.*\)", value)
    )


def _tagged_values(word: str, text: str, lower: str) -> Iterator[Secret]:
    for match in re.finditer(_KEYS[word] + _IN_TAG, lower):
        start, end = match.span(match.lastindex or 1)
        is_tag = re.search(_TAG_START, lower[max(match.start() - 50, 0) : match.start()])
        if is_tag and not re.match(_PLACEHOLDER, text[start:end]):
            yield Secret(start, end, certain=word != "wallet" and _looks_random(text[start:end]))


def _flag_logins(text: str) -> Iterator[Secret]:
    """`-u NAME` and `-p PASSWORD` side by side, or on one line with a host and a port."""
    for password in re.finditer(_PASSWORD_FLAG, text):
        start = max(text.rfind("\n", max(password.start() - 400, 0), password.start()), password.start() - 400, 0)
        line = text[start : password.end()] + text[password.end() : password.end() + 400].partition("\n")[0]
        user = re.search(rf"{_USER_FLAG}| (?:-u|--user(?:name)?)[ =]\[redacted\]", line)
        if not user:
            continue
        gap = min(abs(start + user.end() - password.start()), abs(password.end() - start - user.start()))
        if (gap <= 1 and not re.search(_OTHER_FLAGS, line)) or re.search(_HOST_AND_PORT, line):
            yield Secret(*password.span(1), certain=False)
            if user[1]:
                yield Secret(start + user.start(1), start + user.end(1), certain=False)


def _pool_logins(lower: str, words: set[str]) -> Iterator[Secret]:
    """A miner's login, which is a wallet or an account, on or just after a line that names a pool."""
    for word, pattern in _POOLS.items():
        done = 0 if word in words else len(lower)
        while done < len(lower) and (found := re.compile(pattern).search(lower, done)):
            start = max(lower.rfind("\n", done, found.start()), done)
            done = _end_of_lines(lower, found.end(), 8 if found[0].endswith('"') else 1)
            for match in re.compile(_POOL_LOGIN).finditer(lower, start, done):
                yield Secret(*match.span(1), certain=False)


def _end_of_lines(text: str, position: int, count: int) -> int:
    for _ in range(count):
        position = text.find("\n", position) + 1
        if not position:
            return len(text)
    return position
