"""What the provider sends for each way to get capacity, and that the storage modules apply and settle."""

from tests.support.blueprints import Ironwood, build
from tests.support.fake_google.storage import SERVER_ADDRESS
from tests.support.nodes import CAPACITY, CAPACITY_LABELS
from tests.support.terraform import Terraform


def deploy(blueprint, google, folder):
    terraform = Terraform(build(blueprint.write(folder), folder / "out") / "primary", google).init()
    terraform.apply()
    terraform.assert_settled()
    return terraform


def test_each_way_to_get_capacity_is_requested_as_such(plane, google, charts, tmp_path):
    blueprint = Ironwood(chart_sources=charts).without_tpus()
    for capacity in CAPACITY_LABELS:
        blueprint.add_pool(capacity, "a2-highgpu-8g", capacity=capacity, nodes=3)
    deploy(blueprint.without_account(), google, tmp_path)

    def purchase(pool):
        config = pool["config"]
        flags = {
            "spot": config.get("spot"),
            "flexStart": config.get("flexStart"),
            "queued": "queuedProvisioning" in pool,
        }
        size = pool.get("initialNodeCount") or f"up to {pool['autoscaling']['totalMaxNodeCount']}"
        return config["reservationAffinity"]["consumeReservationType"], {name for name in flags if flags[name]}, size

    pools = [pool for name, pool in google.created("nodePools").items() if name != "system"]
    assert {pool["config"]["labels"][CAPACITY]: purchase(pool) for pool in pools} == {
        "reserved": ("SPECIFIC_RESERVATION", set(), 3),
        "on-demand": ("NO_RESERVATION", set(), 3),
        "spot": ("NO_RESERVATION", {"spot"}, 3),
        "flex-start": ("NO_RESERVATION", {"flexStart"}, "up to 3"),
        "queued": ("NO_RESERVATION", {"flexStart", "queued"}, "up to 3"),
    }
    assert len(plane.api.list("provisioningrequestconfigs")) == 1


def test_file_systems_become_volumes(plane, google, tmp_path):
    blueprint = Ironwood().without_tpus().without_account()
    drivers = ("enable_gcsfuse_csi", "enable_filestore_csi", "enable_managed_lustre_csi")
    blueprint.settings("cluster").update(dict.fromkeys(drivers, True))
    lustre = {"name": "scratch", "remote_mount": "scratch", "local_mount": "/scratch"}
    blueprint.modules[-1:] = [
        {"id": "peering", "source": "modules/network/private-service-access", "use": ["net"]},
        {"id": "data", "source": "modules/file-system/cloud-storage-bucket", "settings": {"local_mount": "/data"}},
        {"id": "home", "source": "modules/file-system/filestore", "use": ["net"]},
        {
            "id": "scratch",
            "source": "modules/file-system/managed-lustre",
            "use": ["net", "peering"],
            "settings": lustre,
        },
    ]
    for name in ("data", "home", "scratch"):
        volume = {"id": f"{name}-volume", "source": "modules/file-system/gke-persistent-volume"}
        blueprint.modules.append(volume | {"use": ["cluster", name], "settings": {"capacity_gib": 1024}})
    terraform = deploy(blueprint, google, tmp_path)

    volumes = {
        volume["spec"]["csi"]["driver"].partition(".")[0]: volume for volume in plane.api.list("persistentvolumes")
    }
    assert volumes["gcsfuse"]["spec"]["csi"]["volumeHandle"] in google.created("b")
    assert volumes["filestore"]["spec"]["csi"]["volumeAttributes"]["ip"] == SERVER_ADDRESS
    assert volumes["lustre"]["spec"]["csi"]["volumeAttributes"] == {"ip": SERVER_ADDRESS, "filesystem": "scratch"}
    claimed = {claim["spec"]["volumeName"] for claim in plane.api.list("persistentvolumeclaims")}
    assert claimed == {volume["metadata"]["name"] for volume in volumes.values()}

    terraform.destroy()
    assert google.existing() == []
