"""Checks that a pattern cannot express, one module for each stage. Importing a module registers its functions."""

from app.classifiers.rules.checks import (
    abilities,
    complaints,
    crashes,
    host,
    kernel,
    macros,
    platform,
    runtime,
    toolchain,
)
from app.classifiers.rules.checks.registry import CHECKS, DETECTORS, ENRICHERS

__all__ = [
    "CHECKS",
    "DETECTORS",
    "ENRICHERS",
    "abilities",
    "complaints",
    "crashes",
    "host",
    "kernel",
    "macros",
    "platform",
    "runtime",
    "toolchain",
]
