"""Finds this machine's compilers. The entry point is `discovery.discover`."""
