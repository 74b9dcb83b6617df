"""What redaction hides, what it must leave, and which kernels hold a secret."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.classifiers.text.redact import holds_secret, redact

# Made-up credentials, assembled here so that secret scanners don't flag this file.
GITHUB = "ghp_" + "aB3dE6gH9" * 4
AWS = "AKIA" + "Q7W2E9R4T6Y1U8I3"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiI3NyJ9.c2lnbmF0dXJlLXg"
MONERO = "4" + ("8Bq7xVn3KdRt5Wm" * 7)[:94]
ETHER = "0x" + "9fA3" * 10
BITCOIN = "1Kq7xVn3KdRt5WmZp2Hc8YbFg4Js6TuEa"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_LINE}\nQm9k==\n-----END RSA PRIVATE KEY-----"

HIDDEN = [
    ("/home/k.tanaka/a.cl:3:1: error", "/home/user/a.cl:3:1: error"),
    ("-I/home/ana -DX=1", "-I/home/user -DX=1"),
    ("It is in /home/ana.", "It is in /home/user."),
    ("‘/home/józef’", "‘/home/user’"),
    ("/home/username/x /home/user2/x /home/user.b/x", "/home/user/x /home/user/x /home/user/x"),
    ("/Users/ana/Library", "/Users/user/Library"),
    ("/run/media/ana/disk/a.cl", "/run/media/user/disk/a.cl"),
    (r"C:\Users\Ana de la Cruz\AppData", r"C:\Users\user\AppData"),
    (r"C:\Users\o'neil\x", r"C:\Users\user\x"),
    (r"c:\users\ana\x", r"c:\users\user\x"),
    (r"C:\\Users\\ana\\x", r"C:\\Users\\user\\x"),
    (r"PS C:\Users\ana> clinfo", r"PS C:\Users\user> clinfo"),
    ("C:/Users/Ana Cruz/x /mnt/c/Users/ana/x", "C:/Users/user/x /mnt/c/Users/user/x"),
    (r"\/home\/ana\/x", r"\/home\/user\/x"),
    (r"in /home/ana\nerror", r"in /home/user\nerror"),
    ("\x1b[1m/home/ana\x1b[0m", "\x1b[1m/home/user\x1b[0m"),
    ("Ana <ana.cruz+cl@mail.uni-x.de>.", "Ana <user@example.org>."),
    ("write to ana@uchile.cl.", "write to user@example.org."),
    (r"line\nana@mail.com", r"line\nuser@example.org"),
    ("ana@box:~/src$ make", "user@host:~/src$ make"),
    ("(env) [ana@box-2 build]$ make", "(env) [user@host build]$ make"),
    ("ana@Anas-MacBook build % make", "user@host build % make"),
    ("ana@PC MINGW64 /c/x", "user@host MINGW64 /c/x"),
    ("root@4f2a9c:/app# ls", "user@host:/app# ls"),
    ("┌──(ana㉿kali)-[~]", "┌──(user㉿host)-[~]"),
    ("\x1b[01;32mana@box\x1b[00m:\x1b[01;34m~\x1b[00m$", "\x1b[01;32muser@host\x1b[00m:\x1b[01;34m~\x1b[00m$"),
    ("$ ssh ana@10.0.0.7", "$ ssh user@host"),
    ("https://ana:p@ss@git.corp.com/x", "https://[redacted]@git.corp.com/x"),
    ("redis://:hunter2@cache:6379", "redis://[redacted]@cache:6379"),
    (f"using {GITHUB}.", "using [redacted]."),
    (f"\x1b[33m{AWS}\x1b[0m", "\x1b[33m[redacted]\x1b[0m"),
    (rf"a\n{JWT}", r"a\n[redacted]"),
    ("DB_PASSWORD=hunter2 ./run", "DB_PASSWORD=[redacted] ./run"),
    ("password: hunter", "password: [redacted]"),
    ("password = hunter2", "password = [redacted]"),
    ('{"password": "two words", "n": 1}', '{"password": "[redacted]", "n": 1}'),
    (r"{\"api_key\": \"k\"}", r"{\"api_key\": \"[redacted]\"}"),
    ("run --password hunter --gpu 1", "run --password [redacted] --gpu 1"),
    ("/x?access_token=qwertyuiop&page=2", "/x?access_token=[redacted]&page=2"),
    ("Server=db;Pwd=hunter2;Port=1", "Server=db;Pwd=[redacted];Port=1"),
    ("Authorization: Basic YW5hOmh1bnRlcjI=", "Authorization: Basic [redacted]"),
    ("Cookie: session=abc; theme=dark", "Cookie: [redacted]"),
    (f"login {MONERO}.rig1", "login [redacted].rig1"),
    (f"\x1b[1;37m{MONERO}", "\x1b[1;37m[redacted]"),
    (f"to {ETHER} and {BITCOIN}", "to [redacted] and [redacted]"),
    (
        "m -o stratum+tcp://eu.x.org:3333 -u ana.rig -p x",
        "m -o stratum+tcp://eu.x.org:3333 -u [redacted] -p [redacted]",
    ),
    ('"pools": [{\n"user": "ana",\n"pass": "x"', '"pools": [{\n"user": "[redacted]",\n"pass": "[redacted]"'),
    (PEM, "-----BEGIN RSA PRIVATE KEY-----\n[redacted]\n[redacted]\n-----END RSA PRIVATE KEY-----"),
    (f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\nerror: x", "-----BEGIN PRIVATE KEY-----\n[redacted]\nerror: x"),
    ("İİİ password=hunter2", "İİİ password=[redacted]"),
]
KEPT = [
    "undefined reference to `clCreateCommandQueueWithProperties@OPENCL_2.0'",
    "memcpy@@GLIBC_2.14 clFinish@plt _clGetPlatformIDs@12 ?run@Queue@cl@@QEAAXXZ",
    "i8 addrspace(2)* ()* @llvm.amdgcn.dispatch.ptr, call void@llvm.trap",
    "Intel(R) Core(TM) i5-4590 CPU @ 3.30GHz, signo=signo@entry=6) at raise.c:26",
    "/opt/homebrew/opt/llvm@15/lib go/pkg/mod/x@v1.2.3/cl.go user@1000.service main@kernel.cl:12",
    "git@github.com:org/repo.git ssh://git@example.com/x https://example.com/users/docs https://x.org:8080/a@b",
    "/tmp/comgr-b9fdf3/input/a.cl /cache/33aa4b2fcb5e000157b6aa2b56b3edb72e47d393.bin",
    "kcache/AB/CDEFGHIJKLMNOPABCDEFGHIJKLMNOPABCDEFGHI/program.bc _ZN4llvm3sys15PrintStackTraceERNS_11raw_ostreamEi",
    "error: expected ';' before '}' token",
    "error: unexpected token: identifier",
    "error: invalid token at start of a preprocessor expression",
    "Unexpected token: 'kernel_main'",
    "BOS token = 1 '<s>', eos_token=128001, 3.2 ms per token, 256 tokens",
    "-D PASSWORD_LENGTH=55 -DKEY=3 -D PASS=2 PWD=/opt/x",
    "Running pass 'AMDGPU DAG->DAG Pattern Instruction Selection' on function '@sum'",
    "Pass: 3, render pass: shadows, bypass=off",
    "Maximum password length supported by kernel: 256",
    "    const uint password = words[gid];",
    "    secret = state;",
    "error: use of undeclared identifier 'password'",
    "thread pool: 4 threads, mkdir -p build, pip install -U x",
    r"/home/linuxbrew/.linuxbrew C:\Users\Public\x /Users/Shared/x src/media/codec/a.c",
    "task-queue-0123456789abcdef0123456789 OpenCL 2.1 AMD-APP (3380.4) error -11 0x00007ffff79f6472",
]


@pytest.mark.parametrize(("text", "expected"), HIDDEN)
def test_private_text_is_hidden_once_and_for_all(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize("text", KEPT)
def test_look_alikes_survive(text):
    assert redact(text) == text


def test_a_json_string_stays_valid_json():
    inner = json.dumps({"path": "C:\\Users\\ana\\a.cl", "password": "hunter2", "key": PEM})
    outer = json.loads(redact(json.dumps({"log": inner})))
    assert json.loads(outer["log"])["path"] == "C:\\Users\\user\\a.cl"
    assert not any(word in outer["log"] for word in ("hunter2", KEY_LINE))


PIECES = [text for text, _ in HIDDEN] + KEPT


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "\r\n", "\t"])), max_size=6))
def test_redacting_again_changes_nothing(pieces):
    once = redact("".join(piece + gap for piece, gap in pieces))
    assert redact(once) == once


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.one_of(st.sampled_from([*PIECES, "\n", "\r", "@", '"', "password="]), st.text(max_size=3))))
def test_lines_survive(pieces):
    text = "".join(pieces)
    assert [redact(text).count(end) for end in "\r\n"] == [text.count(end) for end in "\r\n"]


@pytest.mark.parametrize(
    "line",
    [
        f"// {GITHUB}",
        f'constant char id[] = "{AWS}";',
        f"/*\n{PEM}\n*/",
        "// from https://ana:hunter2@git.corp.com/kernels",
        '#define API_KEY "q8Zr2LmX0vTk7Wd4"',
        "// password: Tr0ub4dor#3x",
    ],
)
def test_a_kernel_with_a_credential_holds_a_secret(line):
    assert holds_secret(f"{line}\nkernel void k() {{}}")


@pytest.mark.parametrize(
    "line",
    [
        "// Copyright Ana Cruz <ana@mail.com>, /home/ana/src",
        f"// Donations: {BITCOIN}",
        "#define PASSWORD_LENGTH 55\nuint password = words[gid]; uint token = sha256_round_12;",
        'constant char *password = "password123";',
        "ulong secret = 0x9e3779b97f4a7c15UL, private_key = key_buffer0[1];",
        "struct { uint secret:16; }; pass = 3; if (password == candidate0001) return;",
    ],
)
def test_an_ordinary_kernel_holds_none(line):
    assert not holds_secret(f"{line}\nkernel void k() {{}}")
