"""Programs read from this machine's files, and built in the sandbox."""

import pytest

from app.classifiers import InputError
from tests.support.compilers import compiler, target_ids
from tests.support.files import write
from worker.sources import disk
from worker.sources.disk import Reader, Recipe
from worker.sources.staging import StagedCompiler

USES = "__kernel void k(__global int *o) { int right[A == 1 ? 1 : -1]; o[0] = A; }\n"
RIGHT, WRONG = "#define A 1\n", "#define A 2\n"
STRINGS = "-D XM2S(x)=#x -D M2S(x)=XM2S(x)"

# Each project's `src/k.cl` builds only if it gets the header that a compiler would give it.
PROJECTS = {
    "beside the source": ('#include "a.h"', {"src/a.h": RIGHT, "inc/a.h": WRONG}, "-I inc"),
    "angle brackets": ("#include <a.h>", {"src/a.h": WRONG, "inc/a.h": RIGHT}, "-Iinc"),
    "up from the source": ('#include "../a.h"', {"a.h": RIGHT, "src/a.h": WRONG}, ""),
    "out of the working folder": ('#include "../../up.h"', {"../up.h": RIGHT}, ""),
    "beside a header": ('#include "x/b.h"', {"src/x/b.h": '#include "a.h"', "src/x/a.h": RIGHT, "src/a.h": WRONG}, ""),
    "the first -I": ('#include "a.h"', {"one/a.h": RIGHT, "two/a.h": WRONG}, "-I one -I two"),
    "a quoted -I": ('#include "a.h"', {"my héaders/a.h": RIGHT}, '-I "HERE/my héaders"'),
    "not the source's folder": (
        '#include "a.h"\n#include "b.h"',
        {"src/a.h": "", "two/b.h": '#include "a.h"', "one/a.h": RIGHT},
        "-I one -I two",
    ),
    "hashcat's macros": (
        "#include M2S(P/b.h)\n#define LATER M2S(P/a.h)\n#include LATER // last",
        {"lib/b.h": "", "lib/a.h": RIGHT},
        f"-D P=HERE/lib {STRINGS}",
    ),
    "a macro from a header": ('#include "b.h"\n#include F', {"src/b.h": '#define F "../a.h"', "a.h": RIGHT}, ""),
    "a macro under #if": (
        '#if N\n#define F "../a.h"\n#else\n#define F "b.h"\n#endif\n#include F',
        {"a.h": RIGHT, "src/b.h": WRONG},
        "-D N=1",
    ),
    "__has_include": ('#if __has_include("b.h")\n#define A 1\n#endif', {"src/b.h": ""}, ""),
    "a missing one under #if": ('#if 0\n#include <metal_stdlib>\n#endif\n#include "a.h"', {"a.h": RIGHT}, ""),
    "a cycle, once each": (
        '#include "a.h"\n#include "../src/a.h"',
        {"src/a.h": '#pragma once\n#include "a.h"\nenum { A = 1 };'},
        "",
    ),
    "named like the driver's file": ('#include "input.cl"', {"input.cl": RIGHT}, ""),
}


def build(folder, recipe, on="rusticl"):
    program, layout = Reader(folder).read(recipe)
    return StagedCompiler(compiler(on), layout).build(program)


@pytest.mark.parametrize("name", PROJECTS)
def test_includes_resolve_as_a_compiler_resolves_them(name, tmp_path):
    includes, files, options = PROJECTS[name]
    home = write(tmp_path / "project", {"src/k.cl": f"{includes}\n{USES}", **files})
    outcome = build(home, Recipe(("src/k.cl",), options.replace("HERE", str(home))))
    assert outcome.state == "built", outcome.log


def test_joined_files_each_include_from_their_own_folder(tmp_path):
    files = {"a/1.cl": '#include "n.h"', "a/n.h": "#define B 1", "b/2.cl": f'#include "n.h"\n{USES}'}
    write(tmp_path, files | {"b/n.h": "#define A B"})
    assert build(tmp_path, Recipe(("a/1.cl", "b/2.cl"))).state == "built"


@pytest.mark.parametrize("on", target_ids())
def test_each_compiler_finds_the_headers_and_names_them(on, tmp_path):
    write(tmp_path, {"src/k.cl": '#include "../my lib/a.h"\n', "my lib/a.h": "\nint f(void) { return absent; }\n"})
    assert " my lib/a.h:2:22" in " " + build(tmp_path, Recipe(("src/k.cl",)), on).log.replace("\n", " ")


def test_only_what_is_included_is_read(tmp_path):
    write(tmp_path, {"k.cl": '#include "a.h"\n// #include "b.h"\n', "a.h": "1", "b.h": "2", ".env": "3"})
    assert Reader(tmp_path).read(Recipe(("k.cl",)))[0].headers == {"a.h": "1"}


def test_a_strangers_kernel_cannot_include_any_file(tmp_path):
    home = write(tmp_path, {"id_rsa": "secret", "key.h": "secret", "project/k.cl": ""}) / "project"
    (home / "link.h").symlink_to(tmp_path / "id_rsa")
    names = ["../id_rsa", "link.h", f"{tmp_path}/key.h", "/proc/self/environ", "/dev/zero", "a\0b"]
    recipe = Recipe(text="".join(f'#include "{name}"\n' for name in names))
    assert Reader(home).read(recipe)[0].headers == {}


def test_a_program_may_be_far_larger_than_a_report(tmp_path):
    headers = {f"{number}.h": "// A line of a table.\n" * 700 for number in range(400)}
    write(tmp_path, headers | {"k.cl": "".join(f'#include "{name}"\n' for name in headers) + "// More.\n" * 300_000})
    assert len(Reader(tmp_path).read(Recipe(("k.cl",)))[0].headers) == 400


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        (Recipe(("absent.cl",)), "cannot read absent.cl: No such file"),
        (Recipe(("inc",)), "cannot read inc: Is a directory"),
        (Recipe(("empty.cl",), prelude="#define A"), "empty.cl: The kernel is empty"),
        (Recipe(("k.cl",), include=("absent",)), "absent: there is no such folder"),
        (Recipe(("k.cl",), include=("inc",)), "With inc/b.h, the program is larger than the limit"),
        (Recipe(text='#include "image.h"'), "image.h: The kernel is not text"),
    ],
)
def test_what_cannot_be_taken_is_named(recipe, words, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "MAX_HEADERS", 1)
    files = {"k.cl": '#include "a.h"\n#include "b.h"', "inc/a.h": "", "inc/b.h": "", "empty.cl": "\n"}
    with pytest.raises(InputError, match=words):
        Reader(write(tmp_path, files | {"image.h": b"\x89PNG"})).read(recipe)
