"""Where a text holds passwords, tokens, keys and wallet addresses.

Each finder yields the spans to hide. One pass finds the words that announce a credential, and a pattern is compiled
and run only when its word is present. Every repetition is bounded or cannot backtrack, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick

from app.classifiers.text import passwords
from app.classifiers.text.passwords import Secret

# A token's literal beginning, and the pattern of its rest.
_TOKENS = {
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"[A-Za-z0-9]{20,}"),
    "github_pat_": r"\w{20,}",
    **dict.fromkeys(["glpat-", "glptt-", "glrt-", "gldt-", "glcbt-"], r"[\w.-]{19,}\w"),
    "xox": r"[abeprs]-[\w-]{10,}",
    "hooks.slack.com/services/": r"[\w/]{20,}",
    "discord.com/api/webhooks/": r"\d{6,}/[\w-]{20,}",
    "anaconda.org/t/": r"[\w-]{20,}",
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

_HEADERS = {
    "authorization": r"authorization\\?[\"']?[ \t]?[:=][ \t]{0,9}\\?[\"']?(?:(?:basic|bearer|token|digest) )?"
    r"([\w.~+/=-]{8,})",
    "bearer ": r"bearer (?=[\w.~+/=-]{0,40}\d)([\w.~+/=-]{12,})",
    "cookie:": r"cookie:[ \t]{0,9}([\w.-]{1,80}=[^\r\n\"'\\]+)",
}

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
        yield from passwords.find_passwords(text, lower, words)
        yield from _headers(lower, words)
    yield from _wallets(text)


@cache
def _announcing_words() -> AhoCorasick:
    return AhoCorasick([*map(str.lower, _TOKENS), *_URL_STARTS, "private key", *_HEADERS, *passwords.WORDS])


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


def _headers(lower: str, words: set[str]) -> Iterator[Secret]:
    for word, pattern in _HEADERS.items():
        if word in words:
            for match in re.finditer(pattern, lower):
                yield Secret(*match.span(1), certain=not match[1].isalpha())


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
