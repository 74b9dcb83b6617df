"""The shared scorer's figures on the corpus and the clinfo dumps."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.needs import CLTRIAGE, shared

# Under the figures of today's rules, so that only a real loss fails. docs/accuracy.md has both.
FLOORS = {
    "noticed": (1.0, 0.99),
    "family": (0.97, 0.96),
    "in-three": (0.99, 0.98),
    "precision": (0.99, 0.99),
    "confident": (0.9, 0.82),
    "silent": (1.0, 0.97),
    "calm": (1.0, 0.96),
    "evidence": (0.95, 0.95),
    "driver": (0.95, 0.95),
    "paste-proof": (0.995, 0.995),
    "merges-sound": (1.0, 0.98),
    "duplicates-found": (0.9, 0.7),
    "kept-apart": (0.95, 0.95),
}


def score(*arguments):
    command = [sys.executable, shared("score.py"), "--cltriage", shlex.quote(CLTRIAGE), "--misses", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize(("column", "name"), list(enumerate(["logs.jsonl", "reports.jsonl"])))
def test_every_figure_is_there_and_high_enough(column, name):
    figures, misses = score("--logs", shared("corpus") / name)
    shares = {name: figure["right"] / figure["of"] for name, figure in figures.items()}
    assert {name: shares.get(name) for name in FLOORS if shares.get(name, 0) < FLOORS[name][column]} == {}, misses


def test_every_clinfo_dump_is_read():
    figures, misses = score("--clinfo", shared("clinfo"))
    assert figures["clinfo"]["share"] == 1, misses
