import pytest
import yaml

from tests.jobs.fleets import write_fleet


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the saved defaults or the registry logins of whoever runs it."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CONFIG_HOME", "DOCKER_CONFIG", "GCLUSTER_IMAGE_REPO"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture
def dry_run(bpc, tmp_path):
    """Submit offline to a named fleet. The outcome's `job` is the JobSet, if one was written."""

    def run(fleet, *flags, image="busybox", command="true"):
        blueprint = write_fleet(fleet, tmp_path)
        given = [*(["--image", image] if image else []), *([f"--command={command}"] if command else [])]
        outcome = bpc("job", "submit", "-n", "train", *given, "--blueprint", blueprint, "-o", "-", *flags)
        outcome.job = yaml.safe_load(outcome.out)
        return outcome

    return run
