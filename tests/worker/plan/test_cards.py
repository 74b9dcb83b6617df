"""A report's card decides what a vendor's compiler builds for."""

from dataclasses import replace

import pytest

from app.classifiers import diagnose
from worker.model import JobResult, Target
from worker.plan.cards import cards_in
from worker.plan.jobs import plan, prepare
from worker.plan.result import assemble
from worker.targets.selection import select

AMD = Target(
    "amd-gfx1030", "amd-rocm", False, "AMD ROCm 5.2 for gfx1030",
    architecture="gfx1030", architectures=("gfx803", "gfx1030"), versions=("5.2.", "3452."),
)  # fmt: skip


@pytest.mark.parametrize(
    ("line", "architecture"),
    [
        ("Device Name  gfx90c:xnack-", "gfx90c"),
        ("AMD Radeon RX 580 Series (POLARIS10, DRM 3.40)", "gfx803"),
        ("AMD Radeon RX 5700 XT", "gfx1010"),
        ("AMD Radeon RX 5500 XT", "gfx1012"),
        ("Radeon RX7900XTX", "gfx1100"),
        ("* Device #1: Ellesmere, 8128/8192 MB", "gfx803"),
        ("AMD Radeon(TM) Vega 8 Graphics", "gfx902"),
        ("Intel(R) Iris(R) Xe Graphics [0x9a49]", "tgllp"),
        ("Intel(R) Arc(TM) A770 Graphics", "dg2"),
        ("Intel(R) UHD Graphics 630", "cfl"),
        ("Intel(R) HD Graphics 630", "kbl"),
        ("Intel(R) HD Graphics 5500", "bdw"),
        ("GeForce GTX 1060 6GB", "sm_61"),
        ("NVIDIA GeForce GTX 1660 Ti", "sm_75"),
        ("NVIDIA GeForce RTX 3060 Laptop GPU", "sm_86"),
        ("Quadro RTX 5000", "sm_75"),
        ("NVIDIA A100-SXM4-40GB", "sm_80"),
        ("NVIDIA A10G", "sm_86"),
        ("ptxas info : Compiling entry function 'k' for 'sm_52'", "sm_52"),
        ("Intel(R) Core(TM) i7-6700K CPU @ 4.00GHz (Skylake)", None),
        ("pthread-AMD Ryzen 7 5800X 8-Core Processor", None),
        ("/home/raven/src/picasso.cl:3: error: in amd_bitalign", None),
        ("eth0: RX 580 bytes", None),
    ],
)
def test_a_line_names_an_architecture(line, architecture):
    assert [card.architecture for card in cards_in([line])] == [architecture] * bool(architecture)


def test_the_device_of_the_log_comes_before_others_that_the_paste_lists():
    cards = cards_in(["RX 6800", None, "GPU 0: Radeon RX 580\nGPU 1: GeForce RTX 4090"])
    assert [card.architecture for card in cards] == ["gfx1030", "sm_89"]


def planned(text, names=(), **fields):
    request = replace(prepare(diagnose(text), text=text, kernel="kernel"), **fields)
    (job,) = plan(request, select([AMD], names))
    return job, " ".join(assemble(request, [job], {job.id: JobResult("builds")}).notes)


def test_the_job_follows_the_card_on_the_listed_targets_queue():
    job, notes = planned("Device: Radeon RX 580")
    assert (job.target.id, job.target.name, job.queue) == ("amd-gfx803", "AMD ROCm 5.2 for gfx803", "amd-gfx1030")
    assert (job.own_device, notes) == (True, "")


@pytest.mark.parametrize(("card", "names"), [("Radeon RX 7900 XT", []), ("Radeon RX 580", ["amd-gfx1030"])])
def test_another_architecture_than_the_cards_is_said(card, names):
    job, notes = planned(f"Device: {card}", names)
    assert (job.target.id, job.own_device) == ("amd-gfx1030", False)
    assert "built for gfx1030, not for your RX" in notes


@pytest.mark.parametrize(("version", "said"), [("3452.0", False), ("5.2", False), ("5.2.3", False), ("3590.0", True)])
def test_another_version_than_the_reporters_is_said(version, said):
    notes = planned("no log", driver="amd-rocm", driver_version=version)[1]
    assert (f"is {version}, and the compiler here is AMD ROCm 5.2" in notes) == said
