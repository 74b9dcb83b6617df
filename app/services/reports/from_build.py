"""Lets a worker's log decide a report whose paste shows no cause."""

from dataclasses import replace

from sqlalchemy import Connection

from app.classifiers import diagnose_build, redact
from app.classifiers.model import Diagnosis
from app.services.context import Context
from app.services.issues import grouping
from app.services.reports import analysis
from app.store import reports
from app.store.types import now


def learn(ctx: Context, connection: Connection, report_id: str, log: str) -> bool:
    """Diagnose and group the report by a failed build's log, if its paste shows no cause. Returns whether it did.

    It runs in the ledger's transaction; a worker's log is short. The first log that decides stays.
    """
    old, result = reports.get(connection, report_id), reports.result(connection, report_id)
    if old is None or result is None or result.from_build or not log.strip():
        return False
    paste = Diagnosis.from_dict(result.diagnosis)
    parts = None if analysis.shows_cause(paste) else reports.contents(connection, report_id)
    if parts is None:
        return False
    log = redact(log)
    catalog = analysis.catalog_for(ctx.settings.families_dir, parts.patterns)
    built = diagnose_build(log, options=parts.options, kernel=parts.kernel, catalog=catalog)
    diagnosis = analysis.decided_by_build(paste, built)
    if diagnosis is None:
        return False
    new = grouping.labelled(old, diagnosis)
    new.updated_at = now()
    reports.save_contents(connection, report_id, replace(parts, build_log=log), diagnosis.to_dict())
    grouping.regroup(ctx, connection, old, new)
    return True
