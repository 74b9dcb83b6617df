"""Reproductions on the service's side: the database records the jobs, and a queue gets them done."""
