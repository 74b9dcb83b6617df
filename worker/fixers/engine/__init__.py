"""What the fixers share: the failed program, and the search among their proposals."""
