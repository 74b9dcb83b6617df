"""Runs a compiler in single-use confined processes.

`launch.Host` starts `host`, a process that never sees user input and forks one `child.Child` for each job. The fork
confines itself (`confine`): Landlock for files, seccomp for everything else, and resource limits.
"""
