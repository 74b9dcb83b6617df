"""From bytes to clean, redacted, numbered lines."""
