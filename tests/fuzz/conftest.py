import os

import pytest
from hypothesis import HealthCheck, settings

# FUZZ=50 tries fifty times as much, and other cases.
EFFORT = int(os.environ.get("FUZZ", "1"))
settings.register_profile(
    "fuzz", max_examples=60 * EFFORT, derandomize=EFFORT == 1, database=None, deadline=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("fuzz")


@pytest.fixture
def effort():
    return EFFORT
