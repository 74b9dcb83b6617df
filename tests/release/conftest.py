"""The wheel, built once."""

import sys

import pytest

from tests.release.installs import run
from tests.support.needs import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from the source distribution, as `python -m build` does, so that both are tried."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))
