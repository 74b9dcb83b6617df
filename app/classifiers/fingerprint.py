"""What makes two failures the same bug, and what makes them alike."""

import hashlib
import json
import re

from app.classifiers.model import Diagnosis
from app.classifiers.parse.messages import Message
from app.classifiers.parse.origins import is_main_source
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.recording import recorded_program
from app.classifiers.rules.family import Family
from app.classifiers.rules.hit import Hit

SCHEME = 1
"""Covers `fingerprint` alone: what is hashed, and how. A released scheme never changes."""

_MAX_WORDS = 16
_MAX_TERMS = 32
# Keys that an identity takes from a failure's surroundings. A rebuild elsewhere does not share them.
_SURROUNDINGS = frozenset({"words", "source", "file", "application", "driver", "device"})
_PATH = re.compile(r"(?:[A-Za-z]:)?[^\s\"'()\[\],:]*[\\/]")
_NOISE = re.compile(
    r"\b(?:0x[0-9a-f]+|\d+(?:x\d+)+|true|false|(?=\w*\d)[0-9a-f]{6,}"
    r"|\w*\d{5,}\w*|te?mp\w{4,}|cl_[a-z0-9_]+)\b|\d+\b"
)
_WRAPPING = re.compile(
    r"(?<![\w.$:-])(?:[\w.$:]{1,120}(?:Error|Exception)\b|[\w-]{1,80}\.(?:c" r"|cc|cpp|cxx|hpp|py|rs|go|java)\b)"
)
"""Exception classes and the host's source files: they differ between two reports of one bug."""
_WORD = re.compile(r"[^\W\d]\w+")
_SOURCE_TOKEN = re.compile(r"\w+|[^\w\s]")
_COMMENT = re.compile(r"//.*|/\*.*")
_FILLER = frozenset(
    """a an and at by call calling code codes cl clerror could err errno error errors exception executing fail failed
    failure fatal for from func function got has in is line not ocl of on opencl pyopencl _cl result ret returned
    runtimeerror logicerror memoryerror status the to was what when while with file thread device gpu""".split()  # noqa: SIM905
)
_GLUE = frozenset(
    """are as be been but can cannot did do does have if into it its may must no only or should than that this unable
    use used were will you your""".split()  # noqa: SIM905
)
"""Words that belong to a message's identity, but do not make two messages alike."""


def fingerprint(family: str | None, identity: dict[str, str]) -> str:
    """The versioned hash of a failure's identity. `family` is None for an unrecognised failure."""
    canonical = json.dumps([family, sorted(identity.items())], separators=(",", ":"))
    return f"{SCHEME}:{hashlib.sha256(canonical.encode()).hexdigest()[:32]}"


def identify(hit: Hit, family: Family, paste: ParsedPaste) -> dict[str, str] | None:
    """The facts that tell this bug from others of its family, or None if there is nothing to go on."""
    known = {name: value for name in family.identity if (value := hit.facts.get(name) or paste.facts.get(name))}
    if hit.prose or hit.facts.keys() == {"signal"}:  # Every crash without a backtrace reads the same.
        return None
    if family.identity and set(family.identity) <= _SURROUNDINGS:
        return known if len(known) == len(family.identity) else None
    # An unsure finding of a set-up or run-time family must not join that family's one large issue.
    unsure = hit.confidence == "low" and family.stage in ("platform", "runtime")
    if (family.thin if hit.thin is None else hit.thin) or unsure or (family.identity and not known):
        # A status with no words of its own often comes again on a line that has some.
        places = hit.indexes[: 3 if hit.status else 1]
        found = (surroundings(index, hit.message, paste, set(hit.facts.values())) for index in places)
        context = next(filter(None, found), None)
        return known | context if context else None
    return known


def surroundings(index: int, message: Message | None, paste: ParsedPaste, said: set[str]) -> dict[str, str]:
    """The application's own words around a failure whose facts are thin. `said` are facts already counted."""
    if message is not None and message.origin == "kernel" and message.line is not None:
        source = _SOURCE_TOKEN.findall(_COMMENT.sub("", message.echo or ""))
        if any(map(_WORD.match, source)):
            return {"source": " ".join(_NOISE.sub("0", token) for token in source[: 3 * _MAX_WORDS])}
        if message.file and not is_main_source(message.file) and (name := " ".join(own_words(message.file))):
            return {"file": name}
    else:
        counted = {word for fact in said for word in (fact.lower(), fact.lower().removeprefix("cl_"))}
        announced = [index - 1] if index - 1 in paste.markers.build_failed else []
        for line in (paste.lines[place] for place in (index, *announced)):
            if words := [word for word in own_words(line) if word not in counted]:
                return {"words": " ".join(words[:_MAX_WORDS])} | recorded_program(paste)
    return {"application": paste.environment.application} if paste.environment.application else {}


def own_words(text: str) -> list[str]:
    """A text's words, less folders, numbers, temporary names and those that every error message has."""
    if "/" in text or "\\" in text:
        text = " ".join(_PATH.sub("", part[-200:]) for part in text.split())
    words = _WORD.findall(_NOISE.sub(" ", _WRAPPING.sub(" ", text).lower()))
    return list(dict.fromkeys(word for word in words if word not in _FILLER))


def terms(family: str | None, facts: dict[str, str], deciding: str, paste: ParsedPaste) -> list[str]:
    """What a failure is about, most telling first. Prefixes keep a fact apart from the same word in a message."""
    environment = paste.environment
    named = {"family": family, **facts, "application": environment.application, "driver": environment.driver}
    found = [
        f"{name}:{value.lower()[:60]}" for name, value in named.items() if value and name not in ("words", "source")
    ]
    words = (word[:60] for word in own_words(deciding) if word not in _GLUE)
    return list(dict.fromkeys([*found, *words]))[:_MAX_TERMS]


def same_failure(a: Diagnosis, b: Diagnosis) -> bool:
    """Whether two logs show the same family and identity facts, wherever each was built."""
    if a.outcome != b.outcome or a.outcome == "no-failure":
        return False
    if not a.findings:
        return "message" in a.identity and a.identity["message"] == b.identity.get("message")
    if a.findings[0].family != b.findings[0].family:
        return False
    ours, theirs = (diagnosis.findings[0].facts | diagnosis.identity for diagnosis in (a, b))
    compared = (a.identity.keys() | b.identity.keys()) - (_SURROUNDINGS - {"source"})
    return all(ours[name] == theirs[name] for name in compared if name in ours and name in theirs)
