"""`cltriage check`: builds all of a project's programs on all targets, and proves fixes across them."""
