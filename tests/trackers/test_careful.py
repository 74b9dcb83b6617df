"""The bots say nothing on the strength of a guess, or of a failure that may not be OpenCL's."""

import pytest

from app.classifiers import diagnose
from app.trackers.comment.compose import CommentFacts, compose
from app.trackers.comment.formats import render


@pytest.mark.parametrize("text", ["Error: the solver could not start", "-54", "Using OpenCL\nSegmentation fault"])
def test_a_failure_that_may_not_be_opencls_gets_no_comment(text):
    diagnosis = diagnose(text)
    assert diagnosis.outcome != "no-failure"
    assert compose(CommentFacts(diagnosis)) is None


def test_a_guess_is_not_named_in_a_comment():
    diagnosis = diagnose("OpenCL error: the list of platforms came back with nothing in it")
    assert diagnosis.findings[0].guessed
    comment = render(compose(CommentFacts(diagnosis)).blocks, "markdown")
    assert "not clear yet" in comment and "loader" not in comment
