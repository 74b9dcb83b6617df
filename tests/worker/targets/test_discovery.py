"""Finding targets, the targets file, and what is remembered between runs."""

import os
import subprocess

import pytest

from app.settings import SettingsError
from tests.support import needs
from tests.support.compilers import toolchain, toolchains
from worker.settings import WorkerSettings
from worker.targets import drivers, inventory
from worker.targets.config import Installation, read_config
from worker.targets.discovery import discover


def test_the_debian_set_is_found_with_its_emulations_marked():
    toolchain("new-pocl"), toolchain("oclgrind")
    found = {(found.target.driver, found.target.emulated) for found in toolchains()}
    assert found >= {("pocl", False), ("rusticl", False), ("oclgrind", False), ("clover", True), ("other", True)}
    assert len({found.target.id for found in toolchains() if found.target.driver == "pocl"}) >= 3


def test_each_driver_is_alone_in_its_process():
    installation = Installation(toolchain("oclgrind").spec.environment["OCL_ICD_VENDORS"])
    assert [device["platform"] for device in inventory._ask(installation)["devices"]] == ["Oclgrind"]


def test_the_file_names_a_driver_and_a_broken_one_is_explained(tmp_path):
    library = toolchain("pocl-3.0").spec.environment["OCL_ICD_VENDORS"]
    file = tmp_path / "targets.toml"
    file.write_text(
        f"\ufeff[[driver]]\nlibrary = '{library}'\nid = 'mine'\nreadable = ['/opt/extra']\n"
        f"[[driver]]\nprefix = '{tmp_path}/gone'\n"
    )
    found = discover(WorkerSettings(targets_file=file))
    assert found.toolchains[0].target.id == "mine"
    assert "/opt/extra" in found.toolchains[0].spec.readable
    assert "pocl-3.0" not in [each.target.id for each in found.toolchains]
    assert any(sentence.startswith(f"{tmp_path}/gone did not load") for sentence in found.skipped)


def test_a_prefix_is_searched_even_if_its_icd_file_names_another(tmp_path):
    (tmp_path / "etc/OpenCL/vendors").mkdir(parents=True)
    (tmp_path / "etc/OpenCL/vendors/a.icd").write_text("/where/it/was/built/libacme.so\r\n")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libacme.so").touch()
    (tmp_path / "targets.toml").write_text(f"[[driver]]\nprefix = '{tmp_path}'\nenvironment = {{ ACME = 1 }}")
    assert read_config(tmp_path / "targets.toml") == [Installation(f"{tmp_path}/lib/libacme.so", None, {"ACME": "1"})]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[[driver]\n", "cannot be read"),
        ("[driver]\nprefix = 'a'", r"only \[\[driver\]\]"),
        ("[[drivers]]\nprefix = 'a'", r"only \[\[driver\]\]"),
        ("[[driver]]\npath = 'a'", "driver 1: `path` is not one of"),
        ("[[driver]]\nprefix = 1", "`prefix` must be a string"),
        ("[[driver]]\nid = 'a'", "either `prefix` or `library`"),
        ("[[driver]]\nprefix = 'a'\nid = 'My Driver'", "`id` may hold only"),
    ],
)
def test_a_faulty_file_is_named_with_its_field(tmp_path, text, words):
    (tmp_path / "targets.toml").write_text(text)
    with pytest.raises(SettingsError, match=f"targets.toml.*{words}"):
        read_config(tmp_path / "targets.toml")


def test_an_answer_is_remembered_until_the_driver_changes(tmp_path, monkeypatch):
    toolchain("pocl-3.0")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    library, asked = tmp_path / "libacme.so", []

    def ask(installation):
        asked.append(installation)
        return {"path": str(library), "devices": [{}], "stamp": inventory.stamp(str(library))}

    monkeypatch.setattr(inventory, "_ask", ask)
    counts = []
    for change in (library.touch, lambda: None, lambda: library.write_text("newer")):
        change()
        inventory.inventory([Installation(str(library))])
        counts.append(len(asked))
    (tmp_path / "cltriage/drivers.json").write_text("[damaged")
    inventory.inventory([Installation(str(library))])
    assert [*counts, len(asked)] == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("platform", "name", "cpu", "expected"),
    [
        ("NVIDIA CUDA", "NVIDIA GeForce RTX 4090", False, ("nvidia-geforce-rtx-4090", "nvidia", False)),
        ("Intel(R) OpenCL", "AMD EPYC", True, ("intel-cpu", "intel-cpu", False)),
        ("Intel(R) OpenCL Graphics", "Intel(R) Arc(TM) A770", False, ("intel-gpu-intel-arc-a770", "intel-gpu", False)),
        ("AMD Accelerated Parallel Processing", "gfx1030", False, ("amd-rocm-gfx1030", "amd-rocm", False)),
        ("rusticl", "llvmpipe", True, ("rusticl", "rusticl", True)),
        ("Acme", "Acme One", False, ("acme-one", "other", False)),
    ],
)
def test_a_device_gets_an_id_and_only_software_drivers_are_forked(platform, name, cpu, expected):
    device = {"place": [0, 0], "platform": platform, "platform_version": "", "name": name, "version": "1.2", "cpu": cpu}
    found = drivers.toolchain(Installation("libacme.so"), "/usr/lib/libacme.so", device)
    assert (found.target.id, found.target.driver, found.spec.forkable) == expected


def test_the_install_script_adds_a_prefix_once(tmp_path):
    toolchain("clover"), toolchain("oclgrind"), toolchain("rusticl"), toolchain("new-pocl")
    toolchain("amd"), toolchain("intel"), toolchain("nvidia-sm_61")
    (tmp_path / "etc/OpenCL/vendors").mkdir(parents=True)
    (tmp_path / "etc/OpenCL/vendors/pocl.icd").write_text("libpocl.so")
    environment = os.environ | {"CLTRIAGE_TARGETS_FILE": str(tmp_path / "new/targets.toml")}
    for _ in range(2):
        subprocess.run([needs.ROOT / "scripts/install-compilers", "--conda", tmp_path], env=environment, check=True)
    assert read_config(tmp_path / "new/targets.toml") == [Installation("libpocl.so")]
