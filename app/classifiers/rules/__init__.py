"""From facts to ranked hits."""
