"""A check's results as SARIF 2.1.0, which code scanning services and editors read."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from app import __version__
from app.classifiers import Catalog
from worker.check.model import Checked, Group
from worker.check.problems import grouped

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_NO_FAMILY = "build-failure"


def sarif(checked: Sequence[Checked], catalog: Catalog, home: Path) -> dict[str, Any]:
    """A fault is an `error`, suppressed if the baseline has it. A target's limitation is a `note`."""
    results = [_result(group) for group in grouped(checked)]
    refusals = [f"{each.entry.label}: {each.refusal}" for each in checked if each.refusal]
    rules = [_rule(name, catalog) for name in dict.fromkeys(result["ruleId"] for result in results)]
    run = {
        "tool": {"driver": {"name": "cltriage", "version": __version__, "rules": rules}},
        "originalUriBaseIds": {"SRCROOT": {"uri": home.as_uri().removesuffix("/") + "/"}},
        "invocations": [
            {
                "executionSuccessful": not refusals,
                "toolExecutionNotifications": [{"level": "error", "message": {"text": text}} for text in refusals],
            }
        ],
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(name: str, catalog: Catalog) -> dict[str, Any]:
    family = catalog.families.get(name)
    return {"id": name, "shortDescription": {"text": family.title if family else "The program does not build"}}


def _result(group: Group) -> dict[str, Any]:
    problem = group.shown
    relative = {"uri": quote(os.fsencode(problem.file)), "uriBaseId": "SRCROOT"}
    file = {"uri": Path(problem.file).as_uri()} if problem.file.startswith("/") else relative
    region = {"startLine": problem.line or 1} | ({"startColumn": problem.column} if problem.column else {})
    return {
        "ruleId": problem.family or _NO_FAMILY,
        "level": "note" if problem.limitation else "error",
        "message": {"text": group.text},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "suppressions": [{"kind": "external", "justification": "It is in the baseline."}] * problem.known,
        "properties": {"programs": list(group.programs), "targets": list(group.targets)},
    }
