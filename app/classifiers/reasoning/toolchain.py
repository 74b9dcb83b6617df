"""Reasoning for the families of the toolchain stage."""
