"""Reads the log fixtures. docs/families.md gives their format."""

import re
import shlex
from dataclasses import dataclass

from tests.support.needs import ROOT

FOLDER = ROOT / "tests" / "classifiers" / "fixtures"


@dataclass(frozen=True)
class Case:
    name: str
    expected: dict
    text: str


def _cases(path):
    parts = re.split(r"^=== (family=.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for number, (header, text) in enumerate(zip(parts[1::2], parts[2::2], strict=True), 1):
        expected = dict(pair.split("=", 1) for pair in shlex.split(header))
        yield Case(f"{path.relative_to(FOLDER).with_suffix('').as_posix()}-{number}", expected, text.rstrip("\n"))


CASES = [case for path in sorted(FOLDER.rglob("*.txt")) for case in _cases(path)]
