"""Whose version "fixed in" is."""

import pytest

from app.services.curation import decisions, merge, undo
from app.services.errors import Conflict, Invalid
from app.services.issues import export, queries
from tests.support.pastes import MAINTAINER, STRANGER, collision, send


def drivers_bug(hashcat="6.2.5", pocl="1.8"):
    return (
        f"hashcat (v{hashcat}) starting\nOpenCL API (OpenCL 2.0 pocl {pocl}  Linux, RELOC, LLVM 11.1.0)\n"
        "clBuildProgram(): CL_BUILD_PROGRAM_FAILURE\n"
        "error: Unknown attribute kind (86) (Producer: 'LLVM17.0.6' Reader: 'LLVM 15.0.7')\n"
    )


@pytest.mark.parametrize(
    ("given", "fix", "advice"),
    [
        ({"fixed_in": "6.2.6"}, "hashcat 6.2.6", "you have 6.2.5. Upgrade hashcat."),
        ({"fixed_in": "hashcat v7.0"}, "hashcat v7.0", "you have 6.2.5. Upgrade hashcat."),
        ({"fixed_in": "3.0"}, "PoCL 3.0", "you have 1.8. Upgrade PoCL."),
        ({"fixed_in": "7.0", "fixed_in_part": "driver"}, "PoCL 7.0", "you have 1.8. Upgrade PoCL."),
        ({"fixed_in": "23.1", "fixed_in_name": "rusticl"}, "Mesa rusticl 23.1", "older version of Mesa rusticl"),
    ],
)
def test_a_fix_names_what_to_upgrade(any_ctx, given, fix, advice):
    issue = send(any_ctx, drivers_bug()).issue
    offered = queries.get(any_ctx, MAINTAINER, issue.id).fixable
    assert [(each.label, each.version) for each in offered] == [("PoCL", "1.8"), ("hashcat", "6.2.5")]
    assert decisions.resolve(any_ctx, MAINTAINER, issue.id, **given).fix == fix
    assert advice in send(any_ctx, drivers_bug()).standing.message
    assert f"Fixed in {fix}." in export.issue_as_markdown(any_ctx, STRANGER, issue.id)


@pytest.mark.parametrize("version", ["7.0", "6.0"])
def test_a_version_that_could_be_either_is_asked_about(ctx, version):
    issue = send(ctx, drivers_bug()).issue
    with pytest.raises(Invalid, match=r"PoCL \(its reports show 1.8\) or hashcat"):
        decisions.resolve(ctx, MAINTAINER, issue.id, fixed_in=version)


def test_a_projects_version_is_not_compared_with_that_of_a_library_in_its_log(any_ctx):
    issue = send(any_ctx, collision(), project="acme/solver").issue
    decisions.resolve(any_ctx, MAINTAINER, issue.id, fixed_in="2.4")
    assert send(any_ctx, collision(), project="acme/solver").issue.state == "resolved"
    assert "Fixed in 2.4 of the application (acme/solver)." in export.issue_as_markdown(any_ctx, STRANGER, issue.id)
    decisions.resolve(any_ctx, MAINTAINER, issue.id, fixed_in="3.9", fixed_in_name="arrayfire")
    assert send(any_ctx, collision(), project="acme/solver").standing.kind == "upgrade"


@pytest.mark.parametrize(
    "text", ["PR #4123", "#4123", "pull request 4123", "MR !77", "https://example.org/pull/4123", "commit 1234567"]
)
def test_a_reference_is_no_version(ctx, text):
    issue = send(ctx, collision()).issue
    with pytest.raises(Invalid, match="version number"):
        decisions.resolve(ctx, MAINTAINER, issue.id, fixed_in=text)
    decisions.resolve(ctx, MAINTAINER, issue.id, fixed_in=f"{text} (4)")
    assert send(ctx, collision(version="4.1")).standing.kind == "regression"


def test_merging_away_a_fix_is_refused_or_warned_of(any_ctx):
    fixed, other = (send(any_ctx, collision(macro)).issue.id for macro in "ab")
    decisions.resolve(any_ctx, MAINTAINER, fixed, fixed_in="3.9")
    with pytest.raises(Conflict, match=r"fix would be lost.*ArrayFire 3\.9"):
        merge.merge(any_ctx, MAINTAINER, fixed, other, lose_fix=False)
    warning = merge.merge(any_ctx, MAINTAINER, fixed, other).warning
    [event, _] = queries.get(any_ctx, STRANGER, other).history
    assert "ArrayFire 3.9" in warning and warning in event.summary
    undo.undo(any_ctx, MAINTAINER, other, event.id)
    assert merge.merge(any_ctx, MAINTAINER, other, fixed, lose_fix=False).warning is None
