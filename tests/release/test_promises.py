"""Today's commands, Python names, settings, families, migrations and fingerprints keep what each release promised."""

import argparse

import pytest

from app import __version__
from app.classifiers import InputError, decode, diagnose
from app.classifiers.fingerprint import fingerprint
from tests.release import released, surface

each_version = pytest.mark.parametrize("version", released.VERSIONS)


def test_this_version_has_fixtures_that_cover_every_migration():
    advice = "Raise the version, then run: python -m tests.release.record"
    assert __version__ in released.VERSIONS, advice
    assert released.snapshot(__version__)["migrations"].keys() == released.migration_checksums().keys(), advice


@each_version
def test_no_released_migration_has_changed(version):
    assert released.snapshot(version)["migrations"].items() <= released.migration_checksums().items()


@each_version
@pytest.mark.parametrize("name", surface.SURFACES)
def test_nothing_released_is_gone_or_newly_required(version, name):
    assert surface.breaks(released.snapshot(version)[name], surface.SURFACES[name]()) == set()


@each_version
def test_identities_hash_as_they_did(version):
    for known in released.snapshot(version)["identities"]:
        assert fingerprint(known["family"], known["facts"]) == known["hash"]


@each_version
def test_logs_keep_their_fingerprints(version):
    for known in released.snapshot(version)["logs"]:
        diagnosis = diagnose(known["text"])
        assert (diagnosis.identity, diagnosis.fingerprint) == (known["facts"], known["hash"]), known["text"]


def test_an_input_error_has_a_kind():
    with pytest.raises(InputError) as refusal:
        decode(b"a long log", limit=4)
    assert refusal.value.kind == "too-large"


def command(**flags):
    parser = argparse.ArgumentParser("tool")
    for name, options in flags.items():
        parser.add_argument(f"--{name}", **options)
    return surface.command_line(parser)


@pytest.mark.parametrize(
    ("flags", "broken"),
    [
        ({"role": {"choices": "abc"}, "new": {}}, False),
        ({"rank": {"choices": "ab"}}, True),
        ({"role": {"choices": "a"}}, True),
        ({"role": {"action": "store_true"}}, True),
        ({"role": {"choices": "ab"}, "new": {"required": True}}, True),
    ],
)
def test_a_flag_may_be_added_but_not_taken_away(flags, broken):
    assert bool(surface.breaks(command(role={"choices": "ab"}), command(**flags))) == broken


@pytest.mark.parametrize(
    ("function", "broken"),
    [(lambda text, new=1: 0, False), (lambda log: 0, True), (lambda text, new: 0, True), (lambda *, text: 0, True)],
)
def test_a_parameter_may_be_added_but_not_changed(function, broken):
    assert bool(surface.breaks(surface.signature("f", lambda text: 0), surface.signature("f", function))) == broken
