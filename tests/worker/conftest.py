import pytest

from tests.support.compilers import toolchain
from worker.build.runner import Runner


@pytest.fixture(scope="session")
def runner():
    """One runner for all, since each PoCL takes seconds to start."""
    toolchain("pocl-3.0")
    with Runner() as shared:
        yield shared
