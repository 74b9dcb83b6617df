"""What redaction hides, what it must leave, and which kernels hold a secret."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.classifiers.text.redact import holds_secret, redact, redact_url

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
    (r"C:\Users\Ana Cruz>clinfo", r"C:\Users\user>clinfo"),
    (r"USERPROFILE=C:\Users\Ana de la Cruz", r"USERPROFILE=C:\Users\user"),
    (r"USERPROFILE=D:\Profiles\acruz", r"USERPROFILE=D:\Profiles\user"),
    (r'cd "C:\Users\Ana Cruz" failed', r'cd "C:\Users\user" failed'),
    (r"C:\Users\ana is not writable", r"C:\Users\user is not writable"),
    ("USER=ana LOGNAME=ana SUDO_USER=bea", "USER=user LOGNAME=user SUDO_USER=user"),
    ("USERNAME=Ana Cruz\nCOMPUTERNAME=ANA-PC", "USERNAME=user\nCOMPUTERNAME=host"),
    ("{'USER': 'ana', 'HOSTNAME': 'n7'}", "{'USER': 'user', 'HOSTNAME': 'host'}"),
    ("HOME=/nfs/phys/ana", "HOME=/nfs/phys/user"),
    (
        "uid=1000(al) gid=1000(al) groups=1000(al),44(video)",
        "uid=1000(user) gid=1000(user) groups=1000(user),44(video)",
    ),
    ("/home/users/ana/a.cl /home/staff/bea", "/home/users/user/a.cl /home/staff/user"),
    ("\nAnas-MacBook:my dir ana$ make", "\nhost:my dir user$ make"),
    ("ana is member of video group", "user is member of video group"),
    ('ana is not member of "render" group', 'user is not member of "render" group'),
    ("/tmp/pyopencl-compiler-cache-v2-uidana-py3.6.9/x", "/tmp/pyopencl-compiler-cache-v2-uiduser-py3.6.9/x"),
    ("cache-v2-uidana", "cache-v2-uiduser"),
    ("Linux anabox 6.1.0-13-amd64 #1 SMP", "Linux host 6.1.0-13-amd64 #1 SMP"),
    ("Mar  3 10:02:11 anabox kernel: amdgpu: reset", "Mar  3 10:02:11 host kernel: amdgpu: reset"),
    ("Mar  3 10:02:11 anabox boinc[811]: no GPU", "Mar  3 10:02:11 host boinc[811]: no GPU"),
    ("EthDcrMiner64 -ewal ana.rig -epsw s3cret", "EthDcrMiner64 -ewal [redacted] -epsw [redacted]"),
    ("ethminer -G -O ana.rig1:s3cret", "ethminer -G -O [redacted]"),
    ("m -o eu.x.org:3333 -u ana -k -p s3cret", "m -o eu.x.org:3333 -u [redacted] -k -p [redacted]"),
    ("m -p s3cret -u ana", "m -p [redacted] -u [redacted]"),
    ("FAHClient --passkey=0f3a --gpu", "FAHClient --passkey=[redacted] --gpu"),
    ("<passkey v='0f3a9c'/>", "<passkey v='[redacted]'/>"),
    ("password=$ecr3t pwd=*x1! passwd=(ab", "password=[redacted] pwd=[redacted] passwd=[redacted]"),
    (
        "<token>abc</token><db_password> a b </db_password>",
        "<token>[redacted]</token><db_password> [redacted] </db_password>",
    ),
    ("curl -u ana:s3cret --user bea:x1 https://x.org", "curl -u [redacted] --user [redacted] https://x.org"),
    ("curl -u 'ana:two words' x", "curl -u '[redacted]' x"),
    ("<user v='ana'/>", "<user v='user'/>"),
    ("Candidates.#1....: summer19 -> winter 20\n", "Candidates.#1....: [redacted]\n"),
    ("java -Ddb.password=hunter -DPASSWORD=hunter2", "java -Ddb.password=[redacted] -DPASSWORD=[redacted]"),
    ("  Server=db;Uid=sa;Pwd=hunter;", "  Server=db;Uid=sa;Pwd=[redacted]"),
    ('    char *password = "hunter2";', '    char *password = "[redacted]";'),
    ("connected to 8.8.4.4, then 5.9.12.3:3333", "connected to [redacted], then [redacted]:3333"),
    ("seen 93.184.216.34 and (12.201.7.130).", "seen [redacted] and ([redacted])."),
    ("inet6 2a01:4f8:c17:b8f::2/64 [2606:4700::1111]:443", "inet6 [redacted]/64 [[redacted]]:443"),
    ("/global/homes/a/ana/x /home/b/bea/x /home/c/src", "/global/homes/a/user/x /home/b/user/x /home/user/src"),
    ("in /users/al/x /afs/x.ch/user/b/bo/x", "in /users/user/x /afs/x.ch/user/b/user/x"),
    (
        "/nix/var/nix/profiles/per-user/al/x MAIL=/var/mail/bo",
        "/nix/var/nix/profiles/per-user/user/x MAIL=/var/mail/user",
    ),
    ("defaulting to '/tmp/runtime-al' SLURM_JOB_USER=bo", "defaulting to '/tmp/runtime-user' SLURM_JOB_USER=user"),
    ("\nAnas-MacBook:dir ana$", "\nhost:dir user$"),
    ("[sudo] password for al: \n[sudo] Passwort für bo: ", "[sudo] password for user: \n[sudo] Passwort für user: "),
    ("sudo usermod -aG render,video al\nvideo:x:44:bo", "sudo usermod -aG render,video user\nvideo:x:44:user"),
    ("drwxr-xr-x 2 al al 4096\n-rw-r--r--. 1 bo video 9", "drwxr-xr-x 2 user user 4096\n-rw-r--r--. 1 user video 9"),
    ("Host name: n7\nRunning under account al", "Host name: host\nRunning under account user"),
    ("System:  Host: n7 Kernel: 6.1.0", "System:  Host: host Kernel: 6.1.0"),
    ("[n7:4411] *** Process received\n", "[host:4411] *** Process received\n"),
    ("password=s3c,ret pwd=s3c&ret\npwd=a1,user=b", "password=[redacted] pwd=[redacted]\npwd=[redacted],user=b"),
    ("sshpass -p s3cret scp; curl -su ana:s3cret x", "sshpass -p [redacted] scp; curl -su [redacted] x"),
    ("https_proxy=ana:s3cret@10.0.0.1:3128", "https_proxy=[redacted]@10.0.0.1:3128"),
    (f"https://discord.com/api/webhooks/1234567/{KEY_LINE}", "https://[redacted]"),
    ("Last login: Mon Mar  3 10:02:11 2025 from 24.13.45.60", "Last login: Mon Mar  3 10:02:11 2025 from [redacted]"),
]
KEPT = [
    "\npython -u bench.py -p all\n./bench -u 4 -p 0\njournalctl -u boinc-client -p err\n",
    "docker run -u root:video --user ubuntu:render x; clang -mllvm -debug-pass=Structure",
    "\npass=(pass+1)%2;\nsecret=seed^mask;\n",
    "Host compiler: MSVC 19.16.27.1, BOINC client 7.16.11.0, Linux version 5.4.0 #1",
    "crw-rw----+ 1 root render 226, 128 renderD128; sudo usermod -aG render $USER; src/user/x/a.c",
    "-DNUM_PASS=2 -D MAX_PASSWORD=32 -DSECRET=0x1F -D TOKEN=uint16 -DPASS=first -DUSER=fast -D PWD=(N*4)",
    "-DPASSWORD=SHA256_BLOCK_WORDS -D API_KEY=KEY_A -DLAST_PASS=1.5f",
    "for (int pass=0; pass<2; pass++) {",
    "   12 |   uint n=1, password=length, secret=seed+1;",
    "\n    state.secret=other;",
    "\n\tx = ok ? password : fallback2;",
    "\nsecret=mix2;\n       ^\n",
    "password=$DB_PASSWORD token=${TOKEN} password=**** password=<password> <token></token>",
    "docker run -u 1000:1000 -p 8080:80 x; wget -O C:\\x; gcc -O2 -o a:b",
    "link -OUT:a.exe; python -u run.py; -print-pass all",
    "uid=0(root) gid=0(root) USER=root JAVA_HOME=/usr/lib/jvm",
    "Driver Version 22.19.162.4, 31.0.101.4502, 1.2.0.25, v45.3.2.1, libx.so.45.1.2.3, pkg-91.2.3.4, 4.6.0.1-2",
    "runtime 118.2.70.99 /opt/tool/45.2.1.7/bin 18.1.0.0920 from 5.2.0.1 to 5.2.1.3 120.0.48.1",
    "host 192.168.1.7:80 127.0.0.1:8080 10.1.2.3 172.17.0.2 mask 255.255.255.0 fe80::1 2000:00:02.0 a.cl:2048:12:",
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


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("drwx 2 ana ana /scratch/ana_runs\n/home/ana/x", "drwx 2 user user /scratch/user_runs\n/home/user/x"),
        ("ana@rig7:~$ x\nRIG7 (rig7.lan): Ana's banana", "user@host:~$ x\nhost (host.lan): user's banana"),
        ("C:\\Users\\Ana Cruz\\x by Ana Cruz, or Cruz", "C:\\Users\\user\\x by user, or user"),
        ("USER=józef İ \x1b[1mJózef\x1b[0m", "USER=user İ \x1b[1muser\x1b[0m"),
        ("max@titan:~$ x\nmax size of GTX TITAN", "user@host:~$ x\nmax size of GTX TITAN"),
        ("/home/llama.cpp/x\nllama.cpp: loading", "/home/user/x\nllama.cpp: loading"),
        ("/home/boinc/x: boinc failed", "/home/user/x: boinc failed"),
        (
            "/home/tom/a.cl:1:9: error: no 'tom' here\n  int tom = tom_x;\n-Dtom=1",
            "/home/user/a.cl:1:9: error: no 'tom' here\n  int tom = tom_x;\n-Dtom=1",
        ),
    ],
)
def test_a_name_learnt_in_one_place_goes_everywhere_but_from_ordinary_words_and_code(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"https://ana:x@CI.example.com/{GITHUB}/log", "https://ci.example.com/[redacted]/log"),
        ("https://x.org/u/ana@mail.com/7?to=ana%40mail.com", "https://x.org/u/user@example.org/7?to=[redacted]"),
        (
            "https://x.org/a?token=abc&sig=k&n=2#key=z",
            "https://x.org/a?token=[redacted]&sig=[redacted]&n=2#key=[redacted]",
        ),
        ("https://github.com/home/Users/issues/7?q=a%20b#note_3", None),
        ("https://x.org/pkg@1.2.3/a?monkey=1", None),
    ],
)
def test_an_address_loses_its_credentials_and_stays_a_link(url, expected):
    assert redact_url(url) == (expected or url)
    assert redact_url(expected or url) == (expected or url)


@pytest.mark.parametrize(
    ("options", "secret"),
    [
        ("-DNUM_PASS=2 -D MAX_PASSWORD=32 -I/home/ana/inc", False),
        ("-DPASSWORD=hunter2", True),
        ("-D API_KEY=q8Zr2LmX0vTk7Wd4", True),
        (f"-DX={GITHUB}", True),
    ],
)
def test_options_hold_a_secret_only_if_it_is_real(options, secret):
    assert holds_secret(options) is secret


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
