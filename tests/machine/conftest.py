import pytest

from tests.support.machines import Machine


@pytest.fixture
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("m"))
