"""The shared scorer's figures on the corpus and the clinfo dumps."""

import json
import shlex
import subprocess
import sys

from tests.support.needs import CLTRIAGE, shared

LEAST = {
    "family": 0.97,
    "precision": 0.99,
    "confident": 0.85,
    "silent": 1.0,
    "evidence": 0.95,
    "driver": 0.90,
    "paste-proof": 0.995,
    "merges-sound": 1.0,
    "duplicates-found": 0.80,
    "kept-apart": 0.95,
    "clinfo": 1.0,
}


def score(*arguments):
    command = [sys.executable, shared("score.py"), "--cltriage", shlex.quote(CLTRIAGE), "--misses", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), done.stderr


def test_every_figure_is_there_and_high_enough():
    (logs, log_misses), (dumps, dump_misses) = score(), score("--clinfo", shared("clinfo"))
    shares = {name: figure["right"] / figure["of"] for name, figure in (logs | dumps).items()}
    assert {name: shares.get(name) for name in LEAST if shares.get(name, 0) < LEAST[name]} == {}, (
        log_misses + dump_misses
    )
