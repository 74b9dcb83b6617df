"""From the files as they were given to the program that is built, and back: includes, joined files and diffs."""
