import pytest

from tests.support.cluster import CONFIGURATION_KINDS
from tests.support.control_plane import crds, running_control_plane
from tests.support.fake_google import FakeGoogle
from tests.support.rollouts import rollouts, stand_in_charts


def gke_network_crd(kind):
    """A kind that GKE itself installs. This definition has no schema, so it accepts any fields."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "networking.gke.io",
        "scope": "Cluster",
        "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    return {"metadata": {"name": f"{plural}.networking.gke.io"}, "spec": spec}


@pytest.fixture
def charts(tmp_path):
    return stand_in_charts(tmp_path / "charts")


@pytest.fixture
def plane(tmp_path_factory):
    """An API server of the test's own, with Kueue's kinds but not its controller.

    An apply mostly sleeps, in the provider's waits for IAM, so these tests are better spread over the workers than
    queued up for the shared cluster.
    """
    with running_control_plane(tmp_path_factory.mktemp("plane")) as started:
        kueue = [crd for crd in crds("kueue") if crd["spec"]["names"]["kind"] in CONFIGURATION_KINDS]
        started.install_crds([*kueue, gke_network_crd("Network"), gke_network_crd("GKENetworkParamSet")])
        with rollouts(started):
            yield started


@pytest.fixture
def google(plane):
    with FakeGoogle(plane) as started:
        yield started
