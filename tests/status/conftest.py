import json
import shlex

import pytest

from tests.support import job_fleets


@pytest.fixture(autouse=True)
def in_an_empty_home(home):
    """The commands that take a cluster read saved defaults."""


@pytest.fixture
def run(bpc, stack):
    """Run a command on the stack. `.data` is what it printed, if that is JSON."""

    def run(words, kubeconfig=stack.kubeconfig):
        outcome = bpc(*shlex.split(words), "--kubeconfig", kubeconfig)
        outcome.data = json.loads(outcome.out) if outcome.out.startswith("{") else None
        return outcome

    return run


@pytest.fixture
def two_teams(stack, tmp_path):
    """Two v6e slices of 16 chips, shared evenly by two teams. It gives the blueprint's path."""
    fleet = job_fleets.blueprint("v6e")
    teams = {"research": {"share": 1, "groups": ["research@example.com"]}, "prod": {"share": 1}}
    fleet.settings("scheduler")["kueue"]["teams"] = teams
    stack.configure(fleet.kueue(tmp_path), job_fleets.nodes_of("v6e"))
    return tmp_path / "blueprint.yaml"
