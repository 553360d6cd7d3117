"""Every template can replace every other on a live cluster, although Kueue has fields that cannot be changed."""

from itertools import combinations

import pytest

from tests.support.blueprints import TEMPLATE_FLAGS, Ironwood
from tests.support.cluster import CONFIGURATION_KINDS
from tests.support.kube_api import documents
from tests.support.nodes import cpu_nodes, cube, tpu_pool
from tests.support.outcomes import State
from tests.support.workloads import cpu_job, jobset, tpu_job

THREE_LEVELS = "three-levels"
NODES = cpu_nodes() + tpu_pool("fixed") + cube("sliced")


def configuration(name, folder):
    if name != THREE_LEVELS:
        return Ironwood(name).kueue(folder)
    blueprint = Ironwood("dynamic-slicing")
    blueprint.settings("cluster")["version_prefix"] = "1.35."
    return blueprint.kueue(folder)


def objects(manifests):
    return {(item["kind"], item["metadata"]["name"]): item for item in documents(manifests)}


def upgrade(cluster, old, new):
    """As Helm does it: create and update, then delete what the new release lacks."""
    cluster.apply(new)
    dropped = objects(old).keys() - objects(new).keys()
    for kind, name in dropped:
        cluster.api.delete(CONFIGURATION_KINDS[kind], objects(old)[kind, name])

    def finalized():
        kinds = {kind for kind, _ in dropped}
        left = {
            (kind, item["metadata"]["name"]) for kind in kinds for item in cluster.api.list(CONFIGURATION_KINDS[kind])
        }
        return not left & dropped

    cluster.wait("Kueue to let go of the old objects", finalized, seconds=60)
    cluster.wait_until_active()


@pytest.mark.parametrize(("first", "second"), list(combinations([*TEMPLATE_FLAGS, THREE_LEVELS], 2)))
def test_there_and_back(cluster, tmp_path, first, second):
    manifests = {name: configuration(name, tmp_path) for name in (first, second)}
    cluster.configure(manifests[first], NODES)

    for old, new in ((first, second), (second, first)):
        assert cluster.run(jobset("running", cpu_job())).state == State.ADMITTED
        upgrade(cluster, manifests[old], manifests[new])

        sliced = new not in ("standard", "pathways")
        cluster.api.create("jobsets", jobset("later", tpu_job(sliced=sliced)))
        verdicts = cluster.settle()
        assert {verdict.state for verdict in verdicts.values()} == {State.ADMITTED}, verdicts
        assert verdicts["later"].placements["tpu"].pools == {"sliced" if sliced else "fixed"}
        assert bool(verdicts["later"].checks) == sliced
