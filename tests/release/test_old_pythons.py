"""What the oldest supported Python gets wrong stays out of the source."""

import re
import tracemalloc

import pytest

from app.classifiers.text.clean import clean
from tests.release.installs import PACKAGES
from tests.support.needs import ROOT
from worker.sources.unwrap import unwrap
from worker.syntax.tokens import tokenize

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[+*?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5 (Debian 12 has 3.11.2), `(?:a|b)++` matches wrongly. Write `(?>(?:a|b){1,999})+`."""
    assert POSSESSIVE_GROUP.search("(?:a|b)++")
    files = (path for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize(
    ("work", "text"),
    [
        (clean, ">" * 200_000),
        (lambda text: list(tokenize(text)), "1" * 200_000),
        (lambda text: list(tokenize(text)), '"' + "\\n" * 100_000),
        (unwrap, 'kernel "' + "\\n" * 100_000),
    ],
    ids=["quote marks", "digits", "escapes", "literal"],
)
def test_what_replaces_a_possessive_group_needs_as_little_memory(work, text):
    tracemalloc.start()
    try:
        work(text)
        assert tracemalloc.get_traced_memory()[1] < 30 * len(text)
    finally:
        tracemalloc.stop()
