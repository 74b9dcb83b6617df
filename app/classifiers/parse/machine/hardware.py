"""GPUs that their makers' current drivers no longer serve, and what still does."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class OldGpu(NamedTuple):
    """A GPU, as the paste names it, for which reinstalling the current driver cannot help."""

    name: str
    maker: str
    generation: str
    why: str
    """Continues a sentence that begins with the name."""
    way_out: str


_GENERATIONS = (
    (
        "amd",
        "TeraScale",
        r"Radeon(?:\(TM\))? HD ?[4-6]\d{3}|\b(?:Cedar|Redwood|Juniper|Cypress|Caicos|Turks|Barts|Cayman)\b"
        r"|\b(?:Hemlock|Palm|Sumo2?|Aruba|RV7\d0)\b",
        "is a TeraScale GPU, which neither ROCm nor any current AMD driver supports, so reinstalling cannot help.",
        "Clover, which Mesa removed in 25.2, gave it OpenCL 1.1 at best; PoCL on the CPU is the dependable choice.",
    ),
    (
        "amd",
        "GCN 1 and 2",
        r"\bgfx[67]0\d\b|\b(?:Tahiti|Pitcairn|(?:Cape ?)?Verde|Oland|Hainan|Bonaire|Hawaii|Kaveri|Kabini|Mullins)\b"
        r"|Radeon(?: ?\(TM\))? (?:HD ?7[7-9]\d\d|R[79] (?:2[4-7]0|280|290|3[679]0))",
        "is a first- or second-generation GCN GPU, which ROCm does not support, so reinstalling it cannot help.",
        "On Linux, use Mesa's rusticl: set RUSTICL_ENABLE=radeonsi.",
    ),
    (
        "amd",
        "GCN 3 and 4",
        r"\bgfx8[01]\d\b|\b(?:Polaris ?(?:1[0-2]|2[0-2])?|Ellesmere|Baffin|Lexa"
        r"|Fiji|Tonga|Topaz|Iceland|Carrizo|Stoney)\b|\bRX ?(?:4[678]0|5[4-9]0)(?!\d)|R9 (?:Fury|Nano|285|380)",
        "is older than Vega, and ROCm dropped such GPUs during its 4.x releases, so reinstalling it cannot help.",
        "On Linux, use Mesa's rusticl (RUSTICL_ENABLE=radeonsi), or try ROCm 5 with ROC_ENABLE_PRE_VEGA=1.",
    ),
    (
        "intel",
        "Gen7",
        r"\bHD Graphics (?:P?4[0-7]00|2500|5000)\b|Iris(?:\(TM\))?(?: Pro)? Graphics 5[12]00"
        r"|\b(?:Haswell|Ivy ?Bridge)(?: \w+)? (?:GT\d|Mobile|Desktop)|Haswell-ULT|(?:3rd|4th) Gen Core",
        "is a Gen7 GPU, and Intel's compute runtime begins with Gen8, so reinstalling it cannot help.",
        "On Linux only the abandoned Beignet drives it; PoCL on the CPU is the dependable choice.",
    ),
    (
        "intel",
        "Gen8 to Gen11",
        r"\bU?HD Graphics (?:P?[56][0-3][05]|5[356]00|6000)\b|Iris(?:\(R\)|\(TM\))? Plus Graphics",
        "is a Gen8 to Gen11 GPU, which Intel's compute runtime left behind after release 24.35.",
        "Install Intel's legacy1 packages or an intel-opencl-icd up to 24.35, or use rusticl (RUSTICL_ENABLE=iris).",
    ),
    (
        "nvidia",
        "Maxwell to Volta",
        r"\bGTX? ?(?:745|750|9[2-8]0|10[1-8]0)(?:MX?| ?Ti)?\b|\bGeForce (?:[89][2-4]0MX?|MX ?[1-3][1-5]0)\b"
        r"|\b(?:Tesla|Quadro) (?:[MP]\d+|G?V100)|\bTITAN (?:Xp?|V)\b",
        "is a Maxwell, Pascal or Volta GPU, which NVIDIA's drivers ignore from version 590 on.",
        "Install the 580 series, the last for it, with the OpenCL package of the same version.",
    ),
    (
        "nvidia",
        "Kepler",
        r"\bGTX? ?(?:6[4-9]0|7[1-3]0|7[6-8]0)(?:M| ?Ti)?\b|\bTesla K[248]0|\bGK[12][01]\d",
        "is a Kepler or older GPU, which NVIDIA's current drivers ignore.",
        "Install the 470 series, the last for Kepler (390 for Fermi).",
    ),
    (
        "nvidia",
        "Fermi",
        r"\bGTX? ?[45][1-9]0(?:M| ?Ti)?\b",
        "is a Fermi GPU, which NVIDIA's current drivers ignore.",
        "Install the 390 series, the last for it.",
    ),
)


def old_gpu(names: Iterable[str | None], maker: str | None = None) -> OldGpu | None:
    """The first GPU in these device names or lines that is too old for its maker's current driver."""
    text = "\n".join(name for name in names if name)
    for made_by, generation, pattern, why, way_out in _GENERATIONS:
        if text and maker in (None, made_by) and (match := re.search(pattern, text, re.IGNORECASE)):
            return OldGpu(match[0], made_by, generation, why, way_out)
    return None


def old_gpu_facts(names: Iterable[str | None], maker: str | None, os_family: str | None) -> dict[str, str]:
    """The same as facts for a remedy. Only NVIDIA's limits hold on Windows too, and none on macOS."""
    gpu = old_gpu(names, maker)
    if gpu is None or os_family == "macos" or (os_family == "windows" and gpu.maker != "nvidia"):
        return {}
    return {"old_gpu": gpu.name, "old_generation": gpu.generation, "why_old": gpu.why, "way_out": gpu.way_out}
