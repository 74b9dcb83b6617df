"""cltriage: triage for OpenCL failures."""

__version__ = "0.1.0"
