"""From hits to findings, in the report's own words."""
