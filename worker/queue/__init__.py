"""Carries jobs from the ledger to a process that does them, and their events back.

A transport promises nothing: it may lose a job or an event. The ledger notices through its leases and sends the job
again. `embedded` uses child processes of the service; `broker` uses Celery.
"""
