"""Each file in cases/ holds broken kernels of one family. A wrong fix is mended by adding one.

A case has a `source` and may have `options`, `headers` and `targets`. It then says that it is `unfixable`, or what
the best fix `has` and `lacks`, says in its `caveat`, and `computes` on PoCL (see tests/support/execute.py). The fix
must name the file's family; a case with several faults lists all their `families` in order.
"""

import functools
import tomllib
from pathlib import Path

import pytest

from tests.support.compilers import compiler, device
from tests.support.execute import execute
from worker.fixers import find_fixes
from worker.model import Program

CASES = {
    f"{path.stem}/{name}": {"family": path.stem, "targets": ["rusticl"]} | case
    for path in sorted(Path(__file__).with_name("cases").glob("*.toml"))
    for name, case in tomllib.loads(path.read_text(encoding="utf-8")).items()
}
DEVICES = {"device-1.2": {}, "device-fp16": {"extensions": ["cl_khr_fp16"], "fp16": True}}
EVERY_DIALECT = "syntax-error/many-faults-behind-line-marks"


@functools.cache
def target(name):
    return device(**DEVICES[name]) if name in DEVICES else compiler(name)


def program_of(case):
    return Program(case["source"], case.get("options", ""), case.get("headers", {}))


def check(case, on, caplog):
    program = program_of(case)
    failed = on.build(program)
    assert failed.state == "failed"
    changes = find_fixes(program, failed, on)
    assert not [record for record in caplog.records if record.exc_info]
    if case.get("unfixable"):
        assert changes == []
        return
    assert changes, failed.log
    best = changes[0]
    assert case["family"] in best.families
    if "families" in case:
        assert best.families == case["families"]
    assert on.build(best.program).state == "built"
    fixed = "\n".join([best.program.source, best.program.options, *best.program.headers.values()])
    assert [text for text in case.get("has", []) if text not in fixed] == [], fixed
    assert [text for text in case.get("lacks", []) if text in fixed] == [], fixed
    assert case.get("caveat", "") in (best.caveat or "")
    if "computes" in case:
        assert execute(best.program, case.get("arguments", ()), case.get("element", "float32")) == case["computes"]


@pytest.mark.parametrize(("name", "on"), [(name, on) for name, case in CASES.items() for on in case["targets"]])
def test_case(name, on, caplog):
    check(CASES[name], target(on), caplog)


@pytest.mark.parametrize("on", ["pocl-3.0", "pocl-3.1", "new-pocl", "oclgrind", "device-1.2"])
def test_several_faults_in_each_dialect(on, caplog):
    check(CASES[EVERY_DIALECT], target(on), caplog)
