"""Proven fixes: propose a change for a failed build, build again, and keep only what builds."""

from worker.fixers.engine.search import find_fixes

__all__ = ["find_fixes"]
