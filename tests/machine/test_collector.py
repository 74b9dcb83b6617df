"""The collector as a file that someone downloads, and the command that runs it."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from app.classifiers import diagnose
from app.machine import COLLECTOR, collector
from tests.support.needs import CLTRIAGE
from tests.support.server import client_of, serve


def oldest_python():
    """The oldest that is installed, down to 3.6."""
    versions = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    places = [path for minor in range(6, 11) for path in versions.glob(f"3.{minor}.*/bin/python")]
    return next(iter(places), sys.executable)


def test_it_is_python_3_6_and_the_standard_library_alone():
    tree = ast.parse(COLLECTOR.read_text(), feature_version=(3, 6))
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names - {"socket", "urllib", "http"}


def test_the_sites_copy_runs_piped_into_an_old_python_and_leaves_nothing_behind(machine, make_ctx):
    reply = client_of(make_ctx()).get("/machine.py")
    assert reply.headers["content-type"].startswith("text/plain")
    for name in ("home", "tmp"):
        (machine.folder / name).mkdir()
    (machine.folder / "machine.py").write_bytes(reply.content)
    machine.install("libpocl.so*", "pocl.icd")
    machine.environ |= {"HOME": str(machine.folder / "home"), "TMPDIR": str(machine.folder / "tmp")}
    text = machine.run("/bin/sh", "-c", f"/bin/cat {machine.folder}/machine.py | {oldest_python()} -S -")
    assert diagnose(text).notes[0].startswith("OpenCL works on")
    assert [*(machine.folder / "home").iterdir(), *(machine.folder / "tmp").iterdir()] == []


def test_it_leaves_out_names_by_itself_and_the_remedy_still_works(machine):
    home = machine.folder / "zaphod"
    (home / "my icds").mkdir(parents=True)
    (home / "my icds/a.icd").write_text(machine.build("for-zaphod.so", CRASH=1))
    machine.environ |= {"HOME": str(home), "USER": "zaphod", "OCL_ICD_VENDORS": str(home / "my icds")}
    command = machine.diagnose().findings[0].remedies[0].command
    assert "zaphod" not in machine.text
    machine.run("/bin/sh", "-c", command.replace("sudo mv", shutil.which("mv")))
    assert (home / "my icds/a.icd.off").exists()


def test_json_and_text_give_one_finding_and_pips_pocl_does_not_count(machine):
    first = json.loads(machine.run(CLTRIAGE, "machine", "--json"))["findings"][0]
    assert first["facts"]["cause"] == "no-driver"
    assert diagnose(machine.run(CLTRIAGE, "machine", "--text")).to_dict()["findings"][0] == first


def test_a_healthy_machine_is_told_so_first(machine):
    machine.build("libdriver.so", icd="a.icd")
    assert machine.run(CLTRIAGE, "machine").startswith("OpenCL works on `Test GPU`")


@pytest.mark.parametrize("arguments", [("--timeout", "0"), ("--timeout", "nan"), ("--public",), ("--json", "--text")])
def test_bad_arguments_are_refused(arguments):
    done = subprocess.run([CLTRIAGE, "machine", *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert arguments[0] in done.stderr


def test_it_sends_a_private_report_when_asked(machine, tmp_path):
    with serve(tmp_path) as site:
        done = machine.start(CLTRIAGE, "machine", "--send", site.url, "--yes")
        assert "End of the cltriage machine report" in done.stderr
        report = site.http.get("/api/v1/reports/" + done.stderr.partition("/reports/")[2].split()[0]).json()
    assert (report["private"], report["diagnosis"]["findings"][0]["family"]) == (True, "no-platform")


def test_windows_drivers_come_from_the_registry_and_the_adapters_in_use(monkeypatch):
    display = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"
    card = {"DriverDesc": "NVIDIA GeForce RTX 3060", "MatchingDeviceId": r"pci\ven_10de&dev_2503"}
    keys = {
        r"SOFTWARE\Khronos\OpenCL\Vendors": ({"on.dll": 0, "off.dll": 1}, []),
        r"HARDWARE\DEVICEMAP\VIDEO": ({r"\Device\Video0": r"\Registry\Machine\Video\0000"}, []),
        r"Video\0000": (card, []),
        display: ({}, ["0000", "0001"]),
        display + r"\0000": (card | {"OpenCLDriverName": "nvopencl64.dll"}, []),
        display + r"\0001": ({"DriverDesc": "A card that was removed", "OpenCLDriverName": "gone.dll"}, []),
    }
    monkeypatch.setattr(collector, "registry", lambda path: keys.get(path, ({}, [])))
    found = [(driver.library, driver.registered) for driver in collector.windows_drivers()]
    assert found == [("on.dll", "yes"), ("off.dll", "no"), ("nvopencl64.dll", "yes")]
    assert [dict(gpu)["Maker"] for gpu in collector.windows_gpus()] == ["NVIDIA"]
