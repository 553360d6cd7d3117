import pytest

from blueprint_compiler.remote.cluster_access import connect


@pytest.fixture
def api(cluster):
    cluster.reset()
    return connect(kubeconfig=str(cluster.kubeconfig)).api
