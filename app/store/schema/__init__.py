"""The tables, a module an area."""
