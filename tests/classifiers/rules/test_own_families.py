"""A site's own family files."""

import re

import pytest

from app.classifiers import CatalogError, diagnose, load_catalog
from tests.support.needs import ROOT

DOCUMENTED = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "families.md").read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_family_works(tmp_path, encoding):
    (tmp_path / "licence-expired.toml").write_text(DOCUMENTED, encoding=encoding, newline="\r\n")
    (finding,) = diagnose("kernel pack fft: licence expired", catalog=load_catalog(tmp_path)).findings
    assert (finding.family, finding.summary) == ("licence-expired", "The licence for `fft` has expired.")
    assert finding.remedies[0].command == "packctl renew fft"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('stage = "runtime"', 'stage = "later"', "stage: must be one of"),
        ('stage = "runtime"', "", "stage: is required"),
        ('fault = "setup"', 'fualt = "setup"', "fualt: is not a known field"),
        ('identity = ["pack"]', "identity = [1]", "identity: each entry must be a string"),
        ("licence expired'", "licence (expired'", r"match\[1\].pattern: not an RE2 pattern"),
        ("licence expired'", r"(x)\1'", r"match\[1\].pattern: not an RE2 pattern"),
        ('command = "', 'command.amiga = "', r"remedy\[1\].command.amiga"),
        (', "A kernel pack\'s licence has expired."', "", "summary: is required, and its last wording"),
        ("[[match]]", "[[match]", "line 8"),
    ],
)
def test_an_error_names_the_file_and_the_field(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(DOCUMENTED.replace(old, new))
    with pytest.raises(CatalogError, match=rf"mine\.toml: .*{message}"):
        load_catalog(tmp_path)


def test_a_built_in_id_cannot_be_taken(tmp_path):
    (tmp_path / "syntax-error.toml").write_text(DOCUMENTED)
    with pytest.raises(CatalogError, match="already a family"):
        load_catalog(tmp_path)


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(CatalogError, match="no such folder"):
        load_catalog(tmp_path / "absent")
