"""A remedy's threads are shown wherever the remedy is."""

import io

from app.classifiers import Diagnosis, diagnose
from app.cli.diagnosis_text import render as as_text
from app.trackers.comment.compose import CommentFacts, compose
from app.trackers.comment.formats import render

DIAGNOSIS = diagnose("main.c:3:10: fatal error: CL/cl.h: No such file or directory")
THREAD = "https://github.com/intel/compute-runtime/issues/49"


def test_the_terminal_prints_the_address():
    assert f"Reported to work in {THREAD}\n" in as_text(DIAGNOSIS, io.StringIO())


def test_a_comment_quotes_it_as_code_so_that_the_thread_gets_no_mention():
    comment = render(compose(CommentFacts(DIAGNOSIS)).blocks, "markdown")
    assert comment.count(THREAD) == comment.count(f"`{THREAD}`") == 1


def test_a_diagnosis_that_was_stored_without_sources_opens():
    stored = DIAGNOSIS.to_dict()
    for remedy in stored["findings"][0]["remedies"]:
        del remedy["sources"]
    assert Diagnosis.from_dict(stored).findings[0].remedies[0].sources == []
