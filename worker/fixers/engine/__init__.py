"""What the fixers share: the failed program, the search among proposals, and diffs."""
