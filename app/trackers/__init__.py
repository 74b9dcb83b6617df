"""Bug trackers: parse an event, read an issue, write a comment, send it. Nothing here knows the database."""
