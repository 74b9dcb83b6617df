"""What the oldest supported Python gets wrong stays out of the source."""

import re

from tests.release.installs import PACKAGES
from tests.support.needs import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[+*?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5 (Debian 12 has 3.11.2), `(?:a|b)++` matches wrongly. Write `(?>(?:a|b)+)`."""
    assert POSSESSIVE_GROUP.search("(?:a|b)++")
    files = (path for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []
