"""Builds submitted kernels on real compilers, in a sandbox. Knows no database and no web."""
