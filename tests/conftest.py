import functools

import pytest
from hypothesis import HealthCheck, settings

import support

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def bind(tmp_path):
    return functools.partial(support.bind, tmp_path)
