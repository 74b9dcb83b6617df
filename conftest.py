"""Fixtures that several areas share. pytest takes plugins only from the root's conftest."""

pytest_plugins = ["tests.support.no_skips", "tests.support.databases"]
