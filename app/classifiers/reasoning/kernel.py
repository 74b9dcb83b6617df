"""Reasoning for the families of the kernel stage."""
