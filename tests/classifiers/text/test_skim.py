"""A long log is skimmed, and gives the diagnosis that reading all of it would."""

import pytest

from app.classifiers import diagnose
from app.classifiers.text import skim
from tests.support.needs import shared

PROGRESS = "".join(
    f"[{n // 20:3}%] c++ -Werror -o CMakeFiles/opencl.dir/part_{n}.cpp.o -c src/part_{n}.cpp\n" for n in range(2000)
)
PASTES = [
    "<kernel>:12:7: error: use of undeclared identifier 'WIDTH'\n    out[WIDTH] = 0;\n        ^",
    "Build options: -D dim=0\n" + PROGRESS + "/usr/include/clc/clc.h:1:51: error: expected ')'\n"
    "<command line>:1:13: note: expanded from here",
    "Number of platforms                               0",
    "progress\r10%\r20%\rclEnqueueNDRangeKernel: -54",
    "Segmentation fault (core dumped)",
]


def skimmed_and_whole(paste, monkeypatch):
    text = f"{PROGRESS}{paste}\n{PROGRESS}"
    assert len(text) > skim.LONG
    skimmed = diagnose(text)
    monkeypatch.setattr(skim, "LONG", 2 * len(text))
    return skimmed, diagnose(text)


@pytest.mark.parametrize("paste", PASTES, ids=range(len(PASTES)))
def test_a_failure_amid_progress_keeps_its_lines_and_surroundings(paste, monkeypatch):
    skimmed, whole = skimmed_and_whole(paste, monkeypatch)
    assert skimmed == whole


def test_a_clinfo_amid_progress_is_read_whole(monkeypatch):
    dump = shared("clinfo/02-intel-cpu-and-gpu.txt").read_text(encoding="utf-8")
    skimmed, whole = skimmed_and_whole(dump, monkeypatch)
    assert skimmed.platforms and skimmed == whole


def test_progress_is_passed_over_and_trouble_never_is():
    text = f"{PROGRESS}it failed\n" * 8
    stretches = list(skim.worth_reading(text, ["opencl"]))
    assert sum(len(stretch) for _, stretch in stretches) < len(text) / 8
    assert sum(stretch.count("it failed") for _, stretch in stretches) == 8
    lines = text.split("\n")
    assert all(stretch.startswith(lines[before] + "\n") for before, stretch in stretches)
