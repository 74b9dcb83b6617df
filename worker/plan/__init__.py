"""From a report to jobs, and from their results to a Reproduction. Nothing here runs a compiler."""
