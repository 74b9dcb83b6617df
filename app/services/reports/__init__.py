"""Reports: submit, read, change and delete. This file imports nothing, so a child process loads no store."""
