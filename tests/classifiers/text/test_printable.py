"""What would act on a terminal or reorder text is removed, and ordinary text is left alone."""

import pytest

from app.classifiers.text.printable import printable


@pytest.mark.parametrize("unsafe", ["\x1b[2J", "\x1b", "\x07", "\r", "\x9b", "\u202e", "\u2066", "\ud800", "\ufeff"])
def test_unprintable_characters_are_replaced(unsafe):
    assert printable(f"a{unsafe}b") == "ab"
    assert printable(f"a{unsafe}b", "?") == "a?b"


def test_lines_tabs_and_other_scripts_stay():
    text = "größe\t‘x’\n无法打开 [0m"
    assert printable(text) == text
