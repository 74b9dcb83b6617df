"""Every pattern in the parser's tables matches the examples beside it."""

import pytest

from app.classifiers.parse.applications import APPLICATIONS, BINDINGS
from app.classifiers.parse.crashes import sieve
from app.classifiers.text.patterns import Pattern
from app.classifiers.text.tables import read_data

LIBRARIES = read_data("parse/libraries")["library"]
TABLES = {
    "markers": [(source, examples) for rows in read_data("parse/markers").values() for source, *examples in rows],
    "signs": [(source, examples) for rows in read_data("rules/signs").values() for source, *examples in rows],
    "clues": [(source, examples) for rows in read_data("parse/clues").values() for _, _, source, *examples in rows],
    "banners": [(entry.banner, [entry.example] if entry.example else []) for entry in (*APPLICATIONS, *BINDINGS)],
    "libraries": [(row["pattern"], row["examples"]) for row in LIBRARIES],
}


@pytest.mark.parametrize("table", TABLES)
def test_each_pattern_matches_its_examples(table):
    rows = [(Pattern(source), examples) for source, examples in TABLES[table]]
    assert [
        pattern.source for pattern, examples in rows if not (examples and all(map(pattern.matches, examples)))
    ] == []


def test_no_earlier_entry_takes_the_example_of_a_library():
    for row in LIBRARIES:
        for example in row["examples"]:
            first = next(owner for owner in sieve().candidates(example) if owner.pattern.matches(example))
            assert first.pattern.source == row["pattern"], example
