"""What every test shares: seeded property tests and an environment free of the developer's settings."""

import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("CLTRIAGE_")]:
    del os.environ[name]
