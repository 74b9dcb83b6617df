"""cltriage: triage for OpenCL failures."""

__version__ = "0.2.0"
