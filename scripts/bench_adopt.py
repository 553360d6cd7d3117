"""The inputs of `make bench` for `bpc adopt`: a blueprint of 144 cubes, with the states that gcluster would have."""

import copy
import shutil
from collections.abc import Callable
from pathlib import Path

CUBES = 144


def large_adoption(folder: Path) -> tuple[list[object], list[object]]:
    """The words of a `bpc adopt --write`, and those of a `bpc build` of the same blueprint."""
    from tests.support.toolkit_states import OldDeployment

    folder.mkdir()
    old = OldDeployment(folder)
    old.edit("cubes: 1", f"cubes: {CUBES}")
    old.edit("10.4.0.0/14", "10.16.0.0/12")
    ranges = old.attributes("net", "google_compute_subnetwork")["secondary_ip_range"]
    ranges[0]["ip_cidr_range"] = "10.16.0.0/12"
    pools = old.find("tpus", "google_container_node_pool")["instances"]
    pools[:] = [copy.deepcopy(pools[0]) | {"index_key": index} for index in range(CUBES)]
    for pool in pools:
        pool["attributes"]["name"] = f"tpu-{pool['index_key']}"
    return [*old.write(), "--write"], ["build", old.blueprint, "-o", old.out, "--emit", "hcl"]


def undoing(folder: Path) -> Callable[[], None]:
    """What takes the pins and the build away again."""
    unpinned = (folder / "blueprint.yaml").read_bytes()

    def undo() -> None:
        (folder / "blueprint.yaml").write_bytes(unpinned)
        shutil.rmtree(folder / "out", ignore_errors=True)

    return undo
