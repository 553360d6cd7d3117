import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from blueprint_compiler.cli import main
from tests.support.tools import OFFLINE

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def offline(tmp_path_factory):
    """No test, and no program that one starts, can find credentials, the user's cache or another host."""
    os.environ.update(OFFLINE, BPC_CACHE_DIR=str(tmp_path_factory.mktemp("bpc-cache")))


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def bpc(capsys):
    """Run the command line in this process."""

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run
