"""Which skips `.ci/run` lets pass."""

import subprocess
import sys

import pytest

from tests.support.needs import ROOT


@pytest.mark.parametrize(
    ("need", "flags", "passes"),
    [
        ("shared('no-such-file')", [], False),
        ("shared('no-such-file')", ["--without-shared"], True),
        ("program('no-such-program')", ["--without-shared"], False),
    ],
)
def test_only_a_missing_shared_folder_can_be_excused(tmp_path, need, flags, passes):
    test = tmp_path / "test_it.py"
    test.write_text(f"from tests.support import needs\ndef test_it(): needs.{need}\n")
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "tests.support.no_skips"]
    done = subprocess.run([*command, "--no-skips", *flags, test], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "--no-skips forbids" in done.stdout) == (0 if passes else 1, not passes), done.stdout
