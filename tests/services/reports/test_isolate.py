import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app import classifiers
from app.services.errors import Invalid, Unavailable
from app.services.reports import analysis, diagnose, isolate, queries
from tests.support.pastes import STRANGER, collision, families_folder, family, oddity, send

PADDING = "compiling one more kernel\n" * 3000
BIG = isolate.LARGE + 1


def test_only_large_work_leaves_the_process(ctx):
    assert isolate.call(ctx, isolate.LARGE, os.getpid) == os.getpid() != isolate.call(ctx, BIG, os.getpid)


def test_a_large_paste_is_never_read_here(make_ctx, tmp_path, monkeypatch):
    ctx = make_ctx(families_dir=families_folder(tmp_path / "families", family("widget", "frobnicator")))
    text = PADDING + collision()
    expected = classifiers.diagnose(text)
    monkeypatch.delattr(analysis.classifiers, "read")
    assert diagnose.diagnose(ctx, STRANGER, text) == expected
    assert send(ctx, PADDING + oddity()).family == "widget"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_viewing_a_large_report_starts_no_process(any_ctx, monkeypatch, end):
    numbered = "".join(f"step {number} of many\n" for number in range(1, 6001))
    sent = send(any_ctx, (numbered + oddity() + numbered).replace("\n", end))
    monkeypatch.delattr(subprocess, "Popen")
    log = queries.report_page(any_ctx, STRANGER, sent.id).log
    lines = {line.number: line for part in log for line in part.lines}
    assert [number for number, line in lines.items() if line.mark == "deciding"] == [6002]
    assert lines[6000].text == "step 6000 of many"
    assert lines[6400].text == "step 398 of many"
    assert sum(len(part.lines) + part.omitted for part in log) == 12002


def test_a_childs_refusal_reaches_the_caller(ctx):
    with pytest.raises(Invalid, match="binary"):
        diagnose.diagnose(ctx, STRANGER, "\x01\x02" * BIG)


def test_a_child_that_dies_or_hangs_costs_only_its_request(ctx, monkeypatch):
    with pytest.raises(Unavailable):
        isolate.call(ctx, BIG, os._exit, 1)
    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(isolate, "_SECONDS", 0.2)
        isolate.call(ctx, BIG, time.sleep, 200)
    assert isolate.call(ctx, BIG, abs, -1) == 1


def test_a_childs_processor_time_is_limited_and_its_waiting_is_not(ctx, monkeypatch):
    monkeypatch.setattr(isolate, "_SECONDS", 1)
    monkeypatch.setattr(isolate, "WALL_FACTOR", 1000)
    assert isolate.call(ctx, BIG, time.sleep, 1.2) is None
    with pytest.raises(Unavailable):
        isolate.call(ctx, BIG, exec, "while True: pass")


def test_the_queue_is_bounded(make_ctx, tmp_path):
    ctx, gate = make_ctx(large_paste_queue=0), tmp_path / "gate"
    os.mkfifo(gate)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(isolate.call, ctx, BIG, Path.read_text, gate)
        with gate.open("w") as opened:
            with pytest.raises(Unavailable, match="Too many"):
                isolate.call(ctx, BIG, abs, -1)
            assert diagnose.diagnose(ctx, STRANGER, collision()).findings
            opened.write("done")
        assert first.result() == "done"


def test_one_address_cannot_fill_the_queue(make_ctx):
    slots = isolate._Slots(make_ctx(large_paste_workers=9))
    for _ in range(2):  # The places are given back.
        with slots.held("one"), slots.held("one"), slots.held("other"), pytest.raises(Unavailable, match="Too many"):
            slots.held("one").__enter__()


def test_a_child_ends_with_its_parent():
    work = "import sys, time; print('working', file=sys.stderr, flush=True); time.sleep(600)"
    code = f"from app.services.reports import isolate; isolate._in_child(exec, ({work!r},))"
    with subprocess.Popen([sys.executable, "-I", "-c", code], stderr=subprocess.PIPE, text=True) as parent:
        assert parent.stderr.readline() == "working\n"
        parent.kill()
        # The child shares this pipe, which ends only when both have.
        assert parent.communicate(timeout=60)[1] == ""
