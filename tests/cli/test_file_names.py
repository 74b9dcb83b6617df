"""A file's name never carries escape codes to the terminal."""

import os
import subprocess

import pytest

from tests.support.needs import CLTRIAGE

NAME = "odd\x1b[2J\x1b]0;x\x07name"


@pytest.mark.parametrize("command", ["diagnose", "reproduce", "targets", "export"])
def test_a_name_is_printed_without_its_escape_codes(command, tmp_path):
    environ = os.environ | {"CLTRIAGE_DATA_DIR": str(tmp_path / "data")}
    if command == "export":
        subprocess.run([CLTRIAGE, "token", "create", "first"], env=environ, capture_output=True, check=True)
    done = subprocess.run([CLTRIAGE, command, NAME], cwd=tmp_path, env=environ, capture_output=True, text=True)
    assert "odd" in done.stderr
    assert not {"\x1b", "\x07"} & set(done.stdout + done.stderr)
