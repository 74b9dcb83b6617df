"""One job on one compiler."""
