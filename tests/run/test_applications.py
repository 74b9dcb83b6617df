"""Debian's programs, which know nothing of cltriage."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from tests.support import needs
from tests.support.watched import NO_REPRODUCTION, environment, run


def test_clpeak_is_unharmed(tmp_path):
    result = run(tmp_path, needs.program("clpeak"), "--kernel-latency")
    assert (result.exit, result.diagnosis["outcome"]) == (0, "no-failure")
    assert "Kernel launch latency" in result.out
    assert "Builds, compiles and links: 1" in result.text


def test_clinfo_prints_the_same_and_its_many_probes_are_not_blamed(tmp_path):
    command = (needs.program("clinfo"),)
    result = run(tmp_path, *command, driver="rusticl")
    assert result.out == subprocess.check_output(command, env=environment("rusticl"), text=True)
    assert result.diagnosis["outcome"] == "no-failure"
    assert "clCreateContextFromType" in result.text


def test_a_fault_planted_in_hashcats_kernels_is_found_at_its_line(tmp_path):
    """A copy of hashcat reads its kernels from its own folder. It compiles `shared.cl` first."""
    hashcat = shutil.copy(needs.program("hashcat"), tmp_path)
    for entry in Path("/usr/share/hashcat").iterdir():
        if entry.name != "OpenCL":
            (tmp_path / entry.name).symlink_to(entry)
    shutil.copytree("/usr/share/hashcat/OpenCL", tmp_path / "OpenCL")
    header = tmp_path / "OpenCL/inc_platform.cl"
    lines = [*header.read_text().splitlines(), "float planted(float half) { return half; }"]
    files = {"words": "hello\n", "OpenCL/inc_platform.cl": "\n".join(lines) + "\n"}
    command = (hashcat, "-m", "0", "--potfile-disable", hashlib.md5(b"hello").hexdigest(), "words")
    result = run(tmp_path, *command, files=files, variables=NO_REPRODUCTION)
    assert (result.cause["family"], result.diagnosis["environment"]["application"]) == (
        "reserved-identifier",
        "hashcat",
    )
    assert f"inc_platform.cl:{len(lines)}:" in result.cause["evidence"][0]["text"]
    assert "clCompileProgram failed" in result.text
