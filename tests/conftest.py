import functools

import pytest
from hypothesis import HealthCheck, settings

import books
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


@pytest.fixture(scope="session")
def manual(tmp_path_factory):
    """The package for `books.DTD`."""
    return support.bind(tmp_path_factory.mktemp("manual"), books.DTD)


@pytest.fixture(scope="session", autouse=True)
def one_mypy_cache(tmp_path_factory):
    """Without it, each run of mypy would check the standard library and the runtime anew."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MYPY_CACHE_DIR", str(tmp_path_factory.mktemp("mypy_cache")))
        yield
