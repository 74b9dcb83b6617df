"""Reduction: the smallest well-formed kernel and options that still fail the same way."""

from worker.reducer.search import reduce

__all__ = ["reduce"]
