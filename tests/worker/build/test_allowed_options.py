"""Which build options reach a compiler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.build.allowed_options import check, split


@pytest.mark.parametrize(
    "options",
    [
        "-cl-std=CL1.1 -D dim_t=long -D dim=0 -DX -U Y",
        "-cl-fast-relaxed-math -w -Werror -Wno-unused -O3 -g",
        "-cl-nv-verbose --unknown -opt-disable -cl-fast-math -fno-bin-source -mcpu=gfx1030 -inline-all",
        '-D NAME="a b" -D "SUM(a,b)=(a + b)" -DPATH=/opt/data -D RATIO="1 / 2" -DLOW="x -1/2"',
        "-D SCALE=0,5f -I include -Isrc/cl stray",
        "\u2013cl-mad-enable -D",
    ],
)
def test_harmless_options_pass_as_written(options):
    assert check(options).passed == options
    assert check(options).withheld == []


@pytest.mark.parametrize(
    "option",
    [
        *("-include /etc/hostname", "-include/etc/hostname", "--include=secret.h", "-imacros x.h", "-isystem /srv"),
        *("-Xclang -load", "-Xclang=-load", "-load plugin.so", "-fplugin=x.so", "-fpass-plugin=x.so", "-mllvm -debug"),
        *("@arguments", "-o out", "-oout.bc", "-o/srv/out", "-MF deps", "-MD", "-save-temps", "-B tools", "-Btools"),
        *("-Wl,-T,script", "-Wp,-include,x", "--config x.cfg", "--sysroot=/", "-ivfsoverlay map.yaml", "-cc1"),
        *("-fsanitize-ignorelist=x", "-fmodules", "-s source.cl", "-igc_opts 'Dump=1'", "-E", "-###", "--version"),
        *("/etc/hostname", "../other/kernel.cl", "-unknown=/srv/x", '"-include" x.h', "-D\0"),
        *('-DX="1 -include /etc/hostname"', '-D "X @arguments"', "-D 'X -Xclang -load'"),
    ],
)
def test_dangerous_options_are_withheld_with_their_values(option):
    checked = check(f"-w {option} -DN=1")
    assert (checked.passed, checked.withheld) == ("-w -DN=1", [option])


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ("-I /home/them/cl -w", "-I . -w"),
        ("-I/home/them/cl", "-I ."),
        ("-I ../up", "-I ."),
        ('-I "C:\\Program Files\\App"', "-I ."),
        ('"-I/a b" -w', "-I . -w"),
        ("-I C:\\Program Files\\App", "-I . Files\\App"),
        ("-I /home/them/my kernels/cl", "-I . kernels/cl"),
    ],
)
def test_the_reporters_include_folders_become_ours(options, passed):
    assert check(options).passed == passed


def test_headers_add_their_folder_once():
    assert check("-w", headers=True).passed == "-I . -w"
    assert check("-I /theirs", headers=True).passed == "-I ."


def test_quotes_hold_words_together_and_strings_stay_strings():
    assert split('-D "A=1 + 2" -DB="x y" -DC="text" "-w"') == ["-D", "A=1 + 2", "-DB=x y", '-DC="text"', "-w"]


@given(st.lists(st.sampled_from(["-D", "-I", "-include", "-Xclang", "@f", "/etc/x", "X", '"', "'", "\\", " ", "\n"])))
def test_no_way_of_splitting_finds_a_dangerous_word(parts):
    passed = check("".join(parts)).passed
    for word in (*passed.split(), *split(passed)):
        assert not word.strip("\"'").startswith(("-include", "-Xclang", "@", "/etc"))
