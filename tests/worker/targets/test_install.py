"""`scripts/install-compilers` on a release that lacks some packages. Small scripts stand for apt and pip."""

import subprocess

from tests.support import needs

PROGRAMS = {
    "id": "echo 1000",
    "sudo": 'exec "$@"',
    "dpkg-query": "exit 1",
    "apt-cache": "case $2 in oclgrind | intel-* | clang-1[45]) echo Candidate: none ;; *) echo Candidate: 1 ;; esac",
    "apt-get": 'echo "apt-get $*"',
    "python3": "exit 1",
}


def test_what_is_offered_is_installed_and_the_rest_is_named(tmp_path):
    needs.program("sh")
    for name, body in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "HOME": str(tmp_path)}
    printed = subprocess.check_output([needs.ROOT / "scripts/install-compilers"], env=environment, text=True)
    installed, _, lacking = printed.partition("Not installed:")
    assert installed.split()[-5:] == [
        "pocl-opencl-icd",
        "mesa-opencl-icd",
        "libamd-comgr3",
        "clang-16",
        "libclc-16-dev",
    ]
    assert [line.split(":")[0] for line in lacking.splitlines()[1:4]] == [
        "  - Oclgrind",
        "  - Intel's compiler",
        "  - NVIDIA's ptxas",
    ]
