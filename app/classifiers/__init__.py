"""Text in, `Diagnosis` out. Pure: no database, no web, no network, no OpenCL."""

from app.classifiers.applications import APPLICATIONS, BINDINGS
from app.classifiers.catalog import Catalog, load_catalog
from app.classifiers.decode import MAX_KERNEL_BYTES, MAX_TEXT_BYTES, InputError, check_text, decode
from app.classifiers.family import Family
from app.classifiers.family_file import CatalogError
from app.classifiers.fingerprint import same_failure
from app.classifiers.log_view import Segment, log_view
from app.classifiers.messages import Message
from app.classifiers.model import Diagnosis
from app.classifiers.pipeline import Reading, compiler_messages, diagnose, diagnose_build, read
from app.classifiers.redact import holds_secret, redact
from app.classifiers.status import STATUSES, Status

RULES_VERSION = "1"
"""Stored with each report. Raise it when a change to the rules alters diagnoses, so that `regroup` has work."""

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
