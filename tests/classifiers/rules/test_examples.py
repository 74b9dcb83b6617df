"""Every pattern has an example beside it, and every example is diagnosed as its family."""

import re

import pytest

from app.classifiers import diagnose, load_catalog, redact
from app.classifiers.pipeline import parse
from app.classifiers.rules.matching import find_hits
from app.classifiers.text.patterns import VOCABULARY, Pattern
from app.classifiers.text.tables import read_data
from tests.support.examples import as_paste

CATALOG = load_catalog()


def pastes_of(family):
    return list(dict.fromkeys(as_paste(rule, example) for rule in family.rules for example in rule.examples))


def rules_that_accept(text):
    attempts = []
    find_hits(parse(redact(text), None, None, CATALOG)[1], CATALOG, attempts)
    return {attempt.source for attempt in attempts if not isinstance(attempt.result, str)}


@pytest.mark.parametrize("family", CATALOG.families.values(), ids=lambda family: family.id)
def test_every_pattern_accepts_one_of_its_examples(family):
    accepting = {paste: rules_that_accept(paste) for paste in pastes_of(family)}
    assert [
        f"{rule.source} {rule.pattern.source}"
        for rule in family.rules
        if rule.pattern and not any(rule.source in accepting[as_paste(rule, example)] for example in rule.examples)
    ] == []


@pytest.mark.parametrize("family", CATALOG.families.values(), ids=lambda family: family.id)
def test_every_example_is_diagnosed_as_its_family(family):
    firsts = {paste: [(f.family, f.guessed) for f in diagnose(paste).findings[:1]] for paste in pastes_of(family)}
    assert {paste: first for paste, first in firsts.items() if first != [(family.id, False)]} == {}


@pytest.mark.parametrize("name", VOCABULARY)
def test_a_fragment_matches_its_examples_whole(name):
    _, *examples = read_data("text/vocabulary")[name]
    assert examples
    assert [example for example in examples if not Pattern(f"^{{{{{name}}}}}$").matches(example)] == []


def test_no_pattern_names_an_unknown_fragment():
    sources = [rule.pattern.source for family in CATALOG.families.values() for rule in family.rules if rule.pattern]
    assert set(re.findall(r"\{\{(\w+)\}\}", " ".join([*sources, *VOCABULARY.values()]))) <= set(VOCABULARY)
