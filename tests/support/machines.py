"""A machine to break: this one, seen through bubblewrap with its own ICD folder, PCI bus, /dev and an ordinary user.

The collector, the loader and the dynamic linker are the real ones. Nothing outside the temporary folder changes.
"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from app.classifiers import diagnose
from app.machine import COLLECTOR, collector
from tests.support import needs

VENDORS = "/etc/OpenCL/vendors"
# The maker's and the model's PCI ids, and the name that pci.ids has for them.
CARDS = {
    "RTX 3060": ("10de", "2503", "GA106 [GeForce RTX 3060]"),
    "GTX 680": ("10de", "1180", "GK104 [GeForce GTX 680]"),
    "RX 6800": ("1002", "73bf", "Navi 21 [Radeon RX 6800]"),
    "RX 580": ("1002", "67df", "Ellesmere [Radeon RX 580]"),
    "Iris Xe": ("8086", "9a49", "TigerLake-LP GT2 [Iris Xe Graphics]"),
    "ASPEED": ("1a03", "2000", "ASPEED Graphics Family"),
}


@functools.cache
def _installed(pattern):
    folders = collector.library_folders(False)
    return sorted({path.resolve() for folder in folders for path in folder.glob(pattern) if path.exists()})


def installed(pattern):
    """The path of one of this machine's libraries."""
    return str(_installed(pattern)[0]) if _installed(pattern) else pytest.skip(f"needs the library {pattern}")


@functools.cache
def _compiled(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "library.so")
        command = [needs.program("cc"), "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o", library, "-xc", "-"]
        subprocess.run([*command, "-xnone", *flags], input=source.encode(), check=True)
        return library.read_bytes()


class Machine:
    """Starts with a loader, and with no driver, GPU or container."""

    def __init__(self, folder):
        self.bwrap, self.folder = needs.program("bwrap"), folder
        self.environ, self.mounts, self.shown = {}, [], []
        installed("libOpenCL.so.1")
        for name in ("vendors", "lib", "pci", "drm", "dev", "misc"):
            (folder / name).mkdir()
        (folder / "misc/pci.ids").write_text("# PCI ids" + "".join(_pci_ids()))

    def register(self, name, library):
        (self.folder / "vendors" / name).write_text(f"{library}\n")

    def install(self, pattern, icd=None):
        """Let one of this machine's real drivers be seen."""
        library = installed(pattern)
        self.shown.append(pattern)
        if icd:
            self.register(icd, library)
        return library

    def build(self, name, *flags, icd=None, source=None, **macros):
        """Compile the stand-in driver into a folder that is on the library path."""
        if not Path("/usr/include/CL/cl_icd.h").exists():
            pytest.skip("needs OpenCL's headers")
        path = self.folder / "lib" / name
        path.parent.mkdir(exist_ok=True)
        defines = [f'-D{k}="{v}"' if isinstance(v, str) else f"-D{k}={int(v)}" for k, v in macros.items()]
        code = source or Path(__file__).with_name("fake_driver.c").read_text()
        path.write_bytes(_compiled(code, *defines, *flags))
        self.environ["LD_LIBRARY_PATH"] = str(self.folder / "lib")
        if icd:
            self.register(icd, path)
        return str(path)

    def card(self, name, driver, *nodes, mode=0o666):
        """Put a GPU on the bus, with its kernel driver and its files in /dev."""
        device = self.folder / "pci" / name
        device.mkdir()
        for file, value in zip(("vendor", "device", "class"), (*CARDS[name][:2], "030000"), strict=True):
            (device / file).write_text(f"0x{value}\n")
        if driver:
            (device / "driver").symlink_to(f"../drivers/{driver}")
        for node in nodes:
            (self.folder / "dev" / node).parent.mkdir(exist_ok=True)
            (self.folder / "dev" / node).touch()
            (self.folder / "dev" / node).chmod(mode)
            if node.startswith("dri/"):
                (self.folder / "drm" / Path(node).name).mkdir()
                (self.folder / "drm" / Path(node).name / "device").symlink_to(device)

    def marker(self, path):
        """An empty file that says what the machine is, such as /.dockerenv."""
        self.mounts += ["--ro-bind", "/dev/null", path]

    def hide(self, pattern):
        for path in _installed(pattern):
            self.mounts += ["--ro-bind", "/dev/null", str(path)]

    def run(self, *command):
        done = self.start(*command)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *command):
        folder = self.folder
        tops = [top for top in Path("/").iterdir() if top.is_dir() and top.name not in ("dev", "sys", "proc", "run")]
        words = [self.bwrap, "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--dev", "/dev"]
        for top in tops:
            words += ["--symlink", top.readlink(), top] if top.is_symlink() else ["--bind", top, top]
        words += ["--bind", "/proc", "/proc", "--ro-bind", "/sys/devices", "/sys/devices"]
        own = {"vendors": VENDORS, "pci": "/sys/bus/pci/devices", "drm": "/sys/class/drm", "misc": "/usr/share/misc"}
        own |= {f"dev/{path.name}": f"/dev/{path.name}" for path in (folder / "dev").iterdir()}
        for name, target in own.items():
            words += ["--bind", folder / name, target]
        for pattern in set(collector.DRIVER_LIBRARIES) - set(self.shown):
            words += [word for path in _installed(pattern) for word in ("--ro-bind", "/dev/null", path)]
        environ = {"PATH": "/nonexistent", "HOME": "/home/tester"} | self.environ
        if "libpocl.so*" in self.shown:
            environ["PATH"] = "/usr/bin"  # PoCL runs the linker.
        return subprocess.run([*words, *self.mounts, *command], env=environ, capture_output=True, text=True)

    def report(self, *arguments):
        return self.run(sys.executable, "-I", "-S", COLLECTOR, *arguments)

    def diagnose(self, *arguments):
        self.text = self.report(*arguments)
        print(self.text)
        return diagnose(self.text)


def _pci_ids():
    for maker in dict.fromkeys(maker for maker, _, _ in CARDS.values()):
        yield f"\n{maker}  A maker\n"
        yield from (f"\t{model}  {name}\n" for made_by, model, name in CARDS.values() if made_by == maker)
