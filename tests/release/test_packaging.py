"""An installed cltriage does its job outside the checkout, on this system and on those without a sandbox."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from app import __version__
from app.run.compile_layer import library_name
from tests.release.installs import PACKAGES, Install, run
from tests.release.samples import KERNEL, LOGS
from tests.support import compilers, needs, watched
from tests.support.server import eventually

# Each system's sys.platform, name and machine, and what reproduction says there.
SYSTEMS = {
    "macos": ("darwin", "Darwin", "arm64", "this is macOS on arm64"),
    "windows": ("win32", "Windows", "AMD64", "this is Windows on AMD64"),
    "linux-arm": ("linux", "Linux", "aarch64", "this is Linux on aarch64"),
}
COMPILER_WHEELS = ("pyopencl", "pocl-binary-distribution")


def repository(folder):
    """A git repository of the checkout's files as they are now, less the ignored ones."""
    git = (needs.program("git"), "--git-dir", folder / ".git", "--work-tree", needs.ROOT)
    run(git[0], "init", "--quiet", folder)
    run(*git, "add", "--all", "--", ".", ":!tests", cwd=needs.ROOT)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    run(*git, *author, "commit", "--quiet", "--no-verify", "--message", "Everything")
    return f"git+{folder.as_uri()}"


def check_diagnosis(install):
    done = install.command("diagnose", "--json", given=LOGS["fp64"])
    assert done.stdout, done.stderr
    assert json.loads(done.stdout)["findings"][0]["family"] == "fp64-unsupported"


def check_site(http):
    """The pages and their files are there, and a paste that needs a process of its own is read."""
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', http.get("/").raise_for_status().text)
    assert assets and all(http.get(asset).raise_for_status().content for asset in assets)
    large = "step done\n" * 10_000 + LOGS["undeclared"]
    report = http.post("/api/v1/reports", json={"text": large}).raise_for_status().json()
    for page in (report["url"], report["issue"]["url"], "/issues?q=TILE_WIDTH"):
        assert "TILE_WIDTH" in http.get(page).raise_for_status().text
    for page in ("/families/fp64-unsupported", "/targets", "/docs", "/machine.py", "/metrics", "/healthz"):
        http.get(page).raise_for_status()


def submit_kernel(http):
    """The report of a kernel, once its reproduction has ended."""
    report = http.post("/api/v1/reports", json={"kernel": KERNEL}).raise_for_status().json()

    def ended():
        now = http.get(f"/api/v1/reports/{report['id']}").json()
        return now["reproduction"]["state"] in ("done", "failed") and now

    return eventually(ended)


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(wheel):
    files = (path for name in PACKAGES for path in (needs.ROOT / name).rglob("*"))
    expected = {path.relative_to(needs.ROOT) for path in files if path.is_file() and "__pycache__" not in path.parts}
    expected = {path for path in expected if path.suffix != ".so"}
    layer = Path("app/run/layer", library_name())
    with zipfile.ZipFile(wheel) as archive:
        assert {Path(name) for name in archive.namelist() if ".dist-info/" not in name} - {layer} == expected


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_does_the_main_job_beside_packages_of_the_same_names(source, request, tmp_path):
    compilers.toolchain("pocl-3.0")
    install = Install(tmp_path, repository(tmp_path / "git") if source == "git" else request.getfixturevalue("wheel"))
    imported = run(install.python, "-I", "-c", "import app; print(app.__file__)")
    assert Path(imported.strip()).is_relative_to(install.prefix)
    assert install.command("--version").stdout == f"cltriage {__version__}\n"
    check_diagnosis(install)
    assert install.command("machine", "--text").stdout.endswith("End of the cltriage machine report\n")
    with install.serve() as http:
        check_site(http)
        report = submit_kernel(http)
        assert "reserved-identifier" in [build["family"] for build in report["reproduction"]["builds"]], report
        assert report["reproduction"]["fixes"][0]["proven_on"] == ["pocl-3.0"]
        assert "pocl-3.0" in http.get(report["url"]).text


def test_an_installed_wheel_watches_and_fixes_a_program_with_no_compiler_at_hand(wheel, tmp_path):
    install = Install(tmp_path, wheel)
    (install.cwd / "k.cl").write_text(watched.MISPLACED_LOCAL)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ld").symlink_to(needs.program("ld"))  # PoCL links with it.
    install.environ = watched.environment() | {"PATH": str(tmp_path / "bin"), "XDG_CACHE_HOME": str(tmp_path)}
    done = install.command("run", "--fix", "--", watched.host(), "k.cl", given="")
    assert (done.returncode, done.stdout) == (0, f"-11\n{watched.RIGHT}"), done.stderr


@pytest.mark.parametrize("name", SYSTEMS)
def test_without_a_sandbox_the_rest_works_and_reproduction_says_why_not(name, wheel, tmp_path):
    sys_platform, _, machine, reason = SYSTEMS[name]
    install = Install(tmp_path, wheel, sys_platform=sys_platform, platform_machine=machine)
    assert not list(install.site_packages.glob("pocl*"))
    shutil.copy(Path(__file__).with_name("elsewhere.py"), install.site_packages)
    (install.site_packages / "elsewhere.pth").write_text(f"import elsewhere; elsewhere.pretend{SYSTEMS[name][:3]}")
    check_without_compilers(install, reason)


@compilers.needs_sandbox
def test_without_a_compiler_the_rest_works_and_reproduction_says_what_to_install(wheel, tmp_path):
    install = Install(tmp_path, wheel, without=COMPILER_WHEELS)
    install.environ["PATH"] = str(install.prefix / "bin")  # No clang either.
    check_without_compilers(install, "pyopencl is not installed")


def check_without_compilers(install, reason):
    check_diagnosis(install)
    done = install.command("reproduce", "-", given=KERNEL)
    assert done.returncode == 2 and reason in " ".join((done.stdout + done.stderr).split()), done
    with install.serve() as http:
        check_site(http)
        report = submit_kernel(http)
        assert reason in report["reproduction"]["off"]
        assert reason in http.get(report["url"]).text
        assert reason in http.get("/api/v1/targets").json()["reason"]
