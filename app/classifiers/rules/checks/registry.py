"""The named functions that a family file can use where a pattern is not enough."""

from collections.abc import Callable, Iterable

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.hit import Hit

Check = Callable[[Hit, ParsedPaste], bool]
Detector = Callable[[ParsedPaste], Iterable[Hit]]
Enricher = Callable[[Hit, ParsedPaste], None]

CHECKS: dict[str, Check] = {}
DETECTORS: dict[str, Detector] = {}
ENRICHERS: dict[str, Enricher] = {}


def check(function: Check) -> Check:
    """Register a function as a rule's `check`: it accepts or refuses a match, and may add to the hit."""
    CHECKS[function.__name__] = function
    return function


def detector(function: Detector) -> Detector:
    """Register a function as a family's `detect`: it finds hits that no single line shows."""
    DETECTORS[function.__name__] = function
    return function


def enricher(function: Enricher) -> Enricher:
    """Register a function as a family's `enrich`: it adds facts to a hit that has become a finding."""
    ENRICHERS[function.__name__] = function
    return function
