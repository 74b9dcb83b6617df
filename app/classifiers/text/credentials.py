"""Where a text holds passwords, tokens, keys and wallet addresses.

Each finder yields the spans to hide. One pass finds the words that announce a credential, and a pattern is compiled
and run only when its word is present. Every repetition is bounded or cannot backtrack, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

COLOUR = r"(?:(?:\x1b|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;]{0,20}[mK]){0,4}"
"""Terminal colour codes, raw or escaped, that may stand between the parts of anything private."""


class Secret(NamedTuple):
    """A span to hide. `certain` is false for what merely may be private, such as a short word after "password"."""

    start: int
    end: int
    certain: bool


# A token's literal beginning, and the pattern of its rest.
_TOKENS = {
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"[A-Za-z0-9]{20,}"),
    "github_pat_": r"\w{20,}",
    **dict.fromkeys(["glpat-", "glptt-", "glrt-", "gldt-", "glcbt-"], r"[\w.-]{19,}\w"),
    "xox": r"[abeprs]-[\w-]{10,}",
    "hooks.slack.com/services/": r"[\w/]{20,}",
    "AKIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "ASIA": r"[A-Z0-9]{16}(?![A-Za-z0-9])",
    "AIza": r"[\w-]{30,}",
    "sk-": r"(?:(?:proj|ant|svcacct)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "sk_": r"(?:live|test)_[A-Za-z0-9]{16,}",
    "hf_": r"[A-Za-z0-9]{30,}",
    "npm_": r"[A-Za-z0-9]{30,}",
    "pypi-": r"AgE[\w-]{30,}",
    "eyJ": r"[\w-]{8,300}+\.[\w-]{8,}+\.[\w-]*",
}
_WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|[\[;]\d{0,3}[mK]|%[0-9A-F]{2})\Z"
_URL_STARTS = {"://", ":\\/"}
_URL_LOGIN = r":(?:\\?/){2}([^\s/\\@:\"'<>]{0,200}+(:[^\s/\"'<>]{0,200})?)@(?=[\w\[])"
_PRIVATE_KEY = (
    r"(?s)-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"((?>(?:(?!-----).){0,8000})(?=-----END)|(?:(?>(?:[\s>]++|\\[nr])+)[A-Za-z0-9+/=]{40,})+)"
)

# The ends of password-like keys, by the literal that announces them. These patterns run on lower-cased text.
_KEYS = {
    "pass": r"pass(?:word|wd|phrase|(?<![a-z]pass))",
    "pwd": r"pwd",
    "secret": r"secret",
    "token": r"token",
    "key": r"key(?:(?<=apikey)|(?<=(?:api|app)[_ -]key)|(?<=(?:access|secret)[_-]key)|(?<=(?:access|secret)key)"
    r"|(?<=(?:private|license|licence|account)[_-]key)|(?<=accountkey)|(?<=auth[_-]key))",
    "credential": r"credentials?",
    "wallet": r"wallet(?:[_ -]?address)?",
}
_QUOTE = r"\\{0,3}[\"']"
_VALUE = (
    rf"(?:{_QUOTE})?{COLOUR}(?P<gap>[ \t]{{0,40}}(?::=|=>|[=:])[ \t]{{0,40}}|[ \t]{{1,40}}){COLOUR}"
    r"(?:\\{0,3}(?P<quote>[\"'])(?P<quoted>(?>(?:(?!\\{0,3}(?P=quote))[^\r\n]){1,500}))(?=\\{0,3}(?P=quote))"
    r"|[\"']?(?P<bare>[^\s\"'`\\\x1b&,]{1,500}+))"
)
_HEADERS = {
    "authorization": r"authorization\\?[\"']?[ \t]?[:=][ \t]{0,9}\\?[\"']?(?:(?:basic|bearer|token|digest) )?"
    r"([\w.~+/=-]{8,})",
    "bearer ": r"bearer (?=[\w.~+/=-]{0,40}\d)([\w.~+/=-]{12,})",
    "cookie:": r"cookie:[ \t]{0,9}([\w.-]{1,80}=[^\r\n\"'\\]+)",
}
_POOL_LOGIN = (
    r"(?:[ \t]--?(?:u|p|user|pass|e?wal|e?psw|userpass)[ =]|\b(?:user|login|worker)(?:name)?[:=] ?"
    r"|\\?\"(?:user|login|rig-id)\\?\" ?: ?\\?\"|authorized? (?:as )?worker )([\w@+][^\s\"'\\,\x1b]{0,200})"
)
_POOLS = {"stratum": "stratum", "pool": r'pool(?:[\w.-]{0,60}:\d{3,5}|(?:s|_list)\\?")'}

_ALPHANUMERIC = bytes(ord("a" if chr(code).isalnum() else " ") for code in range(256))
_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
_WALLET = (
    r"(?:(?<=[\[;])\d{0,3}m|(?<=\\)[nt])?"  # The end of a colour code or of an escape may be glued to the address.
    rf"(0x[0-9a-fA-F]{{40}}|[48]{_BASE58}{{94}}(?:{_BASE58}{{11}})?|(?:bc|ltc|xch)1[02-9ac-hj-np-z]{{25,87}}"
    rf"|q[02-9ac-hj-np-z]{{60,62}}|(?P<mixed>(?:[13LMRDX]|t[13]){_BASE58}{{25,34}}|9{_BASE58}{{50}}|{_BASE58}{{95,110}}))"
)


def find_secrets(text: str) -> Iterator[Secret]:
    """Every credential in the text, in no order. Spans may overlap, and none holds a line end."""
    # One byte a character is searched several times faster, and lowering its case moves no position.
    if not text.isascii():
        text = text.encode("ascii", "replace").decode()
    lower = text.lower()
    words = set(_announcing_words().find_matches_as_strings(lower, overlapping=True))
    if words:
        yield from _tokens(text, words)
        yield from _url_logins(text, words)
        yield from _private_keys(text, words)
        yield from _keyed_values(text, lower, words)
        yield from _headers(lower, words)
        yield from _pool_logins(lower, words)
    yield from _wallets(text)


@cache
def _announcing_words() -> AhoCorasick:
    return AhoCorasick([*map(str.lower, _TOKENS), *_URL_STARTS, "private key", *_KEYS, *_HEADERS, *_POOLS])


def _tokens(text: str, words: set[str]) -> Iterator[Secret]:
    for start in (start for start in _TOKENS if start.lower() in words):
        for match in re.finditer(start + _TOKENS[start], text):
            if re.search(_WORD_START, text[max(match.start() - 6, 0) : match.start()]):
                yield Secret(*match.span(), certain=True)


def _url_logins(text: str, words: set[str]) -> Iterator[Secret]:
    if words & _URL_STARTS and "@" in text:
        for match in re.finditer(_URL_LOGIN, text):
            if match[1] != "git":
                yield Secret(*match.span(1), certain=len(match[2] or "") > 1)


def _private_keys(text: str, words: set[str]) -> Iterator[Secret]:
    if "private key" in words:
        for block in re.finditer(_PRIVATE_KEY, text):
            for run in re.compile(r"(?<!\\)(?:[A-Za-z0-9+/]{12,}=*|[A-Za-z0-9+/]+=+)").finditer(text, *block.span(1)):
                yield Secret(*run.span(), certain=True)


def _keyed_values(text: str, lower: str, words: set[str]) -> Iterator[Secret]:
    for word, key in _KEYS.items():
        if word not in words:
            continue
        hidden_to = 0
        for match in re.finditer(f"{key}(?={_VALUE})", lower):
            if match.start() < hidden_to:
                continue
            start, end = match.span("quoted" if match["quoted"] else "bare")
            name = re.split(r"[^\w-]", text[max(match.start() - 40, 0) : match.end()])[-1]
            value, after = text[start:end], text[end : end + 40]
            if not match["quoted"] and match["gap"] == "=":
                value = value.partition(";")[0] if re.search(r";\w+=", value) else value
            if _is_private(word, name, match["gap"], value, bool(match["quoted"]), after):
                hidden_to = start + len(value)
                yield Secret(start, hidden_to, certain=word != "wallet" and _looks_random(value))


def _is_private(word: str, name: str, gap: str, value: str, quoted: bool, after: str) -> bool:
    """Whether what follows a password-like key is its value. Compilers and language models say "token" too."""
    if not value or value.lower() in ("true", "false", "null", "none", "yes", "no") or value[0] in "[<*${(=:":
        return False
    if gap.isspace():
        return name.startswith("--") and value[0] != "-" if not quoted else name.startswith("--") or name.isupper()
    if not quoted and _is_code(gap, value):
        return False
    if word == "pwd" and re.match(r"[/~]|\w:", value):
        return False
    if name.lower() == "pass" and not quoted:
        return gap == "=" and not value.isdigit()
    setting = gap == "=" or (name.isupper() and "_" in name)
    if word in ("token", "credential") and not _looks_random(value):
        return len(value) >= 6 and not value.isdigit() and (setting or (quoted and name.lower() != "token"))
    ends_there = not after or after[0] in "\r\n,\\\x1b\"'"
    return quoted or setting or ends_there or not value.isalpha()


def _is_code(gap: str, value: str) -> bool:
    """Whether this is an assignment in echoed source, such as `password = words[i];`."""
    return bool(re.search(r"\w[\[(]|->", value)) or (gap.strip() == "=" and gap != "=" and value.endswith((";", ")")))


def _looks_random(value: str) -> bool:
    """Whether a value was made by a machine or chosen with care, unlike a test vector, a number or a C name."""
    return (
        len(value) >= 10
        and bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
        and not re.search(r"\s|(?i:passw|example|12345|abcde)", value)
        and not re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}[uUlL]*;?|[a-z]+\d{0,3}(?:_[a-z]*\d{0,3})+;?", value)
    )


def _headers(lower: str, words: set[str]) -> Iterator[Secret]:
    for word, pattern in _HEADERS.items():
        if word in words:
            for match in re.finditer(pattern, lower):
                yield Secret(*match.span(1), certain=not match[1].isalpha())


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


def _wallets(text: str) -> Iterator[Secret]:
    """Addresses share no literal, but each is a long run of letters and digits, which a byte search finds fast."""
    shape = text.encode().translate(_ALPHANUMERIC) + b" "
    end = 0
    while (start := shape.find(b"a" * 26, end)) >= 0:
        end = shape.find(b" ", start)
        match = re.compile(_WALLET).fullmatch(text, start, end)
        if match and (not match["mixed"] or _is_base58_address(match["mixed"], text[start - 1 : start])):
            yield Secret(*match.span(1), certain=False)


def _is_base58_address(word: str, before: str) -> bool:
    """Tell an address from a hash, which has one case, and from a long name, which has few capitals."""
    capitals, small = sum(map(str.isupper, word)), sum(map(str.islower, word))
    return before != "_" and min(capitals, small) >= len(word) / 5 and not word.isalpha()
