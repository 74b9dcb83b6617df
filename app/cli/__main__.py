"""`python -I -m app.cli`, for child processes."""

from app.cli import main

raise SystemExit(main())
