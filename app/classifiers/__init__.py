"""Text in, `Diagnosis` out. Pure: no database, no web, no network, no OpenCL."""

from app.classifiers.fingerprint import same_failure
from app.classifiers.model import Diagnosis
from app.classifiers.parse.applications import APPLICATIONS, BINDINGS
from app.classifiers.parse.messages import Message
from app.classifiers.parse.status import STATUSES, Status
from app.classifiers.pipeline import Reading, compiler_messages, diagnose, diagnose_build, read
from app.classifiers.rules.catalog import Catalog, load_catalog
from app.classifiers.rules.family import Family
from app.classifiers.rules.loader import CatalogError
from app.classifiers.text.decode import MAX_KERNEL_BYTES, MAX_TEXT_BYTES, InputError, check_text, decode
from app.classifiers.text.fold import Segment, log_view
from app.classifiers.text.redact import holds_secret, redact

RULES_VERSION = "2"
"""Stored with each report. Raise it when the rules change diagnoses: `doctor` then tells operators to regroup."""

__all__ = [
    "APPLICATIONS",
    "BINDINGS",
    "MAX_KERNEL_BYTES",
    "MAX_TEXT_BYTES",
    "RULES_VERSION",
    "STATUSES",
    "Catalog",
    "CatalogError",
    "Diagnosis",
    "Family",
    "InputError",
    "Message",
    "Reading",
    "Segment",
    "Status",
    "check_text",
    "compiler_messages",
    "decode",
    "diagnose",
    "diagnose_build",
    "holds_secret",
    "load_catalog",
    "log_view",
    "read",
    "redact",
    "same_failure",
]
