"""Proven fixes: propose a change for a failed build, build again, and keep only what builds."""

from worker.fixers.engine.search import Mend, mend

__all__ = ["Mend", "mend"]
