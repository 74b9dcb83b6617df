"""Every family file is whole, and its sample and example show what it says."""

import re

import pytest

from app.classifiers import diagnose, diagnose_build, load_catalog
from app.classifiers.advice.templates import general_remedies
from app.classifiers.rules.family import Conditions
from app.classifiers.rules.loader import shared_remedies
from app.classifiers.text.patterns import Pattern
from tests.support import compilers
from tests.support.needs import shared
from worker.model import Program

FAMILIES = load_catalog().families
TARGETS = ["pocl-3.0", "pocl-3.1", "new-pocl", "rusticl", "oclgrind", "clover"]


def patterns_in(records):
    for record in records:
        for name in record.__slots__:
            value = getattr(record, name)
            if isinstance(value, Conditions):
                yield from (pattern for _, pattern in value.when + value.unless)
            elif isinstance(value, Pattern):
                yield value


def test_every_listed_family_exists_in_its_stage():
    listed = [line.split(" | ")[:2] for line in shared("families.txt").read_text().splitlines()[1:]]
    assert {name: FAMILIES[name].stage for name, _ in listed} == dict(listed)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_family_is_whole(family):
    for pattern in patterns_in([*family.rules, *family.templates]):
        pattern.check()
    assert family.explanation
    assert {remedy.audience for remedy in general_remedies(family)} == {"user", "developer"}
    assert set(family.follows) <= {*FAMILIES, "kernel", "toolchain", "host", "platform", "runtime"}
    assert (family.example is not None) == (family.stage == "kernel")


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_sample_is_diagnosed_with_finished_advice(family):
    finding = diagnose(family.sample).findings[0]
    assert (finding.family, finding.confidence) == (family.id, "high")
    assert {remedy.audience for remedy in finding.remedies} == {"user", "developer"}
    texts = [finding.summary, finding.title, finding.blame, *(r.title + r.detail for r in finding.remedies)]
    assert [text for text in texts if re.search(r"\[\[|\]\]|\{[a-z_]+\}", text) or text.count("`") % 2] == []


def test_shared_remedies_have_sound_conditions():
    patterns = list(patterns_in(t for group in shared_remedies().values() for t in group))
    assert patterns
    for pattern in patterns:
        pattern.check()


def examples():
    for family in FAMILIES.values():
        for target in TARGETS if family.example else []:
            yield pytest.param(family, target, id=f"{family.id}-{target}")


@pytest.mark.parametrize(("family", "target"), list(examples()))
def test_example_fails_as_its_family_and_builds_when_mended(family, target):
    example, compiler = family.example, compilers.compiler(target)
    mended = compiler.build(Program(example.mended, example.mended_options))
    assert mended.state == "built", mended.log
    if not example.targets or compilers.toolchain(target).target.driver in example.targets:
        failed = compiler.build(Program(example.failing, example.options))
        assert failed.state == "failed"
        findings = diagnose_build(failed.log, options=example.options, kernel=example.failing).findings
        assert [finding.family for finding in findings[:1]] == [family.id], failed.log


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_the_catalogue_has_each_remedy_once_and_in_words(family):
    remedies = general_remedies(family)
    assert remedies
    assert len({remedy.title for remedy in remedies}) == len({remedy.detail for remedy in remedies}) == len(remedies)
    assert [remedy.title for remedy in remedies if re.fullmatch(r"(\w* ?<[a-z ]+>)+", remedy.detail)] == []
