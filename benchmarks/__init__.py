"""Speed, shown as ratios within one run. Each module with a `main` is a script."""
