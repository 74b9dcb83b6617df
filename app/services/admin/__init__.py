"""What an operator does: import, export, back up, expire and check."""
