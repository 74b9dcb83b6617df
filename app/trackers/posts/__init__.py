"""Reading a report and its commands out of an issue's posts."""
