"""Issues: grouping, lists, remedies and exports."""
