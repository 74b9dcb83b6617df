"""From lines to facts. Nothing here knows a family."""
