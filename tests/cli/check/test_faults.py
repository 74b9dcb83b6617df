"""Faults at their real places, limitations, SARIF and the baseline."""

import json

GOOD = "__kernel void k(__global float *o) { o[0] = 1; }\n"
BAD = "__kernel void k(__global float *o) {\n  o[0] = ABSENT;\n}\n"
DOUBLE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n__kernel void k(__global double *o) { o[0] = sqrt(o[1]); }\n"


def results(folder):
    """The level, file and line of each result in out.sarif."""
    document = json.loads((folder / "out.sarif").read_text())
    (run,) = document["runs"]
    assert document["version"] == "2.1.0"
    assert {result["ruleId"] for result in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    places = [(result["level"], result["locations"][0]["physicalLocation"]) for result in run["results"]]
    return [(level, place["artifactLocation"]["uri"], place["region"]["startLine"]) for level, place in places]


def test_faults_have_their_real_names_and_lines(project, check):
    files = {
        "a.cl": '#line 500\n#include "my inc/a.h"\nint a(void) { return IN_A; }',
        "my inc/a.h": "\r\n\r\nint h(void) { return IN_HEADER; }\r\n",
        "b.opencl": '// A licence.\n\nR"(\nint b(void) { return IN_B; }\n)"\n',
        "host.c": '#include <stdio.h>\nchar *s =\n  "kernel void k() {\\n"\n  "\\tint c = IN_HOST; }\\n";\n',
    }
    programs = (
        "\n- sources: [a.cl, b.opencl, host.c]\n  prelude: |\n    #define N 1\n    constant int p = IN_PRELUDE;\n"
    )
    folder = project(programs, files)
    ran = check("--json", "--sarif", "out.sarif", on="rusticl,pocl-3.0")
    assert ran.status == 1
    for build in ran.lines[0]["builds"]:
        for place in ("<prelude>:2:18:", "my inc/a.h:3:22:", "a.cl:3:22:", "b.opencl:4:22:", "host.c:4:14:"):
            assert place in build["log"]
    expected = [(".github/cltriage.yml", 5), ("my%20inc/a.h", 3), ("a.cl", 3), ("b.opencl", 4), ("host.c", 4)]
    assert results(folder) == [("error", *place) for place in expected]


def test_a_fault_in_a_shared_header_is_told_once(project, check):
    project("[{each: '*.cl'}]", {f"{name}.cl": f'#include "bad.h"\n// {name}\n' for name in "abc"} | {"bad.h": BAD})
    ran = check()
    assert ran.out.startswith("bad.h:2:10: error: use of undeclared identifier 'ABSENT' [undeclared-identifier]\n")
    assert "      o[0] = ABSENT;\n             ^\n" in check(on="rusticl,oclgrind").out
    assert ran.out.count("error:") == 1 and "In a.cl and 2 more programs, on rusticl." in ran.out


def test_an_error_with_no_place_is_given_the_source(project, check):
    source = "int f(void);\n__kernel void k(__global int *o) { o[0] = f(); }\n"
    folder = project("[{each: k.cl}]", {"k.cl": source})
    assert check("--sarif", "out.sarif", on="pocl-3.0").status == 1
    assert results(folder) == [("error", "k.cl", 1)]


def test_a_targets_limit_does_not_fail_the_check(project, check):
    folder = project("[{each: k.cl}]", {"k.cl": DOUBLE})
    ran = check("--json", "--sarif", "out.sarif")
    assert ran.status == 0 and ran.lines[0]["builds"][0]["limitation"] and ran.lines[0]["fixes"] == []
    assert {level for level, _, _ in results(folder)} == {"note"}
    assert "k.cl: not built on rusticl." in check().out


def test_the_baseline_holds_known_failures_and_no_others(project, check):
    folder = project("[{each: '*.cl'}]", {"bad.cl": BAD, "good.cl": GOOD})
    known = ("--baseline", "known.json")
    assert check().status == 1
    assert check(*known, "--update-baseline").status == 0
    (folder / "bad.cl").write_text("// Moved down.\n" + BAD)
    ran = check(*known, "--json", "--sarif", "out.sarif")
    assert (ran.status, ran.lines[0]["known"]) == (0, ["rusticl"])
    assert json.loads((folder / "out.sarif").read_text())["runs"][0]["results"][0]["suppressions"]
    assert check(*known, on="oclgrind").status == 1
    for name in ("OTHER", "ABSENT"):
        (folder / "bad.cl").write_text(BAD + f"int f(void) {{ return {name}; }}\n")
        ran = check(*known)
        assert ran.status == 1 and "bad.cl:4:" in ran.out and "bad.cl:2:" not in ran.out
    (folder / "bad.cl").write_text(GOOD)
    assert "1 failure of the baseline did not appear" in check(*known).out


def test_updating_the_baseline_keeps_what_was_not_tried(project, check):
    folder = project("[{each: '*.cl'}]", {"a.cl": BAD, "b.cl": BAD})

    def known():
        failures = json.loads((folder / ".github/cltriage-baseline.json").read_text())["failures"]
        return [(each["program"], each["target"]) for each in failures]

    check("--update-baseline", on="rusticl,oclgrind")
    assert len(known()) == 4 and check().status == 0
    (folder / "a.cl").write_text(GOOD)
    (folder / "b.cl").unlink()
    check("--update-baseline")
    assert known() == [("a.cl", "oclgrind")]
