"""Finds this machine's compilers. `discovery.discover` is the way in."""
