"""Skip, and say why, where a test needs something that a machine with only Python lacks."""

import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CLTRIAGE = str(Path(sys.executable).with_name("cltriage"))


def shared(name):
    """The path of a file or folder in ../shared."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}")
    return SHARED / name


def thread(number):
    """The text of one of the five threads that the product began with."""
    return next(shared("threads").glob(f"{number}-*.txt")).read_text(encoding="utf-8")


def program(*names):
    """The path of the first of these programs that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return pytest.skip(f"needs the program {' or '.join(names)}")
